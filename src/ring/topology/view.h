/* A tree as text. The caller sets the numeric locale. */
#ifndef PACE_RING_TOPOLOGY_VIEW_H
#define PACE_RING_TOPOLOGY_VIEW_H

#include "ring/topology/tree.h"

/* `ranks` is room for a list of all ranks. */
void pace_tree_draw(FILE *out, const pace_tree *tree, int *ranks);

/* What pace_tree_read reads. */
void pace_tree_write(FILE *out, const pace_tree *tree);

void pace_tree_write_json(FILE *out, const pace_tree *tree);

#endif

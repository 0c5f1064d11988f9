/* Trees for tests, written and read back as text. */
#ifndef PACE_TESTS_NETWORKS_H
#define PACE_TESTS_NETWORKS_H

#include "support/support.h"

#include "ring/topology/tree.h"

/* `hosts` hosts named h0, h1, ..., all hanging from the top, with `slots` ranks each in blocks. */
pace_tree flat_tree(int hosts, int slots);

/* The same, with the switches and rates of a topology file's text. Needs the scratch folder. */
pace_tree stated_tree(int hosts, int slots, const char *text);

/* Such as "((h0 h1) h2)". Valid until the next call. */
const char *shape_of(const pace_tree *tree);

#endif

/* Lists of names as Slurm writes them: "login,node[01-16,20],r[1-2]n[1-4]". */
#ifndef PACE_RING_SHAPE_NAMES_H
#define PACE_RING_SHAPE_NAMES_H

#include "base/error.h"

typedef pace_status pace_name_visitor(void *context, const char *name, pace_error *error);

/* Commas, semicolons or spaces part the names. Stops at the visitor's first failure. */
pace_status pace_names_visit(const char *list, pace_name_visitor *visit, void *context,
                             pace_error *error);

#endif

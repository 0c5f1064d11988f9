/* Finding the tree: hosts from MPI, and switches from a file or a probe. */
#ifndef PACE_RING_SURVEY_SURVEY_H
#define PACE_RING_SURVEY_SURVEY_H

#include "ring/handle.h"

typedef struct pace_survey {
    pace_tree tree;
    const char *origin;
    int rounds; /* of the probe */
    bool in_doubt;
    double seconds;
} pace_survey;

/* All ranks call this, and get the same tree or the same failure. The caller frees the tree. */
pace_status pace_survey_run(pace_survey *survey, MPI_Comm comm, const pace_ring_options *options,
                            pace_ring_settings settings, pace_error *error);

#endif

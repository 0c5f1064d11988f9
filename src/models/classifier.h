/* What the classifiers of texts and of images share. */
#ifndef PACE_MODELS_CLASSIFIER_H
#define PACE_MODELS_CLASSIFIER_H

#include "models/ranks.h"
#include "nn/tally.h"

#include <jansson.h>

/* Sums the ranks' tallies, sets accuracy and macro_f1 in `scores`, and leaves the tallies zero. */
pace_status pace_tallies_score(json_t *scores, pace_class_tally *tallies, int64_t classes,
                               pace_ranks *ranks, pace_error *error);

/* The same for the baseline that always chooses one class, given the tallies of doing so. */
pace_status pace_tallies_score_baseline(json_t *baselines, pace_class_tally *tallies,
                                        int64_t classes, pace_ranks *ranks, pace_error *error);

/* The class with the most labelled samples, which leaves the tallies zero. */
int32_t pace_tallies_commonest(pace_class_tally *tallies, int64_t classes);

/* The classes of a stored classifier. `name` may give NULL. */
typedef struct pace_stored_classes {
    int64_t count;
    const char *(*name)(const void *source, int64_t index);
    const void *source;
} pace_stored_classes;

/* Whether training goes on from that classifier, which it notes: it has as many classes, and none
 * of ours, in any letter case, in another place. */
bool pace_classifier_is_kept(pace_stored_classes theirs, const char *const *ours, int64_t count,
                             const pace_monitor *monitor);

#endif

/* What the classifiers of texts and of images share. */
#ifndef PACE_MODELS_CLASSIFIER_H
#define PACE_MODELS_CLASSIFIER_H

#include "models/ranks.h"
#include "ops/classes.h"

#include <jansson.h>

/* Some samples of a data set: those at `places` of `list`, or without a list, `places` itself. */
typedef struct pace_samples {
    const int32_t *labels; /* by sample */
    int64_t class_count;
    pace_range places;
    const int64_t *list;
    const bool *skipped; /* by sample; may be NULL */
} pace_samples;

/* Sets accuracy and macro_f1 in `scores`. Each rank gives its own samples, with a choice for each;
 * those whose choice is negative do not count. */
pace_status pace_classifier_score(json_t *scores, pace_samples samples,
                                  const pace_class_choice *choices, pace_ranks *ranks,
                                  pace_error *error);

/* The same for the baseline that always chooses the most frequent class of training. */
pace_status pace_classifier_score_baseline(json_t *baselines, pace_samples train,
                                           pace_samples scored, pace_error *error);

/* Whether training keeps the head of a stored model with `their_count` classes, which this notes.
 * It does if that has as many classes, and none of ours, in any letter case, in another place. */
bool pace_classifier_keeps_head(const json_t *config, int64_t their_count, const char *const *ours,
                                int64_t count, const pace_monitor *monitor);

#endif

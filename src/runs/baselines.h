/* A model's scores beside those of its baselines. `scores` is an object with a number for each
 * metric, and `baselines` has such an object for each baseline, as in a record's "quality". */
#ifndef PACE_RUNS_BASELINES_H
#define PACE_RUNS_BASELINES_H

#include "runs/record.h"

/* The scores on the split that the record's baselines were scored on. */
static inline json_t *pace_record_scores(const pace_record *record) {
    return json_is_object(record->quality.test) ? record->quality.test : record->quality.val;
}

/* What a person calls a metric or a baseline, by its key. */
const char *pace_score_label(pace_pool *pool, const char *key);

/* Which feature a TGN's "best_feature" is, and its sign; NULL without that baseline. */
const char *pace_best_feature_phrase(pace_pool *pool, const json_t *baselines);

/* The key of the baseline with the best score in `metric`. NULL unless the model and a baseline
 * both have a number for it, and its name tells whether higher is better. */
const char *pace_best_baseline(const json_t *scores, json_t *baselines, const char *metric);

/* A sentence, without its full stop, on the metrics in which a baseline does at least as well as
 * a model that is not perfect. It is empty if there are none. */
const char *pace_baseline_warning(pace_pool *pool, json_t *scores, json_t *baselines);

#endif

#include "runs/baselines.h"

#include "base/memory.h"
#include "runs/metric.h"

const char *pace_score_label(pace_pool *pool, const char *key) {
    static const char *const labels[][2] = {
        {"ap", "AP"},
        {"auc", "AUC"},
        {"mrr", "MRR"},
        {"hits_at_10", "Hits@10"},
        {"label_ap", "label AP"},
        {"label_auc", "label AUC"},
        {"label_recall_at_1_percent", "recall at 1%"},
        {"mean_ap", "mean AP of links and label"},
        {"new_destination_ap", "AP on new destinations"},
        {"macro_f1", "macro-F1"},
        {"commonest_class", "majority class"},
        {"pair_seen", "pair seen before"},
        {"latest_meeting", "pair's latest meeting"},
        {"pair_frequency", "pair's recency and count"},
        {"popularity", "recent popularity"},
        {"item_knn", "item-kNN"},
        {"best_feature", "best single feature"},
        {"edgebank", "EdgeBank"},
    };
    for (size_t i = 0; i < PACE_COUNT(labels); i++)
        if (strcmp(key, labels[i][0]) == 0)
            return labels[i][1];
    return pace_pool_printable(pool, key);
}

const char *pace_best_feature_phrase(pace_pool *pool, const json_t *baselines) {
    const char *name = pace_json_text_at(baselines, "best_feature.feature");
    return name ? pace_pool_format(
                      pool, "%s \"%s\", chosen on training",
                      pace_json_number_at(baselines, "best_feature.sign") < 0 ? "a low" : "a high",
                      pace_pool_printable(pool, name))
                : NULL;
}

/* How much better `scores` is than `other`; NaN if that cannot be told. */
static double lead(const json_t *scores, const json_t *other, const char *metric) {
    const pace_direction direction = pace_metric_direction(pace_cell_of(metric));
    const double gap = pace_json_number_at(scores, metric) - pace_json_number_at(other, metric);
    return direction == PACE_DIRECTION_AUTO ? NAN : direction == PACE_DIRECTION_RISING ? gap : -gap;
}

static bool is_perfect(const json_t *score, const char *metric) {
    const bool rises = pace_metric_direction(pace_cell_of(metric)) == PACE_DIRECTION_RISING;
    return json_number_value(score) == (rises ? 1 : 0);
}

const char *pace_best_baseline(const json_t *scores, json_t *baselines, const char *metric) {
    const char *best = NULL, *key = NULL;
    json_t *baseline = NULL;
    double least = INFINITY;
    json_object_foreach(baselines, key, baseline) {
        const double gap = lead(scores, baseline, metric);
        if (gap < least) {
            least = gap;
            best = key;
        }
    }
    return best;
}

const char *pace_baseline_warning(pace_pool *pool, json_t *scores, json_t *baselines) {
    pace_index lost = {0}; /* by baseline */
    const char *won = "", *metric = NULL;
    json_t *score = NULL;
    json_object_foreach(scores, metric, score) {
        const char *best = pace_best_baseline(scores, baselines, metric);
        if (!best)
            continue;
        const json_t *baseline = json_object_get(baselines, best);
        const char *label = pace_score_label(pool, metric);
        if (lead(scores, baseline, metric) > 0)
            won = pace_pool_join(pool, won, ", ", label);
        else if (!is_perfect(score, metric))
            pace_index_add(pool, &lost, best,
                           pace_pool_format(pool, "%s %.4f against %.4f", label,
                                            json_number_value(score),
                                            pace_json_number_at(baseline, metric)));
    }
    const char *rivals = "";
    for (int64_t i = 0; i < lost.count; i++)
        rivals = pace_pool_join(
            pool, rivals, ", nor ",
            pace_pool_format(pool, "\"%s\" (%s)", pace_score_label(pool, lost.groups[i].key),
                             pace_list_join(pool, lost.groups[i].members, ", ")));
    return *rivals ? pace_pool_format(pool, "The model does not beat the baseline %s%s%s", rivals,
                                      *won ? ". It is ahead in " : "", won)
                   : "";
}

#include "models/tgn/quality.h"

#include "io/json.h"

#include <math.h>

enum { EVENTS_PER_ALERT = 100 };

json_t *pace_link_metrics(double *positives, double *negatives, int64_t count,
                          pace_protocol protocol) {
    if (count == 0)
        return json_pack("{sn sn}", "ap", "auc");
    const int64_t size = protocol == PACE_PROTOCOL_DYGLIB ? PACE_DYGLIB_BATCH : count;
    const double batches = (double)pace_ceil_div(count, size);
    pace_ranking sum = {0};
    for (int64_t first = 0; first < count; first += size) {
        const pace_ranking batch =
            pace_rank(positives + first, negatives + first, pace_min(size, count - first));
        sum.average_precision += batch.average_precision;
        sum.auc += batch.auc;
    }
    return json_pack("{sf sf}", "ap", sum.average_precision / batches, "auc", sum.auc / batches);
}

json_t *pace_new_destinations_json(int64_t count, int64_t events) {
    return json_pack("{sI sf}", "new_destinations", (json_int_t)count, "new_destination_share",
                     (double)count / (double)events);
}

pace_status pace_link_metrics_add(json_t *quality, const pace_split_scores *split,
                                  pace_error *error) {
    const pace_arrivals *arrivals = split->negatives.arrivals;
    const int64_t count = pace_range_size(split->range);
    const int64_t unseen =
        arrivals ? pace_arrivals_count_new(arrivals, split->events, split->range) : 0;
    double *values = NULL;
    PACE_TRY(PACE_STORE_RESERVE(values, 2 * count, pace_events_room(split->events, "the scores"),
                                error));
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        values[kept] = split->scores[i].logits[0];
        values[count + kept] = split->scores[i].logits[1];
        kept += unseen == count ||
                pace_is_comparable(split->negatives, split->events, split->range.begin + i);
    }
    json_auto_t *figures =
        pace_link_metrics(values, values + count, count - unseen, split->protocol);
    if (unseen == count)
        pace_json_set(&figures, PACE_NEW_AP,
                      json_real(pace_rank(values, values + count, count).average_precision));
    if (arrivals)
        pace_json_merge(&figures, pace_new_destinations_json(unseen, count));
    pace_store_free(values);
    return json_object_update(quality, figures) ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static json_t *label_quality(pace_scored scored) {
    const int64_t count = scored.positive_count + scored.negative_count;
    json_t *rate =
        count > 0 ? json_real((double)scored.positive_count / (double)count) : json_null();
    if (scored.positive_count == 0 || scored.negative_count == 0)
        return json_pack("{sn sn so sn}", "label_auc", "label_ap", "label_base_rate", rate,
                         "label_recall_at_1_percent");
    const pace_ranking ranking = pace_rank_scored(scored);
    return json_pack("{sf sf so sf}", "label_auc", ranking.auc, "label_ap",
                     ranking.average_precision, "label_base_rate", rate,
                     "label_recall_at_1_percent",
                     pace_recall_among(scored, pace_ceil_div(count, EVENTS_PER_ALERT)));
}

pace_status pace_label_metrics_add(json_t *quality, const pace_events *events, pace_range range,
                                   pace_label_scores scores, pace_error *error) {
    const int64_t count = pace_range_size(range);
    const int8_t *labels = events->labels + range.begin;
    double *values = NULL;
    PACE_TRY(PACE_STORE_RESERVE(values, count, pace_events_room(events, "the scores"), error));
    pace_scored scored = {.positives = values, .negatives = values + count};
    for (int64_t i = 0; i < count; i++) {
        const float score = *(const float *)((const char *)scores.first + i * scores.stride);
        if (labels[i] == 1)
            scored.positives[scored.positive_count++] = scores.is_negated ? -score : score;
        else if (labels[i] == 0)
            *--scored.negatives = scores.is_negated ? -score : score;
    }
    scored.negative_count = values + count - scored.negatives;
    const int failed = json_object_update_new(quality, label_quality(scored));
    pace_store_free(values);
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

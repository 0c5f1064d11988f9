#include "models/tgn/quality.h"

#include "io/json.h"

#include <math.h>

enum { EVENTS_PER_ALERT = 100 };

const char *pace_ranker_name(pace_ranker ranker) {
    static const char *const names[] = {"model", "pair_seen", "latest_meeting", "edgebank"};
    return names[ranker];
}

double pace_ranker_score(pace_ranker ranker, double logit, double gap) {
    if (ranker == PACE_BY_MODEL)
        return logit;
    return ranker == PACE_BY_PAIR_SEEN ? gap >= 0 : gap >= 0 ? -gap : -INFINITY;
}

pace_status pace_edge_bank_fill(pace_edge_bank *bank, int64_t end, pace_error *error) {
    const pace_events *events = bank->events;
    for (bank->next = pace_max(bank->next, events->begin); bank->next < end; bank->next++) {
        PACE_TRY(pace_pairs_reserve(&bank->pairs, 1, events->folder, error));
        pace_pairs_meet(&bank->pairs, events->list[bank->next]);
    }
    return PACE_OK;
}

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

static pace_status ask_edge_bank(const pace_split_scores *split, pace_edge_bank *bank,
                                 double *positives, double *negatives, pace_error *error) {
    for (int64_t i = 0, event = split->range.begin; event < split->range.end; i++, event++) {
        PACE_TRY(pace_edge_bank_fill(bank, event - i % PACE_DYGLIB_BATCH, error));
        pace_event link = split->events->list[event];
        positives[i] = pace_pairs_have(&bank->pairs, link);
        link.destination = pace_negative(split->negatives, event);
        negatives[i] = pace_pairs_have(&bank->pairs, link);
    }
    return PACE_OK;
}

static pace_status take_room(double **values, const pace_split_scores *split, int per_event,
                             pace_error *error) {
    return PACE_STORE_RESERVE(*values, per_event * (split->range.end - split->range.begin),
                              pace_events_room(split->events, "the scores"), error);
}

pace_status pace_link_metrics_add(json_t *quality, const pace_split_scores *split,
                                  pace_ranker ranker, pace_error *error) {
    const int64_t count = split->range.end - split->range.begin;
    double *values = NULL;
    PACE_TRY(take_room(&values, split, 2, error));
    pace_edge_bank bank = {split->events};
    pace_status status = PACE_OK;
    if (ranker == PACE_BY_EDGEBANK)
        status = ask_edge_bank(split, &bank, values, values + count, error);
    for (int64_t i = 0; i < count && ranker != PACE_BY_EDGEBANK; i++)
        for (int which = 0; which < 2; which++)
            values[which * count + i] = pace_ranker_score(ranker, split->scores[i].logits[which],
                                                          split->scores[i].gaps[which]);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        values[kept] = values[i];
        values[count + kept] = values[count + i];
        kept += pace_is_comparable(split->negatives, split->events, split->range.begin + i);
    }
    if (status == PACE_OK &&
        json_object_update_new(quality,
                               pace_link_metrics(values, values + count, kept, split->protocol)))
        status = PACE_OUT_OF_MEMORY(error);
    pace_pairs_free(&bank.pairs);
    pace_store_free(values);
    return status;
}

pace_status pace_new_destinations_add(json_t *quality, const pace_split_scores *split,
                                      pace_error *error) {
    if (!split->negatives.arrivals)
        return PACE_OK;
    const int64_t all = split->range.end - split->range.begin;
    const int64_t count =
        pace_arrivals_count_new(split->negatives.arrivals, split->events, split->range);
    json_auto_t *figures = json_pack("{sI sf}", "new_destinations", (json_int_t)count,
                                     "new_destination_share", (double)count / (double)all);
    if (count == all) {
        pace_split_scores unfiltered = *split;
        json_auto_t *links = json_object();
        unfiltered.negatives.arrivals = NULL;
        PACE_TRY(pace_link_metrics_add(links, &unfiltered, PACE_BY_MODEL, error));
        pace_json_set(&figures, PACE_NEW_AP, json_incref(json_object_get(links, "ap")));
    }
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

pace_status pace_label_metrics_add(json_t *quality, const pace_split_scores *split,
                                   pace_error *error) {
    const int64_t count = split->range.end - split->range.begin;
    const int8_t *labels = split->events->labels + split->range.begin;
    double *values = NULL;
    PACE_TRY(take_room(&values, split, 1, error));
    pace_scored scored = {.positives = values, .negatives = values + count};
    for (int64_t i = 0; i < count; i++) {
        if (labels[i] == 1)
            scored.positives[scored.positive_count++] = split->scores[i].label_logit;
        else if (labels[i] == 0)
            *--scored.negatives = split->scores[i].label_logit;
    }
    scored.negative_count = values + count - scored.negatives;
    const int failed = json_object_update_new(quality, label_quality(scored));
    pace_store_free(values);
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

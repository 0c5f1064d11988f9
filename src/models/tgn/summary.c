#include "models/tgn/summary.h"

#include "io/json.h"
#include "models/tgn/best_feature.h"

/* The ranking's cost is counted in links, so that a run ranks the same events on any machine. */
enum {
    MIN_LINKS = 5 * 1000 * 1000, /* a second or two */
    LINKS_PER_TRAINING_EVENT = 20,
    LINKS_PER_EMBEDDING = 4, /* a batch with a ranked event embeds all candidates anew */
    MIN_RANKED = 50,
    MAX_RANKED = 1000,
    MAX_KEPT = 16384, /* candidates that stay embedded within a batch */
};

/* Chooses the numbers of events and of rivals. Rivals are sampled only as a last resort. */
static void plan(pace_mrr *mrr, const pace_events *events, int64_t batch) {
    const int64_t length = events->count - events->val_end, all = events->destination_count;
    const int64_t budget =
        pace_max(MIN_LINKS, LINKS_PER_TRAINING_EVENT * (events->train_end - events->begin));
    const int64_t least = pace_min(length, MIN_RANKED), alone = 1 + LINKS_PER_EMBEDDING;
    mrr->stride = pace_ceil_div(all, budget / (least * alone));
    const int64_t passes = budget / pace_ceil_div(all, mrr->stride);
    const int64_t shared = passes - LINKS_PER_EMBEDDING * pace_ceil_div(length, batch);
    const int64_t count = pace_max(passes / alone, all <= MAX_KEPT ? shared : 0);
    mrr->count = pace_min(pace_min(count, MAX_RANKED), length);
}

pace_status pace_tgn_summary_open(pace_tgn_summary *summary, pace_tgn_state *state,
                                  const pace_tgn_network *network, pace_error *error) {
    const pace_events *events = state->events;
    const pace_tgn_settings *settings = &network->settings;
    summary->rules =
        (pace_rules){state,
                     {events->val_end, events->count},
                     settings->protocol == PACE_PROTOCOL_DYGLIB ? PACE_RANKERS : PACE_BY_EDGEBANK};
    summary->mrr = (pace_mrr){&summary->scorer, &summary->rules};
    plan(&summary->mrr, events, settings->batch);
    PACE_TRY(pace_rules_open(&summary->rules, error));
    PACE_TRY(pace_mrr_open(&summary->mrr, error));
    const int64_t all = events->destination_count;
    PACE_TRY(pace_scorer_open(&summary->scorer, &state->graph, settings, NULL,
                              all <= MAX_KEPT ? all : 1, error));
    pace_tgn_network_copy(&summary->scorer.network, network);
    pace_scorer_view(&summary->scorer, &summary->rings, NULL);
    return PACE_OK;
}

void pace_tgn_summary_free(pace_tgn_summary *summary) {
    pace_scorer_free(&summary->scorer);
    pace_overlay_free(&summary->rings);
    pace_rules_free(&summary->rules);
    pace_mrr_free(&summary->mrr);
}

pace_status pace_tgn_summary_rank(pace_tgn_summary *summary, pace_range batch, pace_error *error) {
    const pace_graph *graph = summary->scorer.graph;
    pace_status status = PACE_OK;
    for (int64_t event = pace_mrr_next(&summary->mrr); event < batch.end && status == PACE_OK;
         event = pace_mrr_next(&summary->mrr)) {
        status =
            pace_overlay_see_until(&summary->rings, graph, graph->events->list[event].time, error);
        if (status == PACE_OK)
            status = pace_mrr_rank(&summary->mrr, batch.end, error);
    }
    pace_scorer_forget(&summary->scorer);
    return status;
}

/* Fills the first `kept` of each row of `values`, which is [ranker][true or negative][event]. */
static pace_status score_links(pace_rules *rules, const pace_split_scores *test, double *values,
                               int64_t *kept, pace_error *error) {
    const int64_t count = pace_range_size(test->range);
    for (int64_t i = test->range.begin; i < test->range.end; i++) {
        const pace_link_scores *scores = &test->scores[i - test->range.begin];
        pace_event link = test->events->list[i];
        if (!pace_is_comparable(test->negatives, test->events, i))
            continue;
        PACE_TRY(pace_rules_reach(rules, i, error));
        for (int which = 0; which < 2; which++) {
            pace_rules_score(rules, link, (pace_answer){scores->logits[which], scores->gaps[which]},
                             values + which * count + *kept, 2 * count);
            link.destination = pace_negative(test->negatives, i);
        }
        ++*kept;
    }
    return PACE_OK;
}

static pace_status add_rules(pace_tgn_summary *summary, const pace_split_scores *test,
                             json_t *baselines, pace_error *error) {
    const int64_t count = pace_range_size(test->range);
    const pace_ranker rankers = summary->rules.rankers;
    double *values = NULL;
    int64_t kept = 0;
    PACE_TRY(PACE_STORE_RESERVE(values, 2 * count * rankers,
                                pace_events_room(test->events, "the baselines"), error));
    pace_status status = score_links(&summary->rules, test, values, &kept, error);
    for (pace_ranker ranker = PACE_BY_MODEL + 1; ranker < rankers && status == PACE_OK; ranker++) {
        double *own = values + 2 * count * ranker;
        json_t *quality = pace_link_metrics(own, own + count, kept, test->protocol);
        pace_json_merge(&quality, pace_mrr_json(&summary->mrr, ranker));
        if (json_object_set_new(baselines, pace_ranker_name(ranker), quality))
            status = PACE_OUT_OF_MEMORY(error);
    }
    pace_store_free(values);
    return status;
}

pace_status pace_tgn_summary_end(pace_tgn_summary *summary, const pace_split_scores *test,
                                 json_t *scores, json_t **baselines, pace_error *error) {
    const pace_mrr *mrr = &summary->mrr;
    json_auto_t *ranks = pace_mrr_json(mrr, PACE_BY_MODEL), *choice = NULL;
    pace_json_merge(&ranks,
                    json_pack("{sf sI sI sI}", "mrr_standard_error", pace_mrr_standard_error(mrr),
                              "ranked_events", (json_int_t)mrr->count, "ranked_destinations",
                              (json_int_t)pace_mrr_destinations(mrr), "destination_stride",
                              (json_int_t)mrr->stride));
    json_decref(*baselines);
    if (!(*baselines = json_object()) || json_object_update(scores, ranks))
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(add_rules(summary, test, *baselines, error));
    PACE_TRY(pace_best_feature_choose(&choice, test->events, error));
    return pace_best_feature_add(*baselines, choice, test->events, test->range, error);
}

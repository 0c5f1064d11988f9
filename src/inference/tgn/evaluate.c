/* `paceline eval`: the split's events beside four kinds of negative, against all destinations, and
 * their labels. */
#include "base/monitor.h"
#include "inference/tgn/evaluation.h"
#include "io/json.h"
#include "models/tgn/best_feature.h"

#include <math.h>
#include <stdlib.h>

enum { FIGURES_FORMAT = 1, USUAL_RANKED_LINKS = 100 * 1000 * 1000, NEW_NODES_DRAW = 2 };

/* Room for one trial at a time. The arrays are stores. */
typedef struct trial {
    pace_evaluation *evaluation;
    pace_negatives random;
    pace_rules rules;
    int64_t count;
    int64_t *events;
    pace_event *negatives;
    double *scores; /* [ranker][true or negative][count] */
    float *label_logits;
    bool *is_new;     /* [node] */
    uint32_t *places; /* [node] */
} trial;

static void free_trial(trial *work) {
    void *const stores[] = {work->events,       work->negatives, work->scores,
                            work->label_logits, work->is_new,    work->places};
    for (size_t i = 0; i < PACE_COUNT(stores); i++)
        pace_store_free(stores[i]);
    pace_rules_free(&work->rules);
}

static double *scores_of(const trial *work, pace_ranker ranker, int which) {
    return work->scores + (2 * ranker + which) * work->count;
}

static pace_status score_round(trial *work, pace_range round, pace_error *error) {
    pace_evaluation *evaluation = work->evaluation;
    const pace_event *list = evaluation->state.events->list;
    for (int64_t i = round.begin; i < round.end; i++) {
        pace_graph_see_until(&evaluation->state.graph, list[work->events[i]].time);
        pace_scorer_ask(&evaluation->scorer, list[work->events[i]]);
        pace_scorer_ask(&evaluation->scorer, work->negatives[i]);
    }
    const pace_answers answers = pace_scorer_answer(&evaluation->scorer, (pace_matrix){0});
    for (int64_t i = round.begin, link = 0; i < round.end; i++) {
        PACE_TRY(pace_rules_reach(&work->rules, work->events[i], error));
        for (int which = 0; which < 2; which++, link++)
            pace_rules_score(&work->rules, which ? work->negatives[i] : list[work->events[i]],
                             (pace_answer){answers.logits[link], answers.gaps[link]},
                             scores_of(work, 0, which) + i, 2 * work->count);
    }
    return PACE_OK;
}

/* With `only`, the trial's events are batched by themselves, and memory takes in no others. */
static pace_status score_links(trial *work, const char *stage, const bool *only,
                               pace_error *error) {
    pace_evaluation *evaluation = work->evaluation;
    const pace_event *list = evaluation->state.events->list;
    const int64_t room = pace_scorer_link_room(&evaluation->scorer) / 2;
    PACE_TRY(pace_evaluation_rewind(evaluation, error));
    for (pace_range round = {0}; round.end < work->count; round.begin = round.end) {
        const int64_t event = work->events[round.begin];
        const pace_progress progress = {stage, "events", round.begin, work->count, NAN};
        PACE_TRY(pace_report_progress(evaluation->options.monitor, progress, error));
        if (!only)
            PACE_TRY(pace_evaluation_reach(evaluation, event, error));
        else if (round.begin % PACE_DYGLIB_BATCH == 0)
            PACE_TRY(pace_scorer_take_in(&evaluation->scorer, list[event].time, only, error));
        do
            round.end++;
        while (round.end < pace_min(work->count, round.begin + room) &&
               (only ? round.end % PACE_DYGLIB_BATCH != 0
                     : work->events[round.end] < evaluation->next));
        PACE_TRY(score_round(work, round, error));
    }
    return PACE_OK;
}

static pace_status evaluate_links(json_t **figures, const char *key, trial *work, const bool *only,
                                  pace_error *error) {
    const pace_evaluation *evaluation = work->evaluation;
    const int64_t drawn = work->count;
    work->count = 0;
    for (int64_t i = 0; i < drawn; i++) {
        work->events[work->count] = work->events[i];
        work->negatives[work->count] = work->negatives[i];
        work->count += pace_is_comparable(work->random, evaluation->state.events, work->events[i]);
    }
    if (work->count > 0)
        PACE_TRY(score_links(work, key, only, error));
    json_t *quality = json_pack("{sI}", "events", (json_int_t)work->count);
    for (pace_ranker ranker = 0; ranker < evaluation->rankers && work->count > 0; ranker++)
        pace_json_set(&quality, pace_ranker_name(ranker),
                      pace_link_metrics(scores_of(work, ranker, 0), scores_of(work, ranker, 1),
                                        work->count, evaluation->run.settings.protocol));
    pace_json_set(figures, key, quality);
    return *figures ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static void draw_destinations(trial *work, pace_negatives negatives) {
    for (int64_t i = 0; i < work->count; i++) {
        work->negatives[i] = work->evaluation->state.events->list[work->events[i]];
        if (pace_is_comparable(negatives, work->evaluation->state.events, work->events[i]))
            work->negatives[i].destination = pace_negative(negatives, work->events[i]);
    }
}

static pace_status evaluate_all_events(json_t **figures, trial *work, pace_error *error) {
    static const char *const kinds[] = {"random", "historical", "inductive"};
    const pace_range split = work->evaluation->split;
    for (size_t kind = 0; kind < PACE_COUNT(kinds); kind++) {
        for (work->count = 0; work->count < pace_range_size(split); work->count++)
            work->events[work->count] = split.begin + work->count;
        if (kind == 0)
            draw_destinations(work, work->random);
        else
            PACE_TRY(pace_draw_historical_negatives(work->negatives, work->evaluation, kind == 2,
                                                    error));
        PACE_TRY(evaluate_links(figures, kinds[kind], work, NULL, error));
    }
    return PACE_OK;
}

/* The events with a node that training never saw. Negatives come from their own destinations,
 * unless they must have been seen before. */
static pace_status evaluate_new_nodes(json_t **figures, trial *work, pace_error *error) {
    const pace_evaluation *evaluation = work->evaluation;
    const pace_events *events = evaluation->state.events;
    const bool hides = evaluation->state.inductive.order;
    memset(work->is_new, true, (size_t)events->node_count);
    const int64_t known = evaluation->is_monitoring ? events->begin : events->train_end;
    for (int64_t i = hides ? events->begin : 0; i < known; i++)
        work->is_new[events->list[i].source] = work->is_new[events->list[i].destination] = false;
    work->count = 0;
    for (int64_t i = evaluation->split.begin; i < evaluation->split.end; i++) {
        if (work->is_new[events->list[i].source] || work->is_new[events->list[i].destination]) {
            work->events[work->count++] = i;
            work->places[events->list[i].destination] = 1;
        }
    }
    pace_negatives negatives = {
        work->places, 0,
        pace_tgn_key(&evaluation->run.settings, PACE_DRAW_OTHER_NEGATIVES, NEW_NODES_DRAW)};
    for (int64_t node = 0; node < events->node_count; node++)
        if (work->places[node])
            work->places[negatives.count++] = (uint32_t)node;
    draw_destinations(work, work->random.arrivals ? work->random : negatives);
    return evaluate_links(figures, "new_nodes", work, hides ? work->is_new : NULL, error);
}

static pace_status evaluate_ranks(json_t **figures, trial *work, pace_error *error) {
    pace_evaluation *evaluation = work->evaluation;
    const pace_events *events = evaluation->state.events;
    const int64_t asked = evaluation->options.ranked;
    const int64_t count =
        pace_min(pace_range_size(evaluation->split),
                 asked ? asked : pace_ceil_div(USUAL_RANKED_LINKS, events->destination_count));
    const double start = pace_clock();
    PACE_CLEANUP(pace_mrr_free) pace_mrr mrr = {&evaluation->scorer, &work->rules, count, 1};
    PACE_TRY(pace_mrr_open(&mrr, error));
    PACE_TRY(pace_evaluation_rewind(evaluation, error));
    while (mrr.done < count) {
        const int64_t event = pace_mrr_next(&mrr);
        const pace_progress progress = {"ranking", "events", mrr.done, count, NAN};
        PACE_TRY(pace_report_progress(evaluation->options.monitor, progress, error));
        PACE_TRY(pace_evaluation_reach(evaluation, event, error));
        pace_graph_see_until(&evaluation->state.graph, events->list[event].time);
        PACE_TRY(pace_mrr_rank(&mrr, evaluation->next, error));
    }
    json_t *ranking =
        json_pack("{sI sI sf sf}", "events", (json_int_t)count, "destinations",
                  (json_int_t)pace_mrr_destinations(&mrr), "seconds", pace_clock() - start,
                  "mrr_standard_error", pace_mrr_standard_error(&mrr));
    for (pace_ranker ranker = 0; ranker < evaluation->rankers; ranker++)
        pace_json_set(&ranking, pace_ranker_name(ranker), pace_mrr_json(&mrr, ranker));
    pace_json_set(figures, "ranking", ranking);
    return *figures ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status score_labels(trial *work, pace_error *error) {
    pace_evaluation *evaluation = work->evaluation;
    const pace_events *events = evaluation->state.events;
    const pace_range split = evaluation->split;
    const int64_t room = pace_scorer_link_room(&evaluation->scorer);
    PACE_TRY(pace_evaluation_rewind(evaluation, error));
    for (pace_range round = {split.begin, split.begin}; round.end < split.end;
         round.begin = round.end) {
        const pace_progress progress = {"labels", "events", round.begin - split.begin,
                                        pace_range_size(split), NAN};
        PACE_TRY(pace_report_progress(evaluation->options.monitor, progress, error));
        PACE_TRY(pace_evaluation_reach(evaluation, round.begin, error));
        for (; round.end < pace_min(evaluation->next, round.begin + room); round.end++) {
            pace_graph_see_until(&evaluation->state.graph, events->list[round.end].time);
            pace_scorer_ask(&evaluation->scorer, events->list[round.end]);
        }
        const pace_answers answers = pace_scorer_answer(
            &evaluation->scorer, pace_rows_in(pace_event_features(events), round));
        memcpy(work->label_logits + (round.begin - split.begin), answers.label_logits,
               (size_t)pace_range_size(round) * sizeof(float));
    }
    return PACE_OK;
}

/* A state has no labels to choose the best feature by, so newer events take the record's. */
static pace_status evaluate_labels(json_t **figures, trial *work, pace_error *error) {
    const pace_evaluation *evaluation = work->evaluation;
    const pace_events *events = evaluation->state.events;
    const pace_range split = evaluation->split;
    int64_t labelled = 0;
    for (int64_t i = split.begin; events->labels && i < split.end; i++)
        labelled += events->labels[i] != PACE_UNLABELLED;
    pace_json_set(figures, "label", json_pack("{sI}", "events", (json_int_t)labelled));
    if (labelled == 0)
        return PACE_OK;
    PACE_TRY(PACE_STORE_RESERVE(work->label_logits, pace_range_size(split),
                                pace_events_room(events, "the scores"), error));
    PACE_TRY(score_labels(work, error));
    json_t *label = json_object_get(*figures, "label");
    if (json_object_set_new(label, "model", json_object()))
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(pace_label_metrics_add(json_object_get(label, "model"), events, split,
                                    (pace_label_scores){work->label_logits, sizeof(float)}, error));
    json_auto_t *choice = NULL;
    if (evaluation->is_monitoring)
        choice = json_incref(
            json_object_get(evaluation->run.record.quality.baselines, PACE_BEST_FEATURE));
    else
        PACE_TRY(pace_best_feature_choose(&choice, events, error));
    return pace_best_feature_add(label, choice, events, split, error);
}

static pace_status evaluate_all(json_t **figures, pace_evaluation *evaluation, pace_error *error) {
    const pace_tgn_state *state = &evaluation->state;
    const pace_events *events = state->events;
    PACE_CLEANUP(free_trial)
    trial work = {evaluation,
                  pace_state_test_negatives(state, &evaluation->run.settings),
                  {state, evaluation->split, evaluation->rankers}};
    const pace_backing room = pace_events_room(events, "the scores");
    const int64_t count = pace_range_size(evaluation->split);
    PACE_TRY(pace_rules_open(&work.rules, error));
    PACE_TRY(PACE_STORE_RESERVE(work.events, count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(work.negatives, count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(work.scores, 2 * count * PACE_RANKERS, room, error));
    PACE_TRY(PACE_STORE_RESERVE(work.is_new, events->node_count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(work.places, events->node_count, room, error));
    PACE_TRY(evaluate_all_events(figures, &work, error));
    PACE_TRY(evaluate_new_nodes(figures, &work, error));
    if (evaluation->options.ranked != PACE_OFF)
        PACE_TRY(evaluate_ranks(figures, &work, error));
    return evaluation->run.settings.label ? evaluate_labels(figures, &work, error) : PACE_OK;
}

static json_t *begin_figures(const pace_evaluation *evaluation) {
    const pace_tgn_settings *settings = &evaluation->run.settings;
    const pace_tgn_state *state = &evaluation->state;
    const int64_t count = pace_range_size(evaluation->split);
    json_t *figures = json_pack(
        "{si ss? sb ss ss sI sb sb sI}", "format", FIGURES_FORMAT, "workload",
        evaluation->run.record.workload.name, "generated", state->events->generated, "split",
        evaluation->is_monitoring        ? "new"
        : evaluation->options.validation ? "val"
                                         : "test",
        "protocol", settings->protocol == PACE_PROTOCOL_DYGLIB ? "dyglib" : "paceline", "batch",
        (json_int_t)settings->batch, "memory_from_checkpoint", evaluation->checkpoint != NULL,
        "follows_state", state->file.description != NULL, "events", (json_int_t)count);
    if (state->arrivals.count > 0)
        pace_json_merge(&figures, pace_new_destinations_json(
                                      pace_arrivals_count_new(&state->arrivals, state->events,
                                                              evaluation->split),
                                      count));
    return figures;
}

pace_status pace_evaluate_tgn(char **text, const char *run, const pace_evaluate_options *options,
                              pace_error *error) {
    if (!text || !run)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`text` and `run` must not be NULL");
    *text = NULL;
    PACE_CLEANUP(pace_evaluation_free) pace_evaluation evaluation = {0};
    PACE_TRY(pace_options_copy(&evaluation.options, sizeof evaluation.options, options, error));
    if (evaluation.options.ranked < PACE_OFF)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--ranked must not be negative");
    PACE_TRY(pace_evaluation_open(&evaluation, run, error));
    json_auto_t *figures = begin_figures(&evaluation);
    PACE_TRY(evaluate_all(&figures, &evaluation, error));
    PACE_CLEANUP(pace_pool_free) pace_pool pool = {0};
    const char *warning = pace_figures_warning(&pool, figures);
    pace_json_set(&figures, "warnings", *warning ? json_pack("[s]", warning) : json_array());
    if (!figures || pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    return pace_figures_text(text, figures, evaluation.options.json, error);
}

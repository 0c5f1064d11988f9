/* `paceline eval`: the split's events beside four kinds of negative, and against all destinations.
 */
#include "base/monitor.h"
#include "inference/tgn/evaluation.h"
#include "io/json.h"

#include <math.h>
#include <stdlib.h>

enum { FIGURES_FORMAT = 1, HITS = 10, USUAL_RANKED_LINKS = 100 * 1000 * 1000, NEW_NODES_DRAW = 2 };

/* Room for one trial at a time. The arrays are stores. */
typedef struct trial {
    pace_evaluation *evaluation;
    int64_t count;
    int64_t *events;
    pace_event *negatives;
    double *scores;   /* [ranker][true or negative][count]; in a ranking [ranker][destination] */
    bool *is_new;     /* [node] */
    uint32_t *places; /* [node] */
    pace_edge_bank bank;
    pace_current_pairs current;
} trial;

static void free_trial(trial *work) {
    void *const stores[] = {work->events, work->negatives, work->scores, work->is_new,
                            work->places};
    for (size_t i = 0; i < PACE_COUNT(stores); i++)
        pace_store_free(stores[i]);
    pace_pairs_free(&work->bank.pairs);
    pace_pairs_free(&work->current.pairs);
}

static double *scores_of(const trial *work, pace_ranker ranker, int which) {
    return work->scores + (2 * ranker + which) * work->count;
}

static pace_status ready_bank(trial *work, int64_t event, pace_error *error) {
    const int64_t begin = work->evaluation->split.begin;
    return pace_edge_bank_fill(&work->bank, event - (event - begin) % PACE_DYGLIB_BATCH, error);
}

static pace_status start_over(trial *work, pace_error *error) {
    pace_pairs_forget(&work->bank.pairs);
    work->bank.next = 0;
    return pace_evaluation_rewind(work->evaluation, error);
}

static pace_status score_round(trial *work, pace_range round, pace_error *error) {
    pace_evaluation *evaluation = work->evaluation;
    for (int64_t i = round.begin; i < round.end; i++) {
        const pace_event links[] = {evaluation->state.events->list[work->events[i]],
                                    work->negatives[i]};
        pace_graph_see_until(&evaluation->state.graph, links[0].time);
        PACE_TRY(ready_bank(work, work->events[i], error));
        for (int which = 0; which < 2; which++) {
            pace_scorer_ask(&evaluation->scorer, links[which]);
            scores_of(work, PACE_BY_EDGEBANK, which)[i] =
                pace_pairs_have(&work->bank.pairs, links[which]);
        }
    }
    const pace_answers answers = pace_scorer_answer(&evaluation->scorer, (pace_matrix){0});
    for (pace_ranker ranker = 0; ranker < PACE_BY_EDGEBANK; ranker++)
        for (int64_t link = 0; link < 2 * (round.end - round.begin); link++)
            scores_of(work, ranker, (int)(link % 2))[round.begin + link / 2] =
                pace_ranker_score(ranker, answers.logits[link], answers.gaps[link]);
    return PACE_OK;
}

/* With `only`, the trial's events are batched by themselves, and memory takes in no others. */
static pace_status score_links(trial *work, const char *stage, const bool *only,
                               pace_error *error) {
    pace_evaluation *evaluation = work->evaluation;
    const pace_event *list = evaluation->state.events->list;
    const int64_t room = pace_scorer_link_room(&evaluation->scorer) / 2;
    PACE_TRY(start_over(work, error));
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
        work->negatives[i].destination = pace_negative(negatives, work->events[i]);
    }
}

static pace_status evaluate_all_events(json_t **figures, trial *work, pace_error *error) {
    const pace_evaluation *evaluation = work->evaluation;
    const pace_events *events = evaluation->state.events;
    const pace_range split = evaluation->split;
    const pace_negatives negatives =
        pace_state_test_negatives(&evaluation->state, &evaluation->run.settings);
    for (int64_t i = split.begin; i < split.end; i++)
        if (pace_is_comparable(negatives, events, i))
            work->events[work->count++] = i;
    draw_destinations(work, negatives);
    PACE_TRY(evaluate_links(figures, "random", work, NULL, error));
    for (work->count = 0; work->count < split.end - split.begin; work->count++)
        work->events[work->count] = split.begin + work->count;
    PACE_TRY(pace_draw_historical_negatives(work->negatives, evaluation, false, error));
    PACE_TRY(evaluate_links(figures, "historical", work, NULL, error));
    PACE_TRY(pace_draw_historical_negatives(work->negatives, evaluation, true, error));
    return evaluate_links(figures, "inductive", work, NULL, error);
}

/* The events with a node that training never saw. Negatives come from their own destinations. */
static pace_status evaluate_new_nodes(json_t **figures, trial *work, pace_error *error) {
    const pace_evaluation *evaluation = work->evaluation;
    const pace_events *events = evaluation->state.events;
    const bool hides = evaluation->state.inductive.order;
    memset(work->is_new, true, (size_t)events->node_count);
    for (int64_t i = hides ? events->begin : 0; i < events->train_end; i++)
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
    draw_destinations(work, negatives);
    return evaluate_links(figures, "new_nodes", work, hides ? work->is_new : NULL, error);
}

static pace_status score_destinations(trial *work, int64_t index, pace_error *error) {
    pace_evaluation *evaluation = work->evaluation;
    const pace_events *events = evaluation->state.events;
    const int64_t all = events->destination_count,
                  room = pace_scorer_node_room(&evaluation->scorer);
    pace_event link = events->list[index];
    PACE_TRY(pace_evaluation_reach(evaluation, index, error));
    PACE_TRY(ready_bank(work, index, error));
    pace_graph_see_until(&evaluation->state.graph, link.time);
    for (int64_t first = 0; first < all; first += room) {
        const pace_node_list page = {events->destinations + first, pace_min(room, all - first)};
        const pace_answers answers =
            pace_scorer_rank(&evaluation->scorer, link.source, link.time, page);
        for (int64_t i = 0; i < page.count; i++) {
            for (pace_ranker ranker = 0; ranker < PACE_BY_EDGEBANK; ranker++)
                work->scores[ranker * all + first + i] =
                    pace_ranker_score(ranker, answers.logits[i], answers.gaps[i]);
            pace_pairs_prefetch(&work->bank.pairs, link.source, page.nodes, i, page.count);
            link.destination = page.nodes[i];
            work->scores[PACE_BY_EDGEBANK * all + first + i] =
                pace_pairs_have(&work->bank.pairs, link);
        }
    }
    return PACE_OK;
}

/* The source's other destinations at the same time are just as true, so they are no rivals. */
static pace_status drop_rivals(trial *work, int64_t index, pace_error *error) {
    const pace_events *events = work->evaluation->state.events;
    const int64_t all = events->destination_count;
    const pace_event event = events->list[index];
    PACE_TRY(
        pace_current_pairs_move(&work->current, events, (pace_range){index, index + 1}, error));
    for (int64_t i = 0; i < all && work->current.events.end > work->current.events.begin + 1; i++) {
        pace_pairs_prefetch(&work->current.pairs, event.source, events->destinations, i, all);
        const pace_event other = {event.source, events->destinations[i]};
        if (other.destination != event.destination && pace_pairs_have(&work->current.pairs, other))
            for (pace_ranker ranker = 0; ranker < PACE_RANKERS; ranker++)
                work->scores[ranker * all + i] = NAN;
    }
    return PACE_OK;
}

/* A tie counts half. */
static double rank_of(const double *scores, int64_t count, int64_t truth) {
    int64_t halves = 1; /* the truth ties with itself, which makes up its first place */
    for (int64_t i = 0; i < count; i++)
        halves += (scores[i] > scores[truth]) + (scores[i] >= scores[truth]);
    return (double)halves / 2;
}

static pace_status evaluate_ranks(json_t **figures, trial *work, pace_error *error) {
    const pace_evaluation *evaluation = work->evaluation;
    const pace_events *events = evaluation->state.events;
    const int64_t all = events->destination_count, asked = evaluation->options.ranked;
    const int64_t length = evaluation->split.end - evaluation->split.begin;
    const int64_t count = pace_min(length, asked ? asked : pace_ceil_div(USUAL_RANKED_LINKS, all));
    double reciprocals[PACE_RANKERS] = {0}, hits[PACE_RANKERS] = {0};
    const double start = pace_clock();
    PACE_TRY(start_over(work, error));
    for (int64_t i = 0; i < all; i++)
        work->places[events->destinations[i]] = (uint32_t)i;
    for (int64_t i = 0; i < count; i++) {
        const int64_t index = evaluation->split.begin + (int64_t)((__int128)i * length / count);
        const pace_progress progress = {"ranking", "events", i, count, NAN};
        PACE_TRY(pace_report_progress(evaluation->options.monitor, progress, error));
        PACE_TRY(score_destinations(work, index, error));
        PACE_TRY(drop_rivals(work, index, error));
        for (pace_ranker ranker = 0; ranker < PACE_RANKERS; ranker++) {
            const double rank = rank_of(work->scores + ranker * all, all,
                                        work->places[events->list[index].destination]);
            reciprocals[ranker] += 1 / rank;
            hits[ranker] += rank <= HITS;
        }
    }
    json_t *ranking = json_pack("{sI sI sf}", "events", (json_int_t)count, "destinations",
                                (json_int_t)all, "seconds", pace_clock() - start);
    for (pace_ranker ranker = 0; ranker < evaluation->rankers; ranker++)
        pace_json_set(&ranking, pace_ranker_name(ranker),
                      json_pack("{sf sf}", "mrr", reciprocals[ranker] / (double)count, "hits_at_10",
                                hits[ranker] / (double)count));
    pace_json_set(figures, "ranking", ranking);
    return *figures ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status evaluate_all(json_t **figures, pace_evaluation *evaluation, pace_error *error) {
    const pace_events *events = evaluation->state.events;
    PACE_CLEANUP(free_trial) trial work = {evaluation, .bank.events = events};
    const pace_backing room = pace_events_room(events, "the scores");
    const int64_t count = evaluation->split.end - evaluation->split.begin;
    PACE_TRY(PACE_STORE_RESERVE(work.events, count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(work.negatives, count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(
        work.scores, PACE_RANKERS * pace_max(2 * count, events->destination_count), room, error));
    PACE_TRY(PACE_STORE_RESERVE(work.is_new, events->node_count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(work.places, events->node_count, room, error));
    PACE_TRY(evaluate_all_events(figures, &work, error));
    PACE_TRY(evaluate_new_nodes(figures, &work, error));
    return evaluation->options.ranked == PACE_OFF ? PACE_OK : evaluate_ranks(figures, &work, error);
}

static json_t *begin_figures(const pace_evaluation *evaluation) {
    const pace_tgn_settings *settings = &evaluation->run.settings;
    return json_pack(
        "{si ss? sb ss ss sI sb}", "format", FIGURES_FORMAT, "workload",
        evaluation->run.record.workload.name, "generated", evaluation->state.events->generated,
        "split", evaluation->options.validation ? "val" : "test", "protocol",
        settings->protocol == PACE_PROTOCOL_DYGLIB ? "dyglib" : "paceline", "batch",
        (json_int_t)settings->batch, "memory_from_checkpoint", evaluation->checkpoint != NULL);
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
    return pace_figures_text(text, figures, evaluation.options.json, error);
}

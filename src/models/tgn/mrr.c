#include "models/tgn/mrr.h"

#include <math.h>

enum { HITS = 10 };

pace_status pace_current_pairs_move(pace_current_pairs *current, const pace_events *events,
                                    pace_range some, pace_error *error) {
    const pace_event *list = events->list;
    const pace_range held = current->events;
    if (held.end > held.begin && list[held.begin].time == list[some.begin].time &&
        list[held.end - 1].time == list[some.end - 1].time)
        return PACE_OK;
    while (some.begin > 0 && list[some.begin - 1].time == list[some.begin].time)
        some.begin--;
    while (some.end < events->count && list[some.end].time == list[some.end - 1].time)
        some.end++;
    pace_pairs_reset(&current->pairs);
    PACE_TRY(pace_pairs_reserve(&current->pairs, some.end - some.begin, events->folder, error));
    for (int64_t i = some.begin; i < some.end; i++)
        pace_pairs_meet(&current->pairs, list[i]);
    current->events = some;
    return PACE_OK;
}

/* Of the destinations before `event`, how many are candidates. */
static int64_t candidates_before(const pace_mrr *mrr, int64_t event) {
    return pace_ceil_div(pace_arrivals_before(mrr->arrivals, event), mrr->stride);
}

int64_t pace_mrr_destinations(const pace_mrr *mrr) {
    return candidates_before(mrr, mrr->rules->split.end - 1);
}

pace_status pace_mrr_open(pace_mrr *mrr, pace_error *error) {
    const pace_tgn_state *state = mrr->rules->state;
    const pace_events *events = state->events;
    const pace_backing room = pace_events_room(events, "the ranking");
    mrr->arrivals = state->arrivals.count > 0 ? &state->arrivals : &mrr->all;
    if (mrr->arrivals == &mrr->all)
        PACE_TRY(pace_arrivals_list(&mrr->all, events, events->destination_count, error));
    const int64_t most = pace_mrr_destinations(mrr) + 1;
    PACE_TRY(PACE_STORE_RESERVE(mrr->sample, most, room, error));
    PACE_TRY(PACE_STORE_RESERVE(mrr->is_rival, most, room, error));
    return PACE_STORE_RESERVE(mrr->scores, most * PACE_RANKERS, room, error);
}

void pace_mrr_free(pace_mrr *mrr) {
    pace_arrivals_free(&mrr->all);
    pace_pairs_free(&mrr->current.pairs);
    pace_store_free(mrr->sample);
    pace_store_free(mrr->scores);
    pace_store_free(mrr->is_rival);
}

int64_t pace_mrr_next(const pace_mrr *mrr) {
    const pace_range split = mrr->rules->split;
    return split.begin + (int64_t)((__int128)mrr->done * pace_range_size(split) / mrr->count);
}

/* The source's other destinations at the same time are just as true, so they are no rivals. */
static pace_status score(pace_mrr *mrr, int64_t index, pace_node_list candidates,
                         pace_error *error) {
    const pace_events *events = mrr->rules->state->events;
    const pace_event event = events->list[index];
    const int64_t room = pace_scorer_node_room(mrr->scorer);
    PACE_TRY(pace_rules_reach(mrr->rules, index, error));
    PACE_TRY(pace_current_pairs_move(&mrr->current, events, (pace_range){index, index + 1}, error));
    for (int64_t first = 0; first < candidates.count; first += room) {
        const pace_node_list page = {candidates.nodes + first,
                                     pace_min(room, candidates.count - first)};
        const pace_answers answers = pace_scorer_rank(mrr->scorer, event.source, event.time, page);
        for (int64_t i = 0; i < page.count; i++) {
            const pace_event link = {event.source, page.nodes[i]};
            pace_rules_score(mrr->rules, link, (pace_answer){answers.logits[i], answers.gaps[i]},
                             mrr->scores + (first + i) * PACE_RANKERS, 1);
            mrr->is_rival[first + i] = pace_range_size(mrr->current.events) == 1
                                           ? link.destination != event.destination
                                           : !pace_pairs_have(&mrr->current.pairs, link);
        }
    }
    return PACE_OK;
}

/* Whether the scores at hand are this event's too, as in a basket of items. */
static bool is_scored(const pace_mrr *mrr, int64_t index, int64_t batch_end) {
    const pace_event *list = mrr->rules->state->events->list;
    const int64_t begin = mrr->rules->split.begin;
    return batch_end == mrr->scored_batch_end && list[index].time == list[mrr->scored].time &&
           list[index].source == list[mrr->scored].source &&
           (index - begin) / PACE_DYGLIB_BATCH == (mrr->scored - begin) / PACE_DYGLIB_BATCH;
}

/* A tie counts half. */
static void add_ranks(pace_mrr *mrr, int64_t rivals, int64_t truth) {
    const double *own = mrr->scores + truth * PACE_RANKERS;
    int64_t halves[PACE_RANKERS] = {0};
    for (int64_t i = 0; i < rivals; i++) {
        const double *other = mrr->scores + i * PACE_RANKERS;
        for (pace_ranker ranker = 0; ranker < PACE_RANKERS && mrr->is_rival[i]; ranker++)
            halves[ranker] += (other[ranker] > own[ranker]) + (other[ranker] >= own[ranker]);
    }
    for (pace_ranker ranker = 0; ranker < PACE_RANKERS; ranker++) {
        const double rank = 1 + (double)halves[ranker] / 2;
        mrr->reciprocals[ranker] += 1 / rank;
        mrr->hits[ranker] += rank <= HITS;
        mrr->squares += ranker == PACE_BY_MODEL ? 1 / (rank * rank) : 0;
    }
}

pace_status pace_mrr_rank(pace_mrr *mrr, int64_t batch_end, pace_error *error) {
    const pace_events *events = mrr->rules->state->events;
    const pace_arrivals *arrivals = mrr->arrivals;
    const int64_t index = pace_mrr_next(mrr), rivals = candidates_before(mrr, index);
    const uint32_t destination = events->list[index].destination;
    mrr->done++;
    if (pace_arrivals_is_new(arrivals, events, index))
        return PACE_OK; /* a miss, since nothing could have recommended it */
    if (mrr->stride > 1) {
        for (int64_t i = 0; i < rivals; i++)
            mrr->sample[i] = arrivals->destinations[i * mrr->stride];
        mrr->sample[rivals] = destination;
        PACE_TRY(score(mrr, index, (pace_node_list){mrr->sample, rivals + 1}, error));
    } else if (!is_scored(mrr, index, batch_end)) {
        /* With one list for the whole batch, the candidates stay embedded. */
        const pace_node_list list = {arrivals->destinations, candidates_before(mrr, batch_end - 1)};
        PACE_TRY(score(mrr, index, list, error));
        mrr->scored = index;
        mrr->scored_batch_end = batch_end;
    }
    add_ranks(mrr, rivals, mrr->stride > 1 ? rivals : arrivals->places[destination] - 1);
    return PACE_OK;
}

json_t *pace_mrr_json(const pace_mrr *mrr, pace_ranker ranker) {
    return json_pack("{sf sf}", "mrr", mrr->reciprocals[ranker] / (double)mrr->count, "hits_at_10",
                     mrr->hits[ranker] / (double)mrr->count);
}

double pace_mrr_standard_error(const pace_mrr *mrr) {
    const double count = (double)mrr->count, mean = mrr->reciprocals[PACE_BY_MODEL] / count;
    const double unranked = 1 - count / (double)pace_range_size(mrr->rules->split);
    return sqrt(fmax(0, mrr->squares / count - mean * mean) * unranked / fmax(1, count - 1));
}

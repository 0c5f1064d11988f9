/* Scoring events, and taking them into the state. */
#include "base/monitor.h"
#include "data/events/events.h"
#include "inference/tgn/live.h"
#include "models/tgn/scores.h"

/* Copies what admitting events from `time` until `last` is about to change. */
static pace_status back_up(pace_live *live, int64_t time, int64_t last, pace_error *error) {
    const pace_graph *graph = &live->state.graph;
    pace_transaction *transaction = &live->transaction;
    if (live->state.batch_fill == 0)
        PACE_TRY(pace_overlay_back_up(&transaction->memory, graph, pace_graph_intake(graph, time),
                                      transaction->node_count, error));
    return pace_overlay_back_up(&transaction->rings, graph,
                                pace_graph_events_until(graph, graph->seen, last),
                                transaction->node_count, error);
}

/* Appends some events of one batch, and readies the memory for them. */
static pace_status admit(pace_live *live, const pace_events *later, pace_range range,
                         pace_error *error) {
    pace_tgn_state *state = &live->state;
    pace_events *events = state->events;
    pace_graph *graph = &state->graph;
    const int64_t time = later->list[range.begin].time, last = later->list[range.end - 1].time;
    graph->origin = events->count == 0 ? time : graph->origin;
    PACE_TRY(pace_events_reserve(events, range.end - range.begin, error));
    PACE_TRY(pace_live_make_room(live, error));
    for (int64_t i = range.begin; i < range.end; i++) {
        const uint32_t destination = later->list[i].destination;
        pace_events_append(events, later, i);
        if (!live->is_destination[destination])
            events->destinations[events->destination_count++] = destination;
        live->is_destination[destination] = true;
    }
    PACE_TRY(pace_graph_reserve(graph, events->count - graph->seen, error));
    if (live->transaction.has_backups)
        PACE_TRY(back_up(live, time, last, error));
    if (state->batch_fill == 0)
        PACE_TRY(pace_scorer_take_in(&live->scorer, time, NULL, error));
    state->batch_fill = (state->batch_fill + range.end - range.begin) % live->run.settings.batch;
    return PACE_OK;
}

/* How far the events from `first` on can be scored together. */
static pace_range next_round(const pace_live *live, const pace_events *later, int64_t first,
                             bool takes_in) {
    pace_range range = {first,
                        pace_min(later->count, first + pace_scorer_link_room(&live->scorer))};
    if (takes_in)
        range.end = pace_min(range.end, first + live->run.settings.batch - live->state.batch_fill);
    else if (later->list[first].time == pace_live_now(live))
        while (later->list[range.end - 1].time != later->list[first].time)
            range.end--;
    return range;
}

pace_status pace_live_check_answers(const float *answers, int64_t count, pace_error *error) {
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(answers[i]))
            return PACE_FAIL(error, PACE_ERROR_DIVERGED,
                             "the model's answer is not a number, so its state or its weights are "
                             "damaged; go back to an earlier state, or make one with --fresh");
    return PACE_OK;
}

static pace_status score_round(pace_live *live, const pace_events *later, pace_range range,
                               bool takes_in, float *scores, pace_error *error) {
    for (int64_t i = range.begin; i < range.end; i++) {
        if (takes_in)
            pace_graph_see_until(&live->state.graph, later->list[i].time);
        pace_scorer_ask(&live->scorer, later->list[i]);
    }
    const pace_answers answers =
        pace_scorer_answer(&live->scorer, pace_rows_in(pace_event_features(later), range));
    for (int64_t i = 0; i < range.end - range.begin; i++) {
        float *row = scores + pace_events_row(later, range.begin + i) * pace_live_score_count(live);
        row[0] = pace_probability_of(answers.logits[i]);
        if (live->run.settings.label)
            row[1] = pace_probability_of(answers.label_logits[i]);
        PACE_TRY(pace_live_check_answers(row, pace_live_score_count(live), error));
    }
    return PACE_OK;
}

pace_status pace_live_score(pace_live *live, const pace_events *later, bool takes_in, float *scores,
                            pace_error *error) {
    for (pace_range range = {0}; range.end < later->count;) {
        const pace_progress progress = {"scoring", "events", range.end, later->count, NAN};
        if (later->count > 1)
            PACE_TRY(pace_report_progress(live->monitor, progress, error));
        range = next_round(live, later, range.end, takes_in);
        PACE_TRY(takes_in ? admit(live, later, range, error)
                          : pace_live_view_at(live, later->list[range.begin].time, error));
        PACE_TRY(score_round(live, later, range, takes_in, scores, error));
    }
    return PACE_OK;
}

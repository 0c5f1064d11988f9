/* Scoring events, and taking them into the state. */
#include "base/monitor.h"
#include "data/events/events.h"
#include "inference/tgn/ingest.h"
#include "models/tgn/scores.h"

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
    const pace_lateness *window = &live->window;
    if (window->replayed == window->waiting.count)
        return range;
    /* Late events have a round for each time, since waiting ones may lie between them. */
    int64_t end = first + 1;
    while (end < range.end && later->list[end].time == later->list[first].time)
        end++;
    return (pace_range){first, end};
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

static pace_status score_rounds(pace_live *live, const pace_events *later, bool takes_in,
                                float *scores, pace_error *error) {
    for (pace_range range = {0}; range.end < later->count;) {
        const pace_progress progress = {"scoring", "events", range.end, later->count, NAN};
        if (later->count > 1)
            PACE_TRY(pace_report_progress(live->monitor, progress, error));
        PACE_TRY(pace_live_replay(live, later->list[range.end].time, error));
        range = next_round(live, later, range.end, takes_in);
        PACE_TRY(takes_in ? pace_live_admit(live, later, range, error)
                          : pace_live_view_at(live, later->list[range.begin].time, error));
        PACE_TRY(score_round(live, later, range, takes_in, scores, error));
    }
    return PACE_OK;
}

pace_status pace_live_score(pace_live *live, const pace_events *later, bool takes_in, float *scores,
                            pace_error *error) {
    pace_lateness *window = &live->window;
    if (!takes_in) {
        PACE_TRY(pace_lateness_rewind(live, later->list[0].time, error));
        return pace_live_catch_up(live, score_rounds(live, later, false, scores, error), error);
    }
    window->final_time = pace_max(window->final_time, later->list[later->count - 1].time);
    window->final_count += later->count;
    PACE_TRY(score_rounds(live, later, true, scores, error));
    return pace_live_catch_up(live, PACE_OK, error);
}

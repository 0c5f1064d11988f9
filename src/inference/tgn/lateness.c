#include "inference/tgn/lateness.h"

#include <stdlib.h>

static void free_step(pace_lateness_step step) {
    free(step.rings);
    free(step.memory);
}

/* Whether a late event may yet come before the event `index`, whose time this is. */
static bool is_within(const pace_live *live, int64_t index, int64_t time) {
    const pace_lateness *window = &live->window;
    return window->seconds > 0 &&
           window->final_count - live->state.graph.dropped - index <= PACE_WINDOW_EVENTS &&
           pace_events_elapsed(live->state.events, time, window->final_time) <= window->seconds;
}

pace_status pace_lateness_keep(pace_live *live, pace_graph_mark mark, pace_error *error) {
    pace_lateness *window = &live->window;
    const pace_graph *graph = &live->state.graph;
    if (!is_within(live, graph->events->count - 1, pace_live_now(live)))
        return PACE_OK;
    PACE_TRY(pace_reserve(&window->steps, &window->capacity, window->end + 1, sizeof *window->steps,
                          "the lateness window", error));
    pace_backup_clear(&window->backup);
    PACE_TRY(pace_backup_extend(&window->backup, live, mark, graph->events->node_count, error));
    const pace_lateness_step step = {mark, pace_overlay_snapshot(&window->backup.rings, graph),
                                     pace_overlay_snapshot(&window->backup.memory, graph)};
    if (!step.rings || !step.memory) {
        free_step(step);
        return PACE_OUT_OF_MEMORY(error);
    }
    window->steps[window->end++] = step;
    return PACE_OK;
}

/* A round that was not kept lies outside the window, and so do all before it. */
void pace_lateness_trim(pace_live *live) {
    pace_lateness *window = &live->window;
    const pace_events *events = live->state.events;
    for (; window->first < window->end; window->first++) {
        const pace_lateness_step step = window->steps[window->first];
        if (is_within(live, step.mark.end - 1, events->list[step.mark.end - 1].time))
            break;
        free_step(step);
    }
    if (window->first > window->end / 2) {
        window->end -= window->first;
        memmove(window->steps, window->steps + window->first,
                (size_t)window->end * sizeof *window->steps);
        window->first = 0;
    }
}

void pace_lateness_drop_from(pace_lateness *window, int64_t event) {
    while (window->end > window->first && window->steps[window->end - 1].mark.begin >= event)
        free_step(window->steps[--window->end]);
}

int64_t pace_lateness_earliest(const pace_live *live) {
    const pace_lateness *window = &live->window;
    const pace_events *events = live->state.events;
    const int64_t now = pace_live_now(live);
    if (window->first == window->end)
        return now;
    const int64_t fixed = window->steps[window->first].mark.begin;
    const int64_t least = fixed > 0 ? events->list[fixed - 1].time : INT64_MIN;
    const double ticks = fmin(window->seconds / events->seconds_per_tick * (1 + 1e-12), 0x1p62);
    int64_t earliest = 0;
    return __builtin_sub_overflow(now, (int64_t)ticks, &earliest) ? least
                                                                  : pace_max(earliest, least);
}

pace_status pace_lateness_set_aside(pace_live *live, int64_t first, pace_error *error) {
    pace_lateness *window = &live->window;
    pace_events *events = live->state.events, *waiting = &window->waiting;
    window->replayed = waiting->count = 0;
    waiting->keeps_labels = events->keeps_labels;
    waiting->feature_count = events->feature_count;
    PACE_TRY(pace_events_reserve(waiting, events->count - first, error));
    for (int64_t i = first; i < events->count; i++)
        pace_events_append(waiting, events, i);
    window->final_time = pace_live_now(live);
    window->final_count = pace_live_events(live);
    events->count = live->state.graph.covered = first;
    return PACE_OK;
}

pace_status pace_lateness_check(const pace_lateness *window, pace_error *error) {
    if (window->replayed == window->waiting.count)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_MEMORY,
                     "an earlier failure left the state without its latest events; open it again");
}

pace_status pace_lateness_rewind(pace_live *live, int64_t time, pace_error *error) {
    pace_lateness *window = &live->window;
    const pace_events *events = live->state.events;
    int64_t end = window->end, first = events->count;
    PACE_TRY(pace_lateness_check(window, error));
    while (time < pace_live_now(live) && end > window->first &&
           events->list[first - 1].time >= time)
        first = window->steps[--end].mark.begin;
    PACE_TRY(pace_lateness_set_aside(live, first, error));
    if (end < window->end)
        pace_live_drop_view(live);
    while (window->end > end) {
        const pace_lateness_step step = window->steps[--window->end];
        pace_live_restore(live, step.mark, step.rings, step.memory);
        free_step(step);
    }
    return PACE_OK;
}

void pace_lateness_free(pace_lateness *window) {
    pace_lateness_drop_from(window, 0);
    free(window->steps);
    pace_overlay_free(&window->backup.rings);
    pace_overlay_free(&window->backup.memory);
    pace_store_free(window->waiting.list);
    pace_store_free(window->waiting.features);
    pace_store_free(window->waiting.labels);
}

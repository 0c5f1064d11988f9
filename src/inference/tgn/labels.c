#include "inference/tgn/labels.h"

#include "base/monitor.h"
#include "data/events/schema.h"
#include "inference/tgn/ingest.h"
#include "io/json.h"

#include <stdlib.h>

/* An event that is to get a label. */
typedef struct relabelling {
    int64_t event;
    const pace_late_label *label;
} relabelling;

typedef struct relabellings {
    relabelling *items;
    int64_t count, capacity;
} relabellings;

pace_status pace_live_check_labels(const pace_live *live, pace_error *error) {
    return live->state.events->keeps_labels
               ? PACE_OK
               : PACE_FAIL(error, PACE_ERROR_USAGE,
                           "%s was trained without --label-delay, so labels are no input of it",
                           live->run.folder.text);
}

bool pace_live_awaits_label(const pace_live *live, int64_t time) {
    return time >= pace_live_now(live) ||
           pace_events_elapsed(live->state.events, time, pace_live_now(live)) <=
               pace_label_horizon(&live->state.graph);
}

pace_short_text pace_live_horizon_text(const pace_live *live) {
    pace_short_text out;
    snprintf(out.text, sizeof out.text, "%.4g days",
             pace_label_horizon(&live->state.graph) / 86400);
    return out;
}

static int by_event(const void *left, const void *right) {
    const pace_late_label *one = left, *other = right;
    return one->time != other->time ? (one->time > other->time) - (one->time < other->time)
                                    : pace_compare_uint64(&one->key, &other->key);
}

/* Lists the events of one time that `labels` are for, and marks those labels as matched. */
static pace_status match(relabellings *found, const pace_events *events, pace_late_label *labels,
                         int64_t count, pace_error *error) {
    const int64_t end = pace_events_through(events, labels->time);
    for (int64_t event = pace_events_before(events, labels->time); event < end; event++) {
        const pace_late_label own = {labels->time, pace_event_key(events, events->list[event])};
        pace_late_label *label = bsearch(&own, labels, (size_t)count, sizeof own, by_event);
        if (!label ||
            (label->features && label->features != pace_event_features_hash(events, event)))
            continue;
        PACE_TRY(pace_reserve(&found->items, &found->capacity, found->count + 1,
                              sizeof *found->items, "the labels", error));
        found->items[found->count++] = (relabelling){event, label};
        label->is_matched = true;
    }
    return PACE_OK;
}

static pace_status refuse(const pace_live *live, const char *name, const pace_late_label *label,
                          const char *fault, pace_error *error) {
    char where[PATH_MAX + 64] = "";
    if (name)
        snprintf(where, sizeof where, "%s: row %s: ", name,
                 pace_format_integer(label->row + 1).text);
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%sthe label for %s %s", where,
                     pace_time_format(label->time, live->state.clock).text, fault);
}

/* Orders the labels, and leaves one for each event. */
static pace_status settle(const pace_live *live, pace_late_labels *given, pace_error *error) {
    pace_late_label *labels = given->items;
    int64_t kept = 0;
    qsort(labels, (size_t)given->count, sizeof *labels, by_event);
    for (int64_t i = 0; i < given->count; i++) {
        if (kept == 0 || by_event(&labels[kept - 1], &labels[i]) != 0)
            labels[kept++] = labels[i];
        else if (labels[kept - 1].value != labels[i].value)
            return refuse(live, given->name, &labels[i],
                          "contradicts another row with this source, destination and time", error);
    }
    given->count = kept;
    return PACE_OK;
}

static pace_status find_events(relabellings *found, const pace_live *live, pace_late_labels given,
                               pace_error *error) {
    const pace_events *events = live->state.events;
    PACE_TRY(settle(live, &given, error));
    for (int64_t first = 0, end = 0; first < given.count; first = end) {
        while (end < given.count && given.items[end].time == given.items[first].time)
            end++;
        PACE_TRY(match(found, events, given.items + first, end - first, error));
    }
    for (int64_t i = 0; i < given.count; i++)
        if (!given.items[i].is_matched)
            return refuse(live, given.name, &given.items[i],
                          "matches no event: none of that time has this source and destination",
                          error);
    return PACE_OK;
}

/* The backups of the lateness window would undo a label that is counted now. So it is counted in
 * the graph from before them, unless it fell due since then, and the replay counts it. */
static pace_status relabel(int64_t *changed, pace_live *live, relabellings found,
                           pace_error *error) {
    pace_graph *graph = &live->state.graph;
    pace_events *events = live->state.events;
    bool is_overdue = false;
    for (const relabelling *one = found.items; one < found.items + found.count; one++)
        is_overdue |= one->event < graph->due &&
                      pace_label_change(events->labels[one->event], one->label->value) != 0;
    PACE_TRY(is_overdue ? pace_live_rewind_all(live, error)
                        : pace_lateness_check(&live->window, error));
    pace_live_drop_view(live);
    for (const relabelling *one = found.items; one < found.items + found.count; one++) {
        int8_t *label = one->event < events->count
                            ? &events->labels[one->event]
                            : &live->window.waiting.labels[one->event - events->count];
        pace_graph_relabel(graph, one->event, pace_label_change(*label, one->label->value));
        *changed += *label != one->label->value;
        *label = one->label->value;
    }
    return pace_live_catch_up(live, PACE_OK, error);
}

pace_status pace_live_add_labels(int64_t *changed, pace_live *live, pace_late_labels labels,
                                 pace_error *error) {
    relabellings found = {0};
    *changed = 0;
    if (labels.count == 0)
        return PACE_OK;
    pace_status status = find_events(&found, live, labels, error);
    if (status == PACE_OK)
        status = relabel(changed, live, found, error);
    free(found.items);
    return status;
}

static pace_status add_table(pace_live *live, const pace_events *table, const char *name,
                             pace_error *error) {
    PACE_AUTO_FREE pace_late_label *labels =
        pace_allocate(table->count, sizeof *labels, "the labels", error);
    if (!labels)
        return PACE_ERROR_MEMORY;
    int64_t count = 0, too_old = 0, changed = 0;
    for (int64_t i = 0; i < table->count; i++) {
        const pace_event event = table->list[i];
        if (table->labels[i] == PACE_UNLABELLED)
            continue;
        if (pace_live_awaits_label(live, event.time))
            labels[count++] = (pace_late_label){event.time, pace_event_key(table, event),
                                                .row = pace_events_row(table, i), table->labels[i]};
        else
            too_old++;
    }
    if (count == 0 && too_old > 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: all its labels are for events older than the %s that the state keeps",
                         name, pace_live_horizon_text(live).text);
    PACE_TRY(pace_live_add_labels(&changed, live, (pace_late_labels){labels, count, name}, error));
    pace_note(live->monitor, "labels: %s; events changed: %s", pace_format_integer(count).text,
              pace_format_integer(changed).text);
    if (too_old > 0)
        pace_note(live->monitor,
                  "labels: left out %s for events older than the %s that the state keeps",
                  pace_format_integer(too_old).text, pace_live_horizon_text(live).text);
    return PACE_OK;
}

pace_status pace_live_label(pace_live *live, const pace_live_request *request, pace_error *error) {
    pace_live_request own;
    PACE_TRY(pace_options_copy(&own, sizeof own, request, error));
    if (!live || !own.data)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`live` and `data` must not be NULL");
    PACE_TRY(pace_live_check_labels(live, error));
    PACE_TRY(pace_saver_check_input(&live->saver, own.data, error));
    const pace_events_request reading = {.path = own.data,
                                         .options = own.events,
                                         .monitor = live->monitor,
                                         .folder = live->state.events->folder,
                                         .config = live->run.config,
                                         .is_unix = pace_state_is_unix(&live->state),
                                         .is_unsplit = true,
                                         .skips_features = true};
    PACE_AUTO(pace_events) table = NULL;
    PACE_TRY(pace_events_read(&table, &reading, error));
    if (!table->labels) {
        const json_t *column = pace_json_at(live->run.config, "label.column");
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s lacks the column of the run's label, %s",
                         pace_log_name(own.data),
                         pace_cell_quote(pace_schema_name(live->state.events->schema,
                                                          json_integer_value(column)))
                             .text);
    }
    return add_table(live, table, pace_log_name(own.data), error);
}

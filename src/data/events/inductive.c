#include "data/events/inductive.h"

#include "base/random.h"
#include "data/events/reader.h"

#include <stdlib.h>

enum { DRAW_KEY = 2020, NODES_PER_HIDDEN = 10 };

enum { IN_LOG = 1, ACTIVE_LATER = 2, HIDDEN = 4, TRAINED_DESTINATION = 8 }; /* a node's marks */

static void choose_nodes(const pace_events *events, pace_inductive_split *inductive,
                         uint8_t *marks) {
    for (int64_t i = 0; i < events->count; i++) {
        const uint8_t mark = i < events->train_end ? IN_LOG : IN_LOG | ACTIVE_LATER;
        marks[events->list[i].source] |= mark;
        marks[events->list[i].destination] |= mark;
    }
    int64_t all = 0, left = 0;
    for (int64_t node = 0; node < events->node_count; node++) {
        all += marks[node] & IN_LOG;
        left += (marks[node] & ACTIVE_LATER) != 0;
    }
    int64_t wanted = inductive->node_count = pace_min(all / NODES_PER_HIDDEN, left);
    for (int64_t node = 0; wanted > 0; node++) {
        if (marks[node] & ACTIVE_LATER &&
            pace_random_below(pace_random_at(DRAW_KEY, node), left--) < wanted) {
            marks[node] |= HIDDEN;
            wanted--;
        }
    }
}

static bool is_hidden(pace_event event, const uint8_t *marks) {
    return (marks[event.source] | marks[event.destination]) & HIDDEN;
}

/* Event i becomes what was event from[i]. `from` is used up. */
static pace_status reorder(pace_events *events, int64_t *from, pace_error *error) {
    pace_event *list = NULL;
    PACE_TRY(pace_events_permute(events, from, events->feature_count, error));
    PACE_TRY(
        PACE_STORE_RESERVE(list, events->count, pace_events_room(events, "the events"), error));
    for (int64_t i = 0; i < events->count; i++) {
        list[i] = events->list[from[i]];
        from[i] = events->rows ? events->rows[from[i]] : from[i];
    }
    pace_store_free(events->list);
    events->list = list;
    return PACE_OK;
}

static pace_status hide(pace_events *events, pace_inductive_split *inductive, uint8_t *marks,
                        int64_t **from, pace_error *error) {
    const pace_backing room = pace_events_room(events, "hiding nodes");
    PACE_TRY(PACE_STORE_RESERVE(*from, events->count, room, error));
    PACE_TRY(PACE_STORE_RESERVE(inductive->order, events->train_end, room, error));
    PACE_TRY(PACE_STORE_RESERVE(inductive->destinations, events->destination_count, room, error));
    choose_nodes(events, inductive, marks);
    for (int64_t i = 0; i < events->train_end; i++)
        events->begin += is_hidden(events->list[i], marks);
    if (events->begin == events->train_end)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "--protocol dyglib hides a tenth of the nodes, and that leaves no event "
                         "to train on");
    for (int64_t i = 0, hidden = 0, shown = events->begin; i < events->train_end; i++) {
        const bool hides = is_hidden(events->list[i], marks);
        inductive->order[i] = hides ? hidden++ : shown++;
        (*from)[inductive->order[i]] = i;
        marks[events->list[i].destination] |= hides ? 0 : TRAINED_DESTINATION;
    }
    for (int64_t i = events->train_end; i < events->count; i++)
        (*from)[i] = i;
    for (int64_t node = 0; node < events->node_count; node++)
        if (marks[node] & TRAINED_DESTINATION)
            inductive->destinations[inductive->destination_count++] = (uint32_t)node;
    return reorder(events, *from, error);
}

pace_status pace_events_split_inductive(pace_events *events, pace_inductive_split *inductive,
                                        pace_error *error) {
    uint8_t *marks = pace_allocate(events->node_count, 1, "hiding nodes", error);
    int64_t *rows = NULL;
    const pace_status status =
        marks ? hide(events, inductive, marks, &rows, error) : PACE_ERROR_MEMORY;
    free(marks);
    pace_store_free(events->rows);
    events->rows = rows;
    return status;
}

void pace_inductive_split_free(pace_inductive_split *inductive) {
    pace_store_free(inductive->order);
    pace_store_free(inductive->destinations);
    *inductive = (pace_inductive_split){0};
}

#include "models/tgn/context.h"

#include <math.h>

/* Both put usual values within a few units of 0. */
static float log_seconds(double seconds) {
    return logf(1 + (float)seconds) / 3 - 3;
}

static float log_count(int64_t count) {
    return count == 0 ? 0 : logf(1 + (float)count) / 2;
}

pace_recent_events pace_recent_events_of(const pace_lookup *lookup, const pace_graph *graph,
                                         int64_t root) {
    const pace_root_history *history = &lookup->root_history[root];
    pace_recent_events recent = {
        .id = lookup->root_id[root],
        .degree = lookup->root_degree[root],
        .count = (int)pace_min(lookup->graph.neighbour_count[root], PACE_RECENT_EVENTS),
        .partners = history->partners,
        .sent = history->sent,
        .ages = lookup->graph.elapsed + root * graph->slots,
    };
    if (recent.count > 0) {
        const double idle =
            pace_events_elapsed(graph->events, history->latest_time, lookup->root_time[root]);
        recent.sizes[0] = log_seconds(idle);
        recent.sizes[1] = log_seconds(idle + recent.ages[recent.count - 1]);
        recent.sizes[2] = log_count(recent.degree);
    }
    return recent;
}

/* A bit for each of its events that was with `other`. */
static unsigned events_with(const pace_recent_events *own, uint32_t other) {
    unsigned found = 0;
    for (int i = 0; i < PACE_RECENT_EVENTS; i++)
        found |= own->partners[i] == other ? 1U << i : 0;
    return found & ((1U << own->count) - 1);
}

static float share_of(const pace_recent_events *own, unsigned events) {
    return events ? 2 * (float)__builtin_popcount(events) / (float)own->count : 0;
}

/* Ten values: how active a node is, and what the other is to it. `shared` are its events with a
 * node that the other has met too. */
static float *describe_end(float *values, const pace_recent_events *own, uint32_t other,
                           unsigned shared, int64_t meetings) {
    const unsigned together = meetings > 0 ? events_with(own, other) : 0;
    int later = together ? __builtin_ctz(together) : 0; /* events since their latest meeting */
    while (later > 0 && own->ages[later - 1] == own->ages[later])
        later--;
    *values++ = own->sizes[0];
    *values++ = own->sizes[1];
    *values++ = own->sizes[2];
    *values++ = own->count == 0 ? 0 : own->sent & 1 ? 1 : -1;
    *values++ = together && later == 0 ? 2 : 0;
    *values++ = together ? 2 / (float)(1 + later) : 0;
    *values++ = share_of(own, together);
    *values++ = meetings > 0 ? 2 * (float)meetings / (float)own->degree : 0;
    *values++ = share_of(own, shared);
    *values++ = shared ? 2 / (float)(1 + __builtin_ctz(shared)) : 0;
    return values;
}

static float *describe_context(float *values, const pace_recent_events *source,
                               const pace_recent_events *candidate, const pace_pair *pair,
                               double gap) {
    const int64_t meetings = pace_pair_meetings(pair);
    const int64_t sent = pace_pair_sent(pair, source->id, candidate->id);
    unsigned shared[2] = {0};
    for (int i = 0; i < source->count; i++) {
        const unsigned found = events_with(candidate, source->partners[i]);
        shared[0] |= (unsigned)(found != 0) << i;
        shared[1] |= found;
    }
    const unsigned together = meetings > 0 ? events_with(source, candidate->id) : 0;
    values = describe_end(values, source, candidate->id, shared[0], meetings);
    values = describe_end(values, candidate, source->id, shared[1], meetings);
    *values++ = meetings > 0 ? log_seconds(gap) : 0;
    *values++ = log_count(sent);
    *values++ = log_count(meetings - sent);
    *values++ = !together ? 0 : source->sent & together & -together ? 1 : -1;
    return values;
}

void pace_describe_pair(const pace_lookup *lookup, const pace_graph *graph,
                        const pace_recent_events *source, int64_t candidate) {
    const pace_pair *pair = &lookup->pair[candidate];
    float *values = lookup->facts.data + candidate * lookup->facts.stride;
    if (lookup->facts.columns > PACE_PAIR_COUNTS) {
        const pace_recent_events other =
            pace_recent_events_of(lookup, graph, lookup->candidate_root[candidate]);
        values = describe_context(values, source, &other, pair, lookup->pair_gap[candidate]);
    }
    const int64_t meetings = pace_pair_meetings(pair);
    values[0] = meetings > 0;
    values[1] = meetings > 0 ? logf(1 + (float)meetings) : 0;
}

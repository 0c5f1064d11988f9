#include "models/tgn/context.h"

#include "nn/layer.h"

#include <math.h>

/* A root's latest events, the latest first. */
typedef struct recent_events {
    uint32_t id;
    int64_t degree;
    int count;
    const uint32_t *partners; /* [PACE_RECENT_EVENTS] */
    unsigned sent;            /* a bit for each event whose source it was */
    const double *ages;
    float sizes[3]; /* logs: of the time since the latest and the earliest, and of the degree */
} recent_events;

static float log_count(int64_t count) {
    return count == 0 ? 0 : logf(1 + (float)count) / 2;
}

static recent_events recent_events_of(const pace_lookup *lookup, const pace_graph *graph,
                                      int64_t root) {
    const pace_root_history *history = &lookup->root_history[root];
    recent_events recent = {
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
        recent.sizes[0] = pace_log_seconds(idle);
        recent.sizes[1] = pace_log_seconds(idle + recent.ages[recent.count - 1]);
        recent.sizes[2] = log_count(recent.degree);
    }
    return recent;
}

/* A bit for each of its events that was with `other`. */
static unsigned events_with(const recent_events *own, uint32_t other) {
    unsigned found = 0;
    for (int i = 0; i < PACE_RECENT_EVENTS; i++)
        found |= own->partners[i] == other ? 1U << i : 0;
    return found & ((1U << own->count) - 1);
}

static float share_of(const recent_events *own, unsigned events) {
    return events ? 2 * (float)__builtin_popcount(events) / (float)own->count : 0;
}

static float *describe_node(float *values, const recent_events *own) {
    *values++ = own->sizes[0];
    *values++ = own->sizes[1];
    *values++ = own->sizes[2];
    *values++ = own->count == 0 ? 0 : own->sent & 1 ? 1 : -1;
    return values;
}

void pace_describe_source(float *values, const pace_lookup *lookup, const pace_graph *graph,
                          int64_t source) {
    const int64_t root = lookup->source_root[source];
    const recent_events own = recent_events_of(lookup, graph, root);
    pace_describe_profile(describe_node(values, &own), &lookup->root_profile[root],
                          lookup->root_clock[root]);
}

/* Ten values: how active a node is, and what the other is to it. `shared` are its events with a
 * node that the other has met too. */
static float *describe_end(float *values, const recent_events *own, uint32_t other, unsigned shared,
                           int64_t meetings) {
    const unsigned together = meetings > 0 ? events_with(own, other) : 0;
    int later = together ? __builtin_ctz(together) : 0; /* events since their latest meeting */
    while (later > 0 && own->ages[later - 1] == own->ages[later])
        later--;
    values = describe_node(values, own);
    *values++ = together && later == 0 ? 2 : 0;
    *values++ = together ? 2 / (float)(1 + later) : 0;
    *values++ = share_of(own, together);
    *values++ = meetings > 0 ? 2 * (float)meetings / (float)own->degree : 0;
    *values++ = share_of(own, shared);
    *values++ = shared ? 2 / (float)(1 + __builtin_ctz(shared)) : 0;
    return values;
}

static void describe_context(float *values, const recent_events *source,
                             const recent_events *candidate, const pace_pair *pair, double gap) {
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
    *values++ = meetings > 0 ? pace_log_seconds(gap) : 0;
    *values++ = log_count(sent);
    *values++ = log_count(meetings - sent);
    *values = !together ? 0 : source->sent & together & -together ? 1 : -1;
}

void pace_circle_of(pace_circle *circle, const pace_lookup *lookup, int64_t source) {
    const int64_t root = lookup->source_root[source];
    pace_circle_fill(circle, lookup->root_id[root], &lookup->root_profile[root].partners,
                     lookup->followed + source * PACE_FOLLOWED);
}

static void describe_profiles(const pace_lookup *lookup, int64_t source, pace_range candidates,
                              const pace_circle *circle) {
    const int64_t root = lookup->source_root[source];
    float own[PACE_PROFILE_WIDTH];
    pace_describe_profile(own, &lookup->root_profile[root], lookup->root_clock[root]);
    for (int64_t candidate = candidates.begin; candidate < candidates.end; candidate++) {
        const int64_t other = lookup->candidate_root[candidate];
        float *values = pace_row(lookup->facts, candidate) + PACE_CONTEXT_WIDTH;
        memcpy(values, own, sizeof own);
        values = pace_describe_profile(values + PACE_PROFILE_WIDTH, &lookup->root_profile[other],
                                       lookup->root_clock[root]);
        pace_describe_overlap(values, circle, lookup->root_id[other], &lookup->root_profile[other]);
    }
}

void pace_describe_pairs(const pace_lookup *lookup, const pace_graph *graph, int64_t source,
                         pace_range candidates, const pace_circle *circle) {
    const bool has_context = lookup->facts.columns > PACE_PAIR_COUNTS;
    const recent_events own = has_context
                                  ? recent_events_of(lookup, graph, lookup->source_root[source])
                                  : (recent_events){0};
    for (int64_t candidate = candidates.begin; candidate < candidates.end; candidate++) {
        const pace_pair *pair = &lookup->pair[candidate];
        const int64_t meetings = pace_pair_meetings(pair);
        float *values = pace_row(lookup->facts, candidate);
        if (has_context) {
            const recent_events other =
                recent_events_of(lookup, graph, lookup->candidate_root[candidate]);
            describe_context(values, &own, &other, pair, lookup->pair_gap[candidate]);
        }
        values += lookup->facts.columns - PACE_PAIR_COUNTS;
        values[0] = meetings > 0;
        values[1] = meetings > 0 ? logf(1 + (float)meetings) : 0;
    }
    if (graph->has_profiles)
        describe_profiles(lookup, source, candidates, circle);
}

/* What is known of the graph at a point in its log: each node's memory, latest events, profile,
 * counters and pending message, and each pair's history. Only the memory depends on the weights, so
 * the rest can run a batch ahead of the network, and a checkpoint need not hold it. */
#ifndef PACE_MODELS_TGN_GRAPH_H
#define PACE_MODELS_TGN_GRAPH_H

#include "base/random.h"
#include "data/events/arrivals.h"
#include "data/events/inductive.h"
#include "models/tgn/counters.h"
#include "models/tgn/pairs.h"
#include "models/tgn/profile.h"
#include "models/tgn/settings.h"
#include "ops/matrix.h"

enum { PACE_MAX_TIED = 64 }; /* events of one time that a message stands for */

/* States store this as it is. */
typedef struct pace_node {
    int64_t message;     /* 1 + the latest event that memory has taken in; 0 for none */
    int64_t memory_time; /* of the message before that one, or else the graph's origin */
    int64_t degree;      /* how many events its ring has seen */
    int32_t row;         /* among the states that are being worked out; 0 for none */
    uint16_t latest;     /* where in its ring its latest event is */
    uint16_t tied;       /* how many events the message stands for */
} pace_node;

/* Where the graph is likely to be, which decides how far ahead it is fetched. */
typedef enum pace_reach { PACE_IN_CACHE, PACE_IN_MEMORY, PACE_ON_DISK } pace_reach;

/* All arrays are stores. */
typedef struct pace_graph {
    const pace_events *events;
    int64_t slots;
    bool averages; /* a node's events of one time make one message; else the last stands for all */
    bool anchors; /* ages count from a node's latest event, not from the time that is asked about */
    bool has_profiles;
    int64_t roles;      /* that a node has counters for: 0, 1 in a bipartite graph, or 2 */
    double label_delay; /* as in the settings */
    pace_reach reach;
    int64_t origin; /* the time of the first event ever */

    pace_node *nodes;
    int64_t *rings; /* [node][ring_size] its latest events, and then its profile and counters */
    int64_t ring_size;
    pace_matrix memory; /* a row a node, before its pending message; not padded */
    uint32_t *ties; /* [event][end] back to that node's event before, if it shares the message */
    pace_pairs pairs;
    int64_t *first_meetings; /* training's events that are their pair's first since `begin`; */
    int64_t first_count;     /* they are listed only if there is a store */

    int64_t seen;    /* rings and pairs hold the events before this one */
    int64_t due;     /* counters hold the labels of the events before this one */
    int64_t dropped; /* events that were taken in, and that nothing refers to any more */
    int64_t taken;   /* messages hold the events before this one */
    int64_t covered; /* there is room for the events before this one */
} pace_graph;

/* An empty graph without room. It borrows `events`. */
pace_graph pace_graph_of(const pace_events *events, const pace_tgn_settings *settings);

/* Makes room for the nodes and events that the log has by now, and for `pairs` new pairs. */
pace_status pace_graph_reserve(pace_graph *graph, int64_t pairs, pace_error *error);

/* The same for a whole log at once, which is refused if it would not fit. */
pace_status pace_graph_reserve_all(pace_graph *graph, pace_error *error);
void pace_graph_free(pace_graph *graph);

/* Blanks the nodes from `count` on, so that others can take their places. */
void pace_graph_drop_nodes(pace_graph *graph, int64_t count);

/* In bytes, with its events. */
int64_t pace_graph_size(const pace_graph *graph);

/* Says whether it is about to be read from end to end, which a disk does better when told. */
void pace_graph_sweep(const pace_graph *graph, bool sweeps);

/* Decides `reach` from the graph's size and the memory that is free. */
void pace_graph_choose_reach(pace_graph *graph);

/* Back to before the log's first event. */
void pace_graph_rewind(pace_graph *graph);

/* Lets rings and pairs see the events that are strictly earlier than `time`. */
void pace_graph_see_until(pace_graph *graph, int64_t time);

/* Lets them see all training events afresh, the hidden ones among them. */
void pace_graph_reveal(pace_graph *graph, const pace_inductive_split *inductive);

/* The events from `first` on that are strictly earlier than `time`. */
pace_range pace_graph_events_until(const pace_graph *graph, int64_t first, int64_t time);

/* Those of them that messages do not hold yet. */
static inline pace_range pace_graph_intake(const pace_graph *graph, int64_t time) {
    return pace_graph_events_until(graph, graph->taken, time);
}

/* Makes an event of the intake the message of `node`, which is its source (`end` 0) or its
 * destination, or a copy of that. */
void pace_graph_post(const pace_graph *graph, pace_node *node, int64_t event, int end);
void pace_graph_post_all(pace_graph *graph, pace_range intake);

static inline int64_t *pace_graph_ring(const pace_graph *graph, uint32_t id) {
    return graph->rings + id * graph->ring_size;
}

static inline pace_node_profile *pace_ring_profile(const pace_graph *graph, int64_t *ring) {
    return (pace_node_profile *)(ring + graph->slots);
}

/* Of the node as a source (`end` 0) or as a destination. */
static inline pace_counters *pace_ring_counters(const pace_graph *graph, int64_t *ring, int end) {
    char *first = (char *)(pace_ring_profile(graph, ring) + graph->has_profiles);
    return (pace_counters *)(first + end % graph->roles * pace_counters_size(graph->events));
}

/* An event's source and destination in the graph, or copies of them. */
typedef struct pace_ends {
    pace_node *nodes[2];
    int64_t *rings[2];
} pace_ends;

/* Adds an event to its ends' rings. `seen` events have come before it. */
void pace_rings_add(const pace_graph *graph, pace_ends ends, int64_t event, int64_t seen,
                    bool is_repeat);

/* The events from `first` on whose labels are due once the events before `seen` have been seen.
 * Labels so depend on the graph's events alone, and not on the time that is asked about. */
pace_range pace_graph_labels_due(const pace_graph *graph, int64_t first, int64_t seen);

void pace_rings_add_label(const pace_graph *graph, pace_ends ends, int64_t event);

/* What a new label adds to the count of positive events. */
static inline int8_t pace_label_change(int8_t from, int8_t to) {
    return (int8_t)((to == 1) - (from == 1));
}

/* Corrects the counters by that, if they hold the event's label. Overlays do not learn it. */
void pace_graph_relabel(pace_graph *graph, int64_t index, int change);

/* The slots of a node's ring that hold events. A ring fills from its second slot. */
static inline pace_range pace_ring_in_use(const pace_graph *graph, const pace_node *node) {
    return node->degree < graph->slots ? (pace_range){1, 1 + node->degree}
                                       : (pace_range){0, graph->slots};
}

/* The node's event before `event`, of those that share a message. */
static inline int64_t pace_graph_tied_before(const pace_graph *graph, uint32_t id, int64_t event) {
    return event - graph->ties[2 * event + (graph->events->list[event].source != id)];
}

/* Asks for some bytes of the graph or its log ahead of their use. */
static inline void pace_graph_fetch(const pace_graph *graph, const void *address, int64_t size) {
    if (graph->reach == PACE_ON_DISK) {
        pace_store_fetch(address, size);
    } else {
        __builtin_prefetch(address);
        __builtin_prefetch((const char *)address + size - 1);
    }
}

static inline void pace_graph_fetch_ring(const pace_graph *graph, uint32_t id) {
    enum { LINE = 64 };
    const char *ring = (const char *)pace_graph_ring(graph, id);
    const int64_t size = graph->ring_size * (int64_t)sizeof(int64_t);
    pace_graph_fetch(graph, ring, size);
    for (int64_t at = LINE; at < size && graph->reach == PACE_IN_MEMORY; at += LINE)
        __builtin_prefetch(ring + at);
}

static inline uint32_t pace_partner(pace_event event, uint32_t node) {
    return event.source == node ? event.destination : event.source;
}

/* Where negatives come from: any of the destinations, each as likely as another. */
typedef struct pace_negatives {
    const uint32_t *destinations;
    int64_t count;
    uint64_t key;
    const pace_arrivals *arrivals; /* if it is their list: only those seen before the event */
} pace_negatives;

static inline uint32_t pace_negative(pace_negatives negatives, int64_t event) {
    const int64_t count =
        negatives.arrivals ? pace_arrivals_before(negatives.arrivals, event) : negatives.count;
    return negatives.destinations[pace_random_below(pace_random_at(negatives.key, event), count)];
}

#endif

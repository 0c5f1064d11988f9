/* What the network reads of the graph for some links, as the index lists of its matrix
 * multiplications. */
#ifndef PACE_MODELS_TGN_LOOKUP_H
#define PACE_MODELS_TGN_LOOKUP_H

#include "models/tgn/circle.h"
#include "models/tgn/overlay.h"
#include "ops/cpu/ops.h"

typedef struct pace_lookup_limits {
    int64_t sources; /* of links, each with `fan` candidates */
    int64_t fan;
    int64_t roots;
    int64_t learning_rows; /* of states that get a gradient; 0 if the network only scores */
    int64_t rows;
    int64_t described; /* sources whose circles and counters there is room for */
} pace_lookup_limits;

/* A row for each distinct node: its memory with its message applied. Row 0 stands for all nodes
 * with neither a message nor features, whose state is 0. */
typedef struct pace_states {
    int64_t count;
    int64_t *node;
    int64_t *message; /* an event; 0 if there is none */
    int64_t *tied;    /* how many events it stands for */
    int64_t *partner; /* the message's other node */
    double *gap;      /* seconds from the memory's last update to the message */
} pace_states;

enum { PACE_RECENT_EVENTS = 16 }; /* the most of a node's events that the pair context counts */

/* What the pair context needs of a root's latest events, the latest first. It is kept while they
 * are being read, since reading them again would miss the cache once for each. */
typedef struct pace_root_history {
    uint32_t partners[PACE_RECENT_EVENTS];
    unsigned sent; /* a bit for each event whose source the root was */
    int64_t latest_time;
} pace_root_history;

typedef struct pace_lookup {
    pace_overlay *rings, *messages; /* that the graph is read through; may be NULL */
    pace_states states;

    pace_neighbourhoods graph;
    uint32_t *root_id;
    int64_t *root_degree;
    int64_t *root_time;
    pace_root_history *root_history;

    pace_node_profile *root_profile;
    int64_t *root_clock;

    pace_partners *followed; /* [source][PACE_FOLLOWED] */
    pace_matrix counts;   /* [source] what the label head is told of its first candidate's ends */
    int64_t *source_root; /* [source] */
    int64_t *candidate_root; /* [source · fan] and the rest likewise */
    pace_pair *pair;         /* as it was at the link's time */
    double *pair_gap;        /* seconds since it last met; -1 for never */
    pace_matrix facts;       /* room for what the decoder is told of it */

    /* Only for a log's batches. */
    pace_range events;
    int64_t source_count;    /* one for each event, and then those of historical negatives */
    float historical_weight; /* of each of those, where an event weighs 1 */
    int64_t fan;
    uint32_t *ids;       /* [source][1 + fan] the source, the destination and the negatives */
    int8_t *truths;      /* [candidate] as in pace_link_head */
    float *offsets;      /* [candidate] of its logit in the loss */
    int64_t store_count; /* rows that become their nodes' memory, since a new message has come */
    int64_t *store_node, *store_row;
} pace_lookup;

void pace_lookup_take(pace_lookup *lookup, pace_arena *arena, pace_lookup_limits limits,
                      const pace_tgn_settings *settings, const pace_events *events);

/* The node's row, which it gets now if it has none and needs one. `id` may be PACE_NO_NODE. */
int64_t pace_lookup_row(pace_lookup *lookup, pace_graph *graph, uint32_t id);

/* Lists the latest events of a root, and their ages. */
void pace_lookup_root(pace_lookup *lookup, pace_graph *graph, int64_t root, uint32_t id,
                      int64_t time);

/* Copies the partners of the source's partners. */
void pace_lookup_circle(const pace_lookup *lookup, const pace_graph *graph, int64_t source);

int64_t pace_lookup_counts_width(const pace_tgn_settings *settings, const pace_events *events);

/* Fills in the source's row of `counts`, but for what needs the event's features. */
void pace_lookup_counts(const pace_lookup *lookup, const pace_graph *graph, int64_t source,
                        pace_event link);

void pace_lookup_pair(const pace_lookup *lookup, const pace_graph *graph, int64_t candidate,
                      pace_event link);

/* Asks ahead for all that looking up these nodes, and then their states, will read. */
void pace_lookup_fetch(const pace_graph *graph, const uint32_t *ids, int64_t count);

/* Then for what the circles of the sources will read, which are each `stride` among `ids`. */
void pace_lookup_fetch_circles(const pace_graph *graph, const uint32_t *ids, int64_t count,
                               int64_t stride);

#endif

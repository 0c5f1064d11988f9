/* A trained network that answers queries on a graph, one at a time or many at once, with the same
 * bits either way. The weights stand still, so a node's state is worked out once, and kept until
 * memory next changes. */
#ifndef PACE_MODELS_TGN_SCORER_H
#define PACE_MODELS_TGN_SCORER_H

#include "models/tgn/network.h"

typedef struct pace_scorer {
    pace_graph *graph;
    pace_tgn_network network;
    pace_lookup *lookup; /* root r has a copy of its state in row r + 1; the states follow those */
    int64_t known;       /* the states before this one have been worked out */
    int64_t link_count;  /* that have been asked for */

    int64_t ranked_count; /* how many roots still hold the candidates of the last ranking */
    bool *is_placed_anew; /* a store: [candidate] */

    pace_overlay intake;     /* new memory waits here until the old has been read for all nodes */
    int64_t *waiting_states; /* a store */
} pace_scorer;

/* `scorer` starts zeroed and must not move; free it also after a failure. It borrows `graph`, loads
 * the weights of the run in `folder` if there is one, and ranks up to `candidates` at once, or with
 * 0 a usual number. Only with 0 may the graph gain nodes. */
pace_status pace_scorer_open(pace_scorer *scorer, pace_graph *graph,
                             const pace_tgn_settings *settings, const char *folder,
                             int64_t candidates, pace_error *error);
void pace_scorer_free(pace_scorer *scorer);

/* Drops the states, and so leaves no node with a row. Call it before anything else changes the
 * graph's memory or messages. */
void pace_scorer_forget(pace_scorer *scorer);

/* Takes the events that are earlier than `time` into memory. With `only`, just those that touch a
 * node that it marks. On failure nothing has changed. */
pace_status pace_scorer_take_in(pace_scorer *scorer, int64_t time, const bool *only,
                                pace_error *error);

/* The same in an overlay of memory, which may hold the earliest of those events already. Choose the
 * view after it. */
pace_status pace_scorer_take_into(pace_scorer *scorer, pace_overlay *overlay, int64_t time,
                                  const bool *only, pace_error *error);

/* From now on the graph is read through these overlays, each of which may be NULL. */
void pace_scorer_view(pace_scorer *scorer, pace_overlay *rings, pace_overlay *messages);

/* How many links one answer covers, and how many nodes one embedding or ranking does. */
int64_t pace_scorer_link_room(const pace_scorer *scorer);
int64_t pace_scorer_node_room(const pace_scorer *scorer);

/* All that follows reads the graph as it is at the call, and takes PACE_NO_NODE as a node. What it
 * gives is valid until the next call. */
void pace_scorer_ask(pace_scorer *scorer, pace_event link);

typedef struct pace_answers {
    const float *logits;
    const float *label_logits; /* if features were given to a model with a label */
    const double *gaps;        /* seconds since the pair last met; -1 for never */
} pace_answers;

/* For the links that have been asked for. `features` has a row for each, or none. */
pace_answers pace_scorer_answer(pace_scorer *scorer, pace_matrix features);

typedef struct pace_node_list {
    const uint32_t *nodes;
    int64_t count;
} pace_node_list;

/* For the links from `source` to each candidate. Asking again for the same ones costs less. */
pace_answers pace_scorer_rank(pace_scorer *scorer, uint32_t source, int64_t time,
                              pace_node_list candidates);
pace_matrix pace_scorer_embed(pace_scorer *scorer, pace_node_list list, int64_t time);

#endif

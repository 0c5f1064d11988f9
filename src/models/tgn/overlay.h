/* Copies of the parts of a graph that some events change. Read in place of the originals, they show
 * the graph with those events in it while it stays as it is. Made before the graph itself changes,
 * they can put it back. Either costs what the events touch, whatever the graph's size. */
#ifndef PACE_MODELS_TGN_OVERLAY_H
#define PACE_MODELS_TGN_OVERLAY_H

#include "models/tgn/graph.h"

typedef struct pace_node_copy {
    pace_node node;
    uint32_t id;
    bool is_swapped; /* its row and the graph's have changed places */
} pace_node_copy;

/* A zeroed overlay is empty, and holds rings and pairs. The arrays are stores. */
typedef struct pace_overlay {
    bool holds_memory; /* and messages, instead */
    pace_range events; /* that the copies have been given */
    int64_t due;       /* and the labels before this event; 0 if only the graph's */
    int64_t count;
    uint32_t *places; /* [node] 1 + the place of its copy; 0 if it has none */
    pace_node_copy *copies;
    char *rows; /* [copy] its ring, or its memory */
    pace_pairs pairs;
} pace_overlay;

/* Makes room to copy the nodes of so many events, and to look up any node of the graph. */
pace_status pace_overlay_reserve(pace_overlay *overlay, const pace_graph *graph, int64_t events,
                                 pace_error *error);

/* The node's copy, which is made now if there is none. */
pace_node *pace_overlay_copy(pace_overlay *overlay, const pace_graph *graph, uint32_t id);

/* Copies what `events` are about to change, but for the nodes from `node_count` on. */
pace_status pace_overlay_back_up(pace_overlay *overlay, const pace_graph *graph, pace_range events,
                                 int64_t node_count, pace_error *error);

/* The events earlier than `time` that neither the graph nor the overlay has yet. If the graph has
 * moved on, the overlay starts anew. */
pace_range pace_overlay_lacking(pace_overlay *overlay, const pace_graph *graph, int64_t time);

/* As pace_graph_see_until, in the overlay. */
pace_status pace_overlay_see_until(pace_overlay *overlay, const pace_graph *graph, int64_t time,
                                   pace_error *error);

/* Has the node's memory in the graph and in the overlay change places, or change back. */
void pace_overlay_swap(pace_overlay *overlay, pace_graph *graph, uint32_t id, bool is_swapped);

/* Writes the copies into the graph. Their pairs must be a backup. */
void pace_overlay_apply(const pace_overlay *overlay, pace_graph *graph);

/* A copy that serves only pace_overlay_apply, in one block to free; NULL when memory runs out. */
pace_overlay *pace_overlay_snapshot(const pace_overlay *overlay, const pace_graph *graph);
void pace_overlay_clear(pace_overlay *overlay);
void pace_overlay_free(pace_overlay *overlay);

/* The rest read the graph through an overlay, which may be NULL. */
static inline const pace_node *pace_overlay_node(const pace_overlay *overlay,
                                                 const pace_graph *graph, uint32_t id) {
    return overlay && overlay->places[id] ? &overlay->copies[overlay->places[id] - 1].node
                                          : &graph->nodes[id];
}

static inline int64_t *pace_overlay_ring(const pace_overlay *overlay, const pace_graph *graph,
                                         uint32_t id) {
    return overlay && overlay->places[id]
               ? (int64_t *)overlay->rows + (overlay->places[id] - 1) * graph->ring_size
               : pace_graph_ring(graph, id);
}

/* How many events the rings have ever seen. */
static inline int64_t pace_overlay_clock(const pace_overlay *overlay, const pace_graph *graph) {
    return graph->dropped + pace_max(graph->seen, overlay ? overlay->events.end : 0);
}

static inline const pace_pair *pace_overlay_pair(const pace_overlay *overlay,
                                                 const pace_graph *graph, pace_event link) {
    const pace_pair *copy = overlay && overlay->pairs.count > 0
                                ? pace_pairs_find(&overlay->pairs, link.source, link.destination)
                                : NULL;
    return copy && copy->key ? copy : pace_pairs_find(&graph->pairs, link.source, link.destination);
}

#endif

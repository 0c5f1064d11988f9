/* The candidate and exclusion lists of a request for recommendations. */
#ifndef PACE_INFERENCE_TGN_LISTS_H
#define PACE_INFERENCE_TGN_LISTS_H

#include "inference/tgn/table.h"

/* Ordered by source and then destination, without repeats. A zeroed list was not given. */
typedef struct pace_link_list {
    bool is_given;
    bool is_per_source; /* else all its sources are 0 */
    uint32_t *sources, *destinations;
    int64_t count;
} pace_link_list;

/* An id that the state lacks is a stranger. Strangers are numbered on from the state's nodes. */
typedef struct pace_lists {
    pace_events *events;
    pace_ids strangers;
    pace_link_list candidates, excluded;
} pace_lists;

/* `lists` starts zeroed; free it also after a failure. */
pace_status pace_lists_read(pace_lists *lists, pace_live *live, const pace_live_request *request,
                            pace_error *error);
void pace_lists_free(pace_lists *lists);

/* The node or stranger of an id, and back. */
pace_status pace_lists_node(pace_lists *lists, pace_id id, uint32_t *node, pace_error *error);
pace_cell pace_lists_id(const pace_lists *lists, uint32_t node);

/* The source's destinations, in rising order, so that strangers come last. */
pace_node_list pace_link_list_of(const pace_link_list *list, uint32_t source);

/* How many of some rising nodes are below `node`. */
int64_t pace_nodes_below(pace_node_list rising, uint32_t node);

static inline bool pace_nodes_have(pace_node_list rising, uint32_t node) {
    const int64_t place = pace_nodes_below(rising, node);
    return place < rising.count && rising.nodes[place] == node;
}

#endif

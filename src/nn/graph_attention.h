/* The embedding of a root: attention over its latest events, plus a linear map of its own state.
 *
 *   e = Edge [features | time code]     key = Key neighbour + e     value = Value neighbour + e
 *
 * The query is taken back through the key and edge maps once for each node, and the value and edge
 * maps are applied after the weighted sum once for each root. No product is made for an edge. */
#ifndef PACE_NN_GRAPH_ATTENTION_H
#define PACE_NN_GRAPH_ATTENTION_H

#include "nn/layer.h"

typedef struct pace_graph_attention_shape {
    int64_t node_width;
    int64_t width; /* of the embedding; a multiple of `heads` */
    int64_t heads;
    int64_t slots;
    pace_matrix features;
    pace_time_code code;
    int64_t most_nodes;
    int64_t most_roots;
} pace_graph_attention_shape;

typedef struct pace_graph_attention {
    pace_attention core;      /* `core.nodes` is the input, `core.node_gradients` its gradient */
    pace_matrix own_weights;  /* [node | 1] to [query | skip] */
    pace_matrix edge_weights; /* a row an output: [Key | Edge | Value], each part padded */
    pace_matrix own, own_gradients;              /* [query | skip], a row a node that has roots */
    pace_matrix embeddings, embedding_gradients; /* a row a root */
    int64_t root_node_count, root_count;         /* of this step; set before the update */
} pace_graph_attention;

void pace_graph_attention_build(pace_graph_attention *layer, const pace_builder *builder,
                                const pace_graph_attention_shape *shape);

/* Each thread needs its own. */
pace_matrix pace_graph_attention_scratch(const pace_graph_attention *layer, pace_arena *arena);

/* The two halves of the forward pass. Probes depend on the nodes alone, so they can be kept while
 * the roots' times move on. */
void pace_graph_attention_probe(const pace_graph_attention *layer, const pace_ops *ops,
                                pace_range nodes);
void pace_graph_attention_attend(const pace_graph_attention *layer, const pace_ops *ops,
                                 const pace_neighbourhoods *graph, pace_range nodes,
                                 pace_dropout dropout, pace_matrix scratch);

/* All work on the roots of `nodes`. This gives those nodes their gradient as roots; once it
 * has covered all of them, `attend_collect` adds what every node gets as a neighbour. */
void pace_graph_attention_backward(const pace_graph_attention *layer, const pace_ops *ops,
                                   const pace_neighbourhoods *graph, pace_range nodes,
                                   pace_matrix scratch);

#endif

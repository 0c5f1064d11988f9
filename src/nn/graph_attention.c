#include "nn/graph_attention.h"

#include <math.h>

/* The columns of one head, in matrices that hold all heads side by side. */
static pace_matrix head_of(const pace_graph_attention *layer, pace_matrix matrix, int64_t head) {
    const int64_t width = matrix.columns / layer->core.heads;
    return pace_columns(matrix, head * width, width);
}

static pace_matrix queries_of(pace_matrix own) {
    return pace_columns(own, 0, own.columns / 2);
}

static pace_matrix skips_of(pace_matrix own) {
    return pace_columns(own, own.columns / 2, own.columns / 2);
}

static pace_matrix weights_of(const pace_graph_attention *layer, int64_t head) {
    const int64_t height = layer->edge_weights.rows / layer->core.heads;
    return pace_rows(layer->edge_weights, head * height, height);
}

static int64_t value_column(const pace_graph_attention *layer) {
    return pace_padded(layer->core.nodes.columns);
}

/* [Key | Edge] and [Edge | Value]: the two overlap, so each is one matrix multiplication. */
static pace_matrix key_map(const pace_graph_attention *layer, int64_t head) {
    return pace_columns(weights_of(layer, head), 0,
                        layer->edge_weights.columns - value_column(layer));
}

static pace_matrix value_map(const pace_graph_attention *layer, int64_t head) {
    return pace_columns(weights_of(layer, head), value_column(layer),
                        layer->edge_weights.columns - value_column(layer));
}

static void name_tensors(const pace_graph_attention *layer, pace_parameters *parameters) {
    const pace_matrix all = layer->edge_weights, queries = queries_of(layer->own_weights),
                      skips = skips_of(layer->own_weights);
    const int64_t node = layer->core.nodes.columns - 1;
    const int64_t edge = layer->core.features.columns + layer->core.code.width;
    const int64_t value = all.columns - value_column(layer);
    const pace_tensor tensors[] = {
        {"key.weight", all.rows, node, node, {{pace_columns(all, 0, node), .by_output = true}}},
        {"edge.weight",
         all.rows,
         edge,
         edge,
         {{pace_columns(all, value_column(layer), edge), .by_output = true}}},
        {"value.weight",
         all.rows,
         node,
         node,
         {{pace_columns(all, value, node), .by_output = true}}},
        {"value.bias",
         all.rows,
         0,
         node,
         {{pace_columns(all, value + node, 1), .by_output = true}}},
        {"query.weight", all.rows, node, node, {{pace_rows(queries, 0, node)}}},
        {"query.bias", all.rows, 0, node, {{pace_rows(queries, node, 1)}}},
        {"skip.weight", all.rows, node, node, {{pace_rows(skips, 0, node)}}},
        {"skip.bias", all.rows, 0, node, {{pace_rows(skips, node, 1)}}},
    };
    for (size_t i = 0; i < PACE_COUNT(tensors); i++)
        pace_parameters_name(parameters, tensors[i]);
}

static void add_gradients(const pace_graph_attention *layer, pace_adam *adam) {
    const pace_attention *core = &layer->core;
    for (int64_t head = 0; head < core->heads; head++) {
        const pace_gradient as_key = {head_of(layer, queries_of(layer->own), head),
                                      head_of(layer, core->probe_gradients, head),
                                      &layer->root_node_count, 0};
        const pace_gradient as_value = {head_of(layer, layer->embedding_gradients, head),
                                        head_of(layer, core->mixes, head), &layer->root_count,
                                        value_column(layer)};
        pace_adam_add(adam, (pace_strip){.weights = weights_of(layer, head),
                                         .gradients = {as_key, as_value}});
    }
    pace_adam_add(adam, (pace_strip){.weights = layer->own_weights,
                                     .gradients = {{core->nodes, layer->own_gradients,
                                                    &layer->root_node_count}}});
}

void pace_graph_attention_build(pace_graph_attention *layer, const pace_builder *builder,
                                const pace_graph_attention_shape *shape) {
    pace_arena *arena = builder->arena;
    const int64_t node = pace_padded(shape->node_width + 1);
    const int64_t edge = pace_padded(shape->features.columns + shape->code.width);
    const int64_t roots = shape->most_roots, root_nodes = pace_min(roots + 1, shape->most_nodes);
    const int64_t head_width = shape->width / shape->heads;

    pace_attention *core = &layer->core;
    *core = (pace_attention){.heads = shape->heads,
                             .slots = shape->slots,
                             .scale = 1 / sqrtf((float)head_width),
                             .code = shape->code,
                             .features = shape->features};
    core->nodes = pace_matrix_take(arena, shape->most_nodes, shape->node_width + 1);
    core->node_gradients = pace_matrix_take(arena, shape->most_nodes, shape->node_width);
    core->probes = pace_matrix_take(arena, root_nodes, shape->heads * (node + edge));
    core->probe_gradients = pace_matrix_take(arena, root_nodes, core->probes.columns);
    core->mixes = pace_matrix_take(arena, roots, core->probes.columns);
    core->mix_gradients = pace_matrix_take(arena, roots, core->probes.columns);
    core->weights = pace_matrix_take(arena, roots * shape->heads, shape->slots);
    core->kept_weights = pace_matrix_take(arena, roots * shape->heads, shape->slots);
    core->score_gradients = pace_matrix_take(arena, roots * shape->heads, shape->slots);
    pace_builder_fill(builder, pace_columns(core->nodes, shape->node_width, 1), 1);

    layer->own = pace_matrix_take(arena, root_nodes, 2 * shape->width);
    layer->own_gradients = pace_matrix_take(arena, root_nodes, 2 * shape->width);
    layer->embeddings = pace_matrix_take(arena, roots, shape->width);
    layer->embedding_gradients = pace_matrix_take(arena, roots, shape->width);
    layer->own_weights =
        pace_parameters_take(builder->parameters, shape->node_width + 1, 2 * shape->width);
    layer->edge_weights = pace_parameters_take(builder->parameters, shape->width, 2 * node + edge);
    name_tensors(layer, builder->parameters);
    add_gradients(layer, builder->adam);
}

pace_matrix pace_graph_attention_scratch(const pace_graph_attention *layer, pace_arena *arena) {
    return pace_matrix_take(arena, layer->core.slots, layer->core.code.width);
}

static pace_attention with_scratch(const pace_graph_attention *layer, pace_matrix scratch) {
    pace_attention core = layer->core;
    core.codes = scratch;
    return core;
}

static pace_range roots_of(const pace_neighbourhoods *graph, pace_range nodes) {
    return (pace_range){graph->first_root[nodes.begin], graph->first_root[nodes.end]};
}

void pace_graph_attention_probe(const pace_graph_attention *layer, const pace_ops *ops,
                                pace_range nodes) {
    const pace_attention *core = &layer->core;
    const pace_matrix own = pace_rows_in(layer->own, nodes);
    ops->multiply(own, pace_rows_in(core->nodes, nodes), layer->own_weights, 0);
    for (int64_t head = 0; head < core->heads; head++)
        ops->multiply(head_of(layer, pace_rows_in(core->probes, nodes), head),
                      head_of(layer, queries_of(own), head), key_map(layer, head), 0);
}

void pace_graph_attention_attend(const pace_graph_attention *layer, const pace_ops *ops,
                                 const pace_neighbourhoods *graph, pace_range nodes,
                                 pace_dropout dropout, pace_matrix scratch) {
    const pace_attention *core = &layer->core;
    const pace_range roots = roots_of(graph, nodes);
    const pace_matrix embeddings = pace_rows_in(layer->embeddings, roots);
    const pace_attention own_core = with_scratch(layer, scratch);
    ops->attend_forward(&own_core, graph, nodes, dropout);
    ops->copy_rows(&(pace_row_copy){.to = embeddings,
                                    .from = skips_of(layer->own),
                                    .from_rows = graph->root_node + roots.begin,
                                    .count = embeddings.rows});
    for (int64_t head = 0; head < core->heads; head++)
        ops->multiply(head_of(layer, embeddings, head),
                      head_of(layer, pace_rows_in(core->mixes, roots), head),
                      value_map(layer, head), PACE_TRANSPOSE_B | PACE_ADD);
}

void pace_graph_attention_backward(const pace_graph_attention *layer, const pace_ops *ops,
                                   const pace_neighbourhoods *graph, pace_range nodes,
                                   pace_matrix scratch) {
    const pace_attention *core = &layer->core;
    const pace_range roots = roots_of(graph, nodes);
    const pace_matrix to_own = pace_rows_in(layer->own_gradients, nodes);
    const pace_matrix to_embeddings = pace_rows_in(layer->embedding_gradients, roots);

    for (int64_t head = 0; head < core->heads; head++)
        ops->multiply(head_of(layer, pace_rows_in(core->mix_gradients, roots), head),
                      head_of(layer, to_embeddings, head), value_map(layer, head), 0);
    ops->fill(skips_of(to_own), 0);
    ops->copy_rows(&(pace_row_copy){.to = skips_of(layer->own_gradients),
                                    .to_rows = graph->root_node + roots.begin,
                                    .from = to_embeddings,
                                    .count = to_embeddings.rows,
                                    .add = true});
    const pace_attention own_core = with_scratch(layer, scratch);
    ops->attend_backward(&own_core, graph, nodes);
    for (int64_t head = 0; head < core->heads; head++)
        ops->multiply(head_of(layer, queries_of(to_own), head),
                      head_of(layer, pace_rows_in(core->probe_gradients, nodes), head),
                      key_map(layer, head), PACE_TRANSPOSE_B);
    ops->multiply(pace_rows_in(core->node_gradients, nodes), to_own,
                  pace_rows(layer->own_weights, 0, core->node_gradients.columns), PACE_TRANSPOSE_B);
}

/* Attention over a root's latest events. The neighbours' rows are laid out in scratch space, which
 * stays in the first-level cache; the backward pass lays them out again rather than store them. */
#include "base/random.h"
#include "ops/kernels/functions.h"
#include "ops/kernels/kernels.h"

/* One root's neighbours, as keys [node | edge] and as values [edge | node]. */
typedef struct neighbour_rows {
    pace_matrix keys;
    pace_matrix values;
} neighbour_rows;

static neighbour_rows lay_out(const pace_attention *attention, const pace_neighbourhoods *graph,
                              int64_t root, pace_matrix scratch) {
    const int64_t node_width = pace_padded(attention->nodes.columns);
    const int64_t features = attention->features.columns;
    const int64_t width = node_width + pace_padded(features + attention->code.width);
    const pace_neighbour *neighbours = graph->neighbours + root * attention->slots;
    const int64_t count = graph->neighbour_count[root];
    const int64_t coming = root + 1 < graph->root_count ? graph->neighbour_count[root + 1] : 0;

    for (int64_t slot = 0; slot < pace_max(count, coming); slot++) {
        if (slot < coming) {
            const pace_neighbour *next = &neighbours[attention->slots + slot];
            prefetch_floats(row_of(attention->nodes, next->node), node_width);
            if (features > 0)
                prefetch_floats(row_of(attention->features, next->event), features);
        }
        if (slot >= count)
            continue;
        float *row = row_of(scratch, slot);
        const float *node = row_of(attention->nodes, neighbours[slot].node);
        for (int64_t i = 0; i < node_width; i += LANES) {
            const vector value = load(node + i);
            store(row + i, value);
            store(row + width + i, value);
        }
        if (features > 0)
            copy_floats(row + node_width, row_of(attention->features, neighbours[slot].event),
                        features);
        encode_time(row + node_width + features, neighbours[slot].elapsed,
                    attention->code.frequencies, attention->code.width);
    }
    scratch = pace_rows(scratch, 0, count);
    return (neighbour_rows){.keys = pace_columns(scratch, 0, width),
                            .values = pace_columns(scratch, node_width, width)};
}

/* One row of probes or mixes as a matrix with a row for each head. */
static pace_matrix by_head(const pace_attention *attention, pace_matrix matrix, int64_t row) {
    const int64_t width = matrix.columns / attention->heads;
    return (pace_matrix){
        .data = row_of(matrix, row), .rows = attention->heads, .columns = width, .stride = width};
}

static pace_matrix by_slot(const pace_attention *attention, pace_matrix matrix, int64_t root,
                           int64_t count) {
    return pace_columns(pace_rows(matrix, root * attention->heads, attention->heads), 0, count);
}

static void softmax(float *scores, int64_t count, float scale) {
    float most = -INFINITY, total = 0;
    for (int64_t i = 0; i < count; i++)
        most = scores[i] > most ? scores[i] : most;
    for (int64_t i = 0; i < count; i += LANES)
        store(scores + i, exponential((load(scores + i) - most) * scale));
    for (int64_t i = 0; i < count; i++)
        total += scores[i];
    for (int64_t i = 0; i < count; i += LANES)
        store_first(scores + i, load(scores + i) / total, count - i);
}

static void drop(float *kept, const float *weights, int64_t count, pace_dropout dropout,
                 int64_t first_draw) {
    const float factors[2] = {1 / (1 - dropout.rate), 0};
    for (int64_t slot = 0; slot < count; slot++) {
        const bool dropped =
            dropout.rate > 0 &&
            pace_random_unit(pace_random_at(dropout.key, first_draw + slot)) < dropout.rate;
        kept[slot] = weights[slot] * factors[dropped];
    }
}

void KERNEL(attend_forward)(const pace_attention *attention, const pace_neighbourhoods *graph,
                            pace_range nodes, pace_dropout dropout, pace_matrix scratch) {
    for (int64_t root = graph->first_root[nodes.begin]; root < graph->first_root[nodes.end];
         root++) {
        const neighbour_rows rows = lay_out(attention, graph, root, scratch);
        const int64_t count = rows.keys.rows;
        const pace_matrix probes = by_head(attention, attention->probes, graph->root_node[root]);
        const pace_matrix weights = by_slot(attention, attention->weights, root, count);
        const pace_matrix kept = by_slot(attention, attention->kept_weights, root, count);
        KERNEL(multiply)(weights, probes, rows.keys, PACE_TRANSPOSE_B);
        for (int64_t head = 0; head < attention->heads; head++) {
            softmax(row_of(weights, head), count, attention->scale);
            drop(row_of(kept, head), row_of(weights, head), count, dropout,
                 (graph->root_label[root] * attention->heads + head) * attention->slots);
        }
        KERNEL(multiply)(by_head(attention, attention->mixes, root), kept, rows.values, 0);
    }
}

/* From the gradient of the kept weights, in place, to that of the unscaled scores. */
static void softmax_backward(float *gradients, const float *weights, const float *kept,
                             int64_t count, float scale) {
    float mean = 0;
    for (int64_t i = 0; i < count; i++)
        mean += gradients[i] * kept[i];
    for (int64_t i = 0; i < count; i += LANES)
        store_first(gradients + i,
                    (load(gradients + i) * load(kept + i) - load(weights + i) * mean) * scale,
                    count - i);
}

void KERNEL(attend_backward)(const pace_attention *attention, const pace_neighbourhoods *graph,
                             pace_range nodes, pace_matrix scratch) {
    for (int64_t node = nodes.begin; node < nodes.end; node++) {
        const pace_matrix to_probes = by_head(attention, attention->probe_gradients, node);
        const int64_t first = graph->first_root[node], end = graph->first_root[node + 1];
        if (first == end)
            KERNEL(fill)(to_probes, 0);
        for (int64_t root = first; root < end; root++) {
            const neighbour_rows rows = lay_out(attention, graph, root, scratch);
            const int64_t count = rows.keys.rows;
            const pace_matrix weights = by_slot(attention, attention->weights, root, count);
            const pace_matrix kept = by_slot(attention, attention->kept_weights, root, count);
            const pace_matrix to_scores =
                by_slot(attention, attention->score_gradients, root, count);
            const pace_matrix to_mixes = by_head(attention, attention->mix_gradients, root);
            KERNEL(multiply)(to_scores, to_mixes, rows.values, PACE_TRANSPOSE_B);
            for (int64_t head = 0; head < attention->heads; head++)
                softmax_backward(row_of(to_scores, head), row_of(weights, head), row_of(kept, head),
                                 count, attention->scale);
            KERNEL(multiply)(to_probes, to_scores, rows.keys, root > first ? PACE_ADD : 0);
        }
        /* A bias on the keys cancels in the softmax: its gradient is nothing but rounding. */
        for (int64_t head = 0; head < attention->heads; head++)
            row_of(to_probes, head)[attention->nodes.columns - 1] = 0;
    }
}

void KERNEL(attend_collect)(const pace_attention *attention, const pace_neighbourhoods *graph,
                            pace_range nodes) {
    const int64_t heads = attention->heads;
    const int64_t width = attention->probes.columns / heads;
    const int64_t node_width = pace_padded(attention->nodes.columns);
    const int64_t columns = attention->node_gradients.columns;
    for (int64_t node = nodes.begin; node < nodes.end; node++) {
        float *gradient = row_of(attention->node_gradients, node);
        if (node >= graph->root_node_count)
            KERNEL(fill)(pace_rows(attention->node_gradients, node, 1), 0);
        for (int64_t use = graph->first_use[node]; use < graph->first_use[node + 1]; use++) {
            const int64_t root = graph->uses[use].root, slot = graph->uses[use].slot;
            const float *probe = row_of(attention->probes, graph->root_node[root]);
            const float *to_mix = row_of(attention->mix_gradients, root) + width - node_width;
            for (int64_t head = 0; head < heads; head++, probe += width, to_mix += width) {
                const int64_t row = root * heads + head;
                const vector as_key = splat(row_of(attention->score_gradients, row)[slot]);
                const vector as_value = splat(row_of(attention->kept_weights, row)[slot]);
                for (int64_t i = 0; i < columns; i += LANES)
                    store(gradient + i, multiply_add(as_key, load(probe + i),
                                                     multiply_add(as_value, load(to_mix + i),
                                                                  load(gradient + i))));
            }
        }
    }
}

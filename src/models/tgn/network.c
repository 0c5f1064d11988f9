#include "models/tgn/network.h"

#include "models/weights.h"

#include <math.h>

/* Tall strips reread a large batch's gradients less often; short ones share out better. */
static int64_t strip_height(const pace_tgn_settings *settings) {
    if (settings->threads > 6)
        return 24;
    return settings->threads <= 2 && settings->batch >= 100 ? 102 : 54;
}

/* Angular frequencies fall geometrically from 1 to 1e-9 a second: from seconds to centuries. */
static pace_time_code take_time_code(pace_arena *arena, int64_t width) {
    double *frequencies = pace_arena_take(arena, pace_padded(width), sizeof *frequencies);
    for (int64_t i = 0; frequencies && i < width; i++)
        frequencies[i] = pow(10, -9.0 * (double)i / (double)pace_max(1, width - 1)) / (2 * M_PI);
    return (pace_time_code){.frequencies = frequencies, .width = width};
}

static void build_layers(pace_tgn_network *network, pace_plan_limits limits) {
    const pace_tgn_settings *settings = &network->settings;
    const pace_events *events = network->stream.events;
    const pace_builder builder = {&network->ops, &network->arena, &network->parameters,
                                  &network->adam};
    const int64_t message_width =
        2 * settings->memory_width + events->feature_count + settings->time_width;
    const pace_graph_attention_shape shape = {
        .node_width = settings->memory_width,
        .width = settings->embedding_width,
        .heads = settings->heads,
        .slots = settings->neighbours,
        .features = {events->features, events->count, events->feature_count, events->feature_count},
        .code = take_time_code(&network->arena, settings->time_width),
        .most_nodes = limits.rows,
        .most_roots = 3 * limits.events,
    };
    pace_gru_build(&network->cell, &builder, settings->memory_width, message_width,
                   limits.read_rows);
    pace_graph_attention_build(&network->attention, &builder, &shape);
    pace_link_decoder_build(&network->decoder, &builder, settings->embedding_width,
                            settings->pair_history ? 2 + settings->time_width : 0, limits.events);
}

static void take_scratch(pace_tgn_network *network) {
    pace_arena *arena = &network->arena;
    network->scratch = pace_arena_take(arena, network->settings.threads, sizeof *network->scratch);
    for (int thread = 0; thread < network->settings.threads; thread++) {
        pace_tgn_scratch scratch;
        scratch.cell = pace_gru_rows_take(&network->cell, arena, PACE_CELL_TILE);
        scratch.attention = pace_graph_attention_scratch(&network->attention, arena);
        scratch.gradient =
            pace_matrix_take(arena, network->adam.strip_height, network->adam.widest);
        if (network->scratch)
            network->scratch[thread] = scratch;
    }
}

/* Runs twice: to measure the arena and the parameters, and to divide them up. */
static void build(pace_tgn_network *network, pace_plan_limits limits) {
    pace_arena *arena = &network->arena;
    pace_stream *stream = &network->stream;
    const pace_events *events = stream->events;
    const int64_t width = network->settings.memory_width;

    const int64_t strips = network->adam.strip_count; /* as the first run counted them */
    network->adam = (pace_adam){.parameters = &network->parameters,
                                .strip_height = strip_height(&network->settings),
                                .strips = pace_arena_take(arena, strips, sizeof(pace_strip))};
    build_layers(network, limits);
    if (!arena->base)
        pace_arena_take(arena, network->adam.strip_count, sizeof(pace_strip));
    take_scratch(network);
    pace_plan_take(&network->plans[0], arena, limits, stream->slots);
    pace_plan_take(&network->plans[1], arena, limits, stream->slots);

    /* Memory is the one matrix that grows with the graph, so its rows are not padded. */
    network->memory = (pace_matrix){
        .data = pace_arena_take(arena, events->node_count * width, sizeof(float)),
        .rows = events->node_count,
        .columns = width,
        .stride = width,
    };
    stream->nodes = pace_arena_take(arena, events->node_count, sizeof *stream->nodes);
    stream->rings = pace_arena_take(arena, events->node_count * stream->slots, sizeof(int64_t));

    const int64_t scored =
        pace_max(events->val_end - events->train_end, events->count - events->val_end);
    network->positives = pace_arena_take(arena, scored, sizeof(double));
    network->negatives = pace_arena_take(arena, scored, sizeof(double));
    network->tensor_buffer =
        pace_arena_take(arena, pace_weights_buffer_size(&network->parameters), sizeof(float));
}

pace_status pace_tgn_network_open(pace_tgn_network *network, const pace_events *events,
                                  const pace_tgn_settings *settings, pace_error *error) {
    network->settings = *settings;
    network->ops = pace_ops_for(settings->isa, settings->bf16);
    network->stream = (pace_stream){.events = events,
                                    .batch = settings->batch,
                                    .slots = settings->neighbours,
                                    .pairs = settings->pair_history ? &network->pairs : NULL};
    PACE_TRY(pace_pairs_open(&network->pairs, events, error)); /* the baselines need it always */

    const pace_plan_limits limits = pace_plan_limits_of(&network->stream);
    build(network, limits);
    network->parameters.last_part = PACE_SQUARES;
    PACE_TRY(pace_parameters_commit(&network->parameters, error));
    /* Touching the weights now makes the next check of free memory count them. */
    pace_parameters_clear(&network->parameters);
    PACE_TRY(pace_arena_commit(
        &network->arena, "the nodes' memory and one batch (try smaller widths or --batch)", error));
    build(network, limits);
    pace_parameters_randomise(&network->parameters, pace_tgn_key(settings, PACE_DRAW_WEIGHTS, 0));
    return PACE_OK;
}

void pace_tgn_network_free(pace_tgn_network *network) {
    pace_pairs_free(&network->pairs);
    pace_parameters_free(&network->parameters);
    pace_arena_free(&network->arena);
}

void pace_tgn_network_rewind(pace_tgn_network *network) {
    pace_stream_rewind(&network->stream);
    network->ops.fill(network->memory, 0);
}

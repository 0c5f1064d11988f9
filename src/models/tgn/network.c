#include "models/tgn/network.h"

#include "models/tgn/context.h"
#include "models/weights.h"

#include <math.h>

#include <zlib.h>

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

static void build_decoders(pace_tgn_network *network, const pace_builder *builder,
                           const pace_events *events) {
    enum { LEAST_HIDDEN = 64 };
    const pace_tgn_settings *settings = &network->settings;
    pace_link_decoder_shape shape = {
        .scope = "",
        .width = settings->embedding_width,
        .hidden_width =
            pace_max(settings->embedding_width, pace_tgn_has_profiles(settings) ? LEAST_HIDDEN : 0),
        .context_width = pace_context_width(settings),
        .pair_width = settings->pair_history ? PACE_PAIR_COUNTS + settings->time_width : 0,
        .fan = network->limits.fan,
        .most_sources = network->limits.sources,
    };
    pace_link_decoder_build(&network->decoder, builder, &shape);
    if (settings->mixed_negatives)
        pace_calibration_build(&network->calibration, builder, PACE_SOURCE_WIDTH,
                               network->limits.described);
    shape.scope = "label.";
    shape.pair_width -= pace_tgn_has_profiles(settings) * settings->time_width;
    shape.feature_width = events->feature_count + pace_lookup_counts_width(settings, events);
    shape.fan = 1;
    if (settings->label)
        pace_link_decoder_build(&network->label_decoder, builder, &shape);
    /* A rare label pushes all hidden units down, until many events turn none on, and tie. */
    network->label_decoder.head.leak = pace_tgn_has_counters(settings) ? 0.125F : 0;
}

static void build_layers(pace_tgn_network *network, const pace_events *events) {
    const pace_tgn_settings *settings = &network->settings;
    const pace_builder builder = {&network->ops, &network->arena, &network->parameters,
                                  &network->adam};
    const int64_t message_width =
        2 * settings->memory_width + events->feature_count + settings->time_width;
    const pace_graph_attention_shape shape = {
        .node_width = settings->memory_width + events->node_feature_count,
        .width = settings->embedding_width,
        .heads = settings->heads,
        .slots = settings->neighbours,
        .features = pace_event_features(events),
        .code = take_time_code(&network->arena, settings->time_width),
        .most_nodes = network->limits.rows,
        .most_roots = network->limits.roots,
    };
    pace_gru_build(&network->cell, &builder, settings->memory_width, message_width,
                   network->limits.learning_rows);
    pace_graph_attention_build(&network->attention, &builder, &shape);
    build_decoders(network, &builder, events);
}

static void take_scratch(pace_tgn_network *network) {
    pace_arena *arena = &network->arena;
    network->scratch = pace_arena_take(arena, network->settings.threads, sizeof *network->scratch);
    for (int thread = 0; thread < network->settings.threads; thread++) {
        pace_tgn_scratch scratch;
        scratch.cell = pace_gru_rows_take(&network->cell, arena, PACE_CELL_ROWS + PACE_TILE_SLACK);
        scratch.attention = pace_graph_attention_scratch(&network->attention, arena);
        scratch.gradient =
            pace_matrix_take(arena, network->adam.strip_height, network->adam.widest);
        if (network->scratch)
            network->scratch[thread] = scratch;
    }
}

/* Runs twice: to measure the arena and the parameters, and to divide them up. */
static void build(pace_tgn_network *network, const pace_events *events) {
    pace_arena *arena = &network->arena;
    const int64_t strips = network->adam.strip_count; /* as the first run counted them */
    network->adam = (pace_adam){.parameters = &network->parameters,
                                .strip_height = strip_height(&network->settings),
                                .strips = pace_arena_take(arena, strips, sizeof(pace_strip))};
    build_layers(network, events);
    if (!arena->base)
        pace_arena_take(arena, network->adam.strip_count, sizeof(pace_strip));
    take_scratch(network);
    for (int i = 0; i <= (network->limits.learning_rows > 0); i++)
        pace_lookup_take(&network->lookups[i], arena, network->limits, &network->settings, events);
}

pace_status pace_tgn_network_open(pace_tgn_network *network, const pace_tgn_settings *settings,
                                  const pace_events *events, pace_lookup_limits limits,
                                  pace_error *error) {
    network->settings = *settings;
    network->limits = limits;
    network->ops = pace_ops_for(settings->isa, settings->bf16);
    build(network, events);
    network->parameters.last_part = limits.learning_rows > 0 ? PACE_EXP_AVG_SQ : PACE_WEIGHTS;
    PACE_TRY(pace_parameters_commit(&network->parameters, error));
    /* Touching the weights now makes the next check of free memory count them. */
    pace_parameters_clear(&network->parameters);
    PACE_TRY(
        pace_arena_commit(&network->arena, "one batch (try smaller widths or --batch)", error));
    build(network, events);
    pace_parameters_randomise(&network->parameters, pace_tgn_key(settings, PACE_DRAW_WEIGHTS, 0));
    return PACE_OK;
}

void pace_tgn_network_free(pace_tgn_network *network) {
    pace_parameters_free(&network->parameters);
    pace_arena_free(&network->arena);
    *network = (pace_tgn_network){0};
}

pace_status pace_tgn_network_load(pace_tgn_network *network, const char *folder,
                                  pace_error *error) {
    PACE_AUTO(pace_tensor_file) file = NULL;
    PACE_TRY(pace_tensor_file_open_model(&file, folder, error));
    return pace_weights_load(&network->parameters, false, file, error);
}

void pace_tgn_network_copy(pace_tgn_network *network, const pace_tgn_network *from) {
    pace_parameters *own = &network->parameters;
    const pace_parameters *other = &from->parameters;
    pace_parameters_clear(own);
    for (int i = 0; i < own->tensor_count; i++) {
        pace_parameters_export(other, &other->tensors[i], PACE_WEIGHTS, other->staging);
        pace_parameters_import(own, &own->tensors[i], PACE_WEIGHTS, other->staging);
    }
}

/* Of the tensors as files have them. Adding 0 turns -0 into 0, as loading them does. */
uint32_t pace_tgn_network_checksum(const pace_tgn_network *network) {
    const pace_parameters *parameters = &network->parameters;
    float *values = parameters->staging;
    uLong checksum = 0;
    for (int i = 0; i < parameters->tensor_count; i++) {
        const int64_t count = pace_tensor_size(&parameters->tensors[i]);
        pace_parameters_export(parameters, &parameters->tensors[i], PACE_WEIGHTS, values);
        for (int64_t at = 0; at < count; at++)
            values[at] += 0.F;
        checksum = crc32_z(checksum, (const Bytef *)values, (size_t)count * sizeof *values);
    }
    return (uint32_t)checksum;
}

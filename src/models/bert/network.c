/* The network's tensors and buffers. pass.c computes with them. */
#include "models/bert/network.h"

#include "base/cleanup.h"
#include "models/weights.h"
#include "ops/check/startup.h"
#include "ops/distances.h"

#include <stdio.h>
#include <stdlib.h>

/* XLNet's attention has bare tensors of [inputs][heads][head width], and no biases. */
static pace_parameter_view take_by_heads(pace_bert_network *network, pace_name name, int64_t rows,
                                         bool multiplies) {
    const pace_encoder_shape *shape = &network->config.shape;
    const pace_tensor tensor = {.outputs = rows ? rows : shape->width,
                                .inputs = rows ? shape->width : 0,
                                .head_width = shape->width / shape->heads,
                                .decays = rows > 0,
                                .multiplies = multiplies};
    return pace_learnt_take(&network->parameters, name, tensor);
}

static pace_linear take_projection(pace_bert_network *network, pace_name name, bool by_input) {
    const int64_t width = network->config.shape.width;
    if (!network->config.shape.relative)
        return pace_linear_take(&network->parameters, name, width, width);
    const pace_parameter_view weights = take_by_heads(network, name, width, true);
    return (pace_linear){weights,
                         .factor = pace_parameters_factor(&network->parameters, weights.values),
                         .by_input = by_input};
}

static void take_layer(pace_bert_network *network, pace_encoder_layer *layer, int index) {
    const pace_bert_family *family = network->config.family;
    const pace_bert_names *names = family->names;
    const int64_t width = network->config.shape.width, inner = network->config.shape.inner_width;
    pace_parameters *parameters = &network->parameters;
    char scope[48];
    snprintf(scope, sizeof scope, "%s%s.%d.", family->prefix, names->layers, index);
    layer->index = index;
    pace_linear *const projections[] = {&layer->query, &layer->key, &layer->value};
    const pace_name theirs[] = {{scope, names->query}, {scope, names->key}, {scope, names->value}};
    if (pace_encoder_joins(&network->device, &network->config.shape))
        layer->projections =
            pace_linear_take_joined(projections, parameters, theirs, 3, width, width);
    else
        for (int i = 0; i < 3; i++)
            *projections[i] = take_projection(network, theirs[i], true);
    layer->output = take_projection(network, (pace_name){scope, names->output}, false);
    if (family->relative) {
        layer->position = take_projection(network, (pace_name){scope, "rel_attn.r"}, true);
        layer->query.bias =
            take_by_heads(network, (pace_name){scope, "rel_attn.r_w_bias"}, 0, false);
        layer->position_bias =
            take_by_heads(network, (pace_name){scope, "rel_attn.r_r_bias"}, 0, false);
        layer->segment_bias =
            take_by_heads(network, (pace_name){scope, "rel_attn.r_s_bias"}, 0, false);
        layer->segments =
            take_by_heads(network, (pace_name){scope, "rel_attn.seg_embed"}, 2, false);
    }
    layer->attention_norm =
        pace_norm_take(parameters, (pace_name){scope, names->attention_norm}, width);
    layer->expand = pace_linear_take(parameters, (pace_name){scope, names->expand}, width, inner);
    layer->contract =
        pace_linear_take(parameters, (pace_name){scope, names->contract}, inner, width);
    layer->output_norm = pace_norm_take(parameters, (pace_name){scope, names->output_norm}, width);
}

static int64_t table_rows(const pace_bert_config *config, int embedding) {
    return (int64_t[]){config->vocabulary, config->positions, config->types}[embedding];
}

static void take_parameters(pace_bert_network *network) {
    const pace_bert_config *config = &network->config;
    const pace_bert_family *family = config->family;
    const int64_t width = config->shape.width;
    const char *names[] = {family->names->words, "embeddings.position_embeddings",
                           "embeddings.token_type_embeddings"};
    const int64_t frozen[] = {config->pad, family->positions_follow_pad ? config->pad : -1, -1};
    pace_parameters *parameters = &network->parameters;
    for (int i = 0; i < PACE_BERT_EMBEDDINGS && table_rows(config, i) > 0; i++) {
        pace_bert_embedding *embedding = &network->embeddings[i];
        const pace_tensor tensor = {
            .outputs = table_rows(config, i), .inputs = width, .decays = true};
        embedding->rows =
            pace_learnt_take(parameters, (pace_name){family->prefix, names[i], ".weight"}, tensor);
        embedding->frozen = frozen[i];
    }
    if (!family->relative)
        network->embedding_norm =
            pace_norm_take(parameters, (pace_name){family->prefix, "embeddings.LayerNorm"}, width);
    for (int i = 0; i < config->layers; i++)
        take_layer(network, &network->layers[i], i);
    network->pooler_tensor = parameters->tensor_count;
    network->pooler = pace_linear_take(parameters, (pace_name){"", family->pooler}, width, width);
    network->classifier_tensor = parameters->tensor_count;
    network->classifier =
        pace_linear_take(parameters, (pace_name){"", family->classifier}, width, config->classes);
}

static void take_buffers(pace_bert_network *network) {
    const pace_bert_config *config = &network->config;
    const pace_encoder_room room = network->room;
    const pace_device *device = &network->device;
    const int64_t width = config->shape.width,
                  distances = config->shape.relative ? 2 * room.longest - 1 : 0;
    pace_arena *arena = &network->arena, *lists = &network->lists;
    network->flow = pace_encoder_flow_take(device, arena, lists, &config->shape, room);
    network->flow.last_dropout = config->pooling_dropout;
    for (int i = 0; i < config->layers; i++)
        network->layers[i].record = i > 0 && !network->setup.is_training
                                        ? network->layers[0].record
                                        : pace_encoder_saved_take(device, arena, &config->shape,
                                                                  room, i == config->layers - 1);
    for (int i = 0; i < PACE_BERT_EMBEDDINGS; i++) {
        network->embeddings[i].taken = pace_arena_take(lists, room.tokens, sizeof(int64_t));
        network->embeddings[i].touched =
            pace_arena_take(lists, table_rows(config, i), sizeof(bool));
        network->embeddings[i].used = pace_arena_take(lists, table_rows(config, i), sizeof(bool));
    }
    network->embedding_record = pace_norm_saved_take(device, arena, room.tokens, width);
    network->distance_codes = pace_device_take(arena, distances, width);
    network->distance_mask_ids = pace_arena_take(lists, distances, sizeof(int64_t));
    pace_matrix *head[] = {&network->summary, &network->pooled_sum, &network->pooled,
                           &network->pooled_gradients};
    for (size_t i = 0; i < PACE_COUNT(head); i++)
        *head[i] = pace_device_take_factor(device, arena, room.sequences, width);
    network->logits = pace_device_take(arena, room.sequences, config->classes);
    network->logit_gradients =
        pace_device_take_factor(device, arena, room.sequences, config->classes);
    network->labels = pace_arena_take(lists, room.sequences, sizeof *network->labels);
    network->choices = pace_arena_take(arena, room.sequences, sizeof *network->choices);
}

static pace_encoder_room room_for(const pace_device *device, pace_bert_setup setup) {
    if (setup.tokens > 0)
        return (pace_encoder_room){pace_device_rows(device, setup.tokens), setup.sequences,
                                   setup.longest};
    const int64_t tokens = pace_min(pace_times(setup.sequences, setup.longest),
                                    pace_max(device->backend->pass_tokens, 2 * setup.longest));
    return (pace_encoder_room){pace_device_rows(device, tokens),
                               pace_min(setup.sequences, tokens / 4 + 1), setup.longest};
}

static void take_batch(void *context, int64_t sequences) {
    pace_bert_network *network = context;
    network->setup.sequences = sequences;
    network->room = room_for(&network->device, network->setup);
    network->lists.used = 0;
    take_buffers(network);
}

static pace_status open_buffers(pace_bert_network *network, pace_error *error) {
    const pace_batch_layout batch = {network->setup.sequences, !network->setup.is_training,
                                     take_batch, network};
    PACE_TRY(pace_device_commit_batch(&network->device, &network->arena, batch, "the activations",
                                      error));
    PACE_TRY(pace_arena_commit(&network->lists, "the tokens", error));
    take_buffers(network);
    for (int i = 0; i < PACE_BERT_EMBEDDINGS && table_rows(&network->config, i) > 0; i++)
        network->parameters.tensors[i].used = network->embeddings[i].used;
    return PACE_OK;
}

static pace_status encode_distances(pace_bert_network *network, pace_error *error) {
    pace_matrix codes = network->distance_codes;
    const int64_t floats = codes.rows * codes.stride;
    PACE_AUTO_FREE float *values = codes.data =
        pace_allocate(floats, sizeof(float), "the distances", error);
    if (!values)
        return PACE_ERROR_MEMORY;
    pace_encode_distances(codes, network->config.farthest);
    network->device.backend->write(&network->device, network->distance_codes.data, values,
                                   floats * (int64_t)sizeof(float));
    for (int64_t i = 0; i < codes.rows; i++)
        network->distance_mask_ids[i] = i - network->room.longest;
    return PACE_OK;
}

pace_status pace_bert_network_open(pace_bert_network *network, const pace_bert_config *config,
                                   pace_bert_setup setup, pace_error *error) {
    const pace_encoder_shape *shape = &config->shape;
    *network = (pace_bert_network){
        *config, setup,
        .parameters = {.last_part = setup.is_training ? PACE_GRADIENTS : PACE_WEIGHTS,
                       .dense = true,
                       .rounded = setup.device.bf16,
                       .device = &network->device}};
    const pace_device_limits limits = {
        pace_max(pace_max(shape->width, shape->inner_width), config->classes), setup.longest,
        shape->width / shape->heads};
    PACE_TRY(pace_device_open(&network->device, setup.device, limits, error));
    const pace_transformer_use use = {setup.is_training, shape->function, config->family->pooling,
                                      shape->relative, pace_encoder_joins(&network->device, shape)};
    PACE_TRY(pace_check_transformer(&network->device, use, error));
    network->layers = pace_allocate(config->layers, sizeof *network->layers, "the layers", error);
    if (!network->layers)
        return PACE_ERROR_MEMORY;
    take_parameters(network);
    PACE_TRY(pace_parameters_commit(&network->parameters, error));
    take_parameters(network);
    PACE_TRY(open_buffers(network, error));
    return shape->relative ? encode_distances(network, error) : PACE_OK;
}

void pace_bert_network_free(pace_bert_network *network) {
    free(network->layers);
    pace_parameters_free(&network->parameters);
    pace_device_release(&network->device, &network->arena);
    pace_arena_free(&network->lists);
    pace_device_free(&network->device);
}

void pace_bert_network_round(pace_bert_network *network) {
    const pace_parameters *parameters = &network->parameters;
    for (int i = 0; i < parameters->tensor_count && parameters->rounded; i++) {
        const pace_matrix weights = parameters->tensors[i].pieces[0].place;
        if (parameters->tensors[i].multiplies)
            pace_device_convert(&network->device, pace_parameters_factor(parameters, weights),
                                weights);
    }
}

/* The pooler's units come in pairs that carry a logit and its negative, whose difference undoes the
 * ReLU, and they are small enough for tanh to be nearly linear. Each class has many pairs, so that
 * dropout adds little noise. Units that are left over get no weights. */
pace_status pace_bert_set_linear_head(pace_bert_network *network, const float *weights,
                                      const float *bias, pace_error *error) {
    const int64_t width = network->config.shape.width, classes = network->config.classes,
                  units = width / classes / 2 * 2;
    const float gain = 0.1F, slope = network->config.family->pooling == PACE_RELU ? 0.5F : 1;
    PACE_AUTO_FREE float *pooler =
        pace_allocate((width + 1) * (width + classes), sizeof(float), "the head", error);
    if (!pooler)
        return PACE_ERROR_MEMORY;
    float *pooler_bias = pooler + width * width, *classifier = pooler_bias + width;
    for (int64_t unit = 0; unit < units * classes; unit++) {
        const int64_t own = unit / units;
        const float factor = unit % 2 ? -gain : gain;
        for (int64_t i = 0; i < width; i++)
            pooler[unit * width + i] = factor * weights[own * width + i];
        pooler_bias[unit] = factor * bias[own];
        classifier[own * width + unit] = 1 / (factor * slope * (float)units);
    }
    pace_weights_set_from(&network->parameters, network->pooler_tensor, pooler);
    pace_bert_network_round(network);
    return PACE_OK;
}

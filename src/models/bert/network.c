/* The network's tensors and buffers. pass.c computes with them. */
#include "models/bert/network.h"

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
    layer->query = take_projection(network, (pace_name){scope, names->query}, true);
    layer->key = take_projection(network, (pace_name){scope, names->key}, true);
    layer->value = take_projection(network, (pace_name){scope, names->value}, true);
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
        const pace_tensor tensor = {.outputs = table_rows(config, i),
                                    .inputs = width,
                                    .decays = true,
                                    .used = embedding->used};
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
    const pace_encoder_room room = network->setup.room;
    const pace_device *device = &network->device;
    const int64_t width = config->shape.width,
                  distances = config->shape.relative ? 2 * room.longest - 1 : 0;
    pace_arena *arena = &network->arena;
    network->flow = pace_encoder_flow_take(device, arena, &config->shape, room);
    network->flow.last_dropout = config->pooling_dropout;
    for (int i = 0; i < config->layers; i++)
        network->layers[i].record = i > 0 && !network->setup.is_training
                                        ? network->layers[0].record
                                        : pace_encoder_saved_take(device, arena, &config->shape,
                                                                  room, i == config->layers - 1);
    for (int i = 0; i < PACE_BERT_EMBEDDINGS; i++) {
        network->embeddings[i].taken = pace_arena_take(arena, room.tokens, sizeof(int64_t));
        network->embeddings[i].touched =
            pace_arena_take(arena, table_rows(config, i), sizeof(bool));
        network->embeddings[i].used = pace_arena_take(arena, table_rows(config, i), sizeof(bool));
    }
    network->embedding_record = pace_norm_saved_take(device, arena, room.tokens, width);
    network->distance_codes = pace_device_take(arena, distances, width);
    network->distance_mask_ids = pace_arena_take(arena, distances, sizeof(int64_t));
    pace_matrix *head[] = {&network->summary, &network->pooled_sum, &network->pooled,
                           &network->pooled_gradients};
    for (size_t i = 0; i < PACE_COUNT(head); i++)
        *head[i] = pace_device_take_factor(device, arena, room.sequences, width);
    network->logits = pace_device_take(arena, room.sequences, config->classes);
    network->logit_gradients =
        pace_device_take_factor(device, arena, room.sequences, config->classes);
    network->labels = pace_arena_take(arena, room.sequences, sizeof *network->labels);
    network->choices = pace_arena_take(arena, room.sequences, sizeof *network->choices);
}

pace_status pace_bert_network_open(pace_bert_network *network, const pace_bert_config *config,
                                   pace_bert_setup setup, pace_error *error) {
    const pace_encoder_shape *shape = &config->shape;
    *network = (pace_bert_network){
        *config, setup,
        .parameters = {.last_part = setup.is_training ? PACE_GRADIENTS : PACE_WEIGHTS,
                       .dense = true,
                       .rounded = setup.bf16}};
    const pace_device_setup device = {
        setup.isa,          setup.threads,
        setup.bf16,         pace_max(pace_max(shape->width, shape->inner_width), config->classes),
        setup.room.longest, shape->width / shape->heads};
    PACE_TRY(pace_device_open(&network->device, device, error));
    network->layers = pace_allocate(config->layers, sizeof *network->layers, "the layers", error);
    if (!network->layers)
        return PACE_ERROR_MEMORY;
    take_buffers(network);
    PACE_TRY(pace_arena_commit(&network->arena, "the activations", error));
    take_buffers(network);
    take_parameters(network);
    PACE_TRY(pace_parameters_commit(&network->parameters, error));
    take_parameters(network);
    pace_encode_distances(network->distance_codes, config->farthest);
    for (int64_t i = 0; i < network->distance_codes.rows; i++)
        network->distance_mask_ids[i] = i - setup.room.longest;
    return PACE_OK;
}

void pace_bert_network_free(pace_bert_network *network) {
    free(network->layers);
    pace_parameters_free(&network->parameters);
    pace_arena_free(&network->arena);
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

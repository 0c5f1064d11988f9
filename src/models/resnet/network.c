/* Lays out a ResNet's parameters, in the order of the forward pass, and then its activations. */
#include "models/resnet/network.h"

#include "base/random.h"
#include "ops/check/startup.h"
#include "ops/cpu/team.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pace_convolution_layer take_layer(pace_resnet *network, const char *scope,
                                         const char *const *modules, pace_maps input,
                                         int64_t channels, pace_window window) {
    char names[2][PACE_TENSOR_NAME_SIZE];
    for (int i = 0; i < 2; i++)
        snprintf(names[i], sizeof names[i], "%s%s", scope, modules[i]);
    return pace_convolution_take(&network->parameters, names[0], names[1], input, channels, window);
}

static const char *const modules[][2] = {
    {"conv1", "bn1"}, {"conv2", "bn2"}, {"conv3", "bn3"}, {"downsample.0", "downsample.1"}};

static pace_residual_block take_block(pace_resnet *network, const char *scope, pace_maps input,
                                      int64_t width, int64_t stride) {
    const bool bottleneck = network->config.shape->bottleneck;
    const int64_t outputs = width * (bottleneck ? PACE_RESNET_EXPANSION : 1);
    const pace_window wide[] = {{3, stride, 1}, {3, 1, 1}};
    const pace_window narrow[] = {{1, 1}, {3, stride, 1}, {1, 1}};
    pace_residual_block block = {.layer_count = bottleneck ? 3 : 2};
    for (int i = 0; i < block.layer_count; i++)
        block.layers[i] = take_layer(
            network, scope, modules[i], i > 0 ? block.layers[i - 1].output : input,
            i + 1 < block.layer_count ? width : outputs, bottleneck ? narrow[i] : wide[i]);
    if (stride > 1 || input.channels != outputs)
        block.shortcut =
            take_layer(network, scope, modules[3], input, outputs, (pace_window){1, stride});
    return block;
}

static pace_window stem_window(const pace_resnet_shape *shape) {
    return shape->small ? (pace_window){3, 1} : (pace_window){7, 2};
}

/* The image has its padding round it already, so the stem can read whole rows of its window. */
static pace_maps take_stem(pace_resnet *network) {
    const pace_resnet_config *config = &network->config;
    const pace_window window = stem_window(config->shape);
    const pace_maps image = {NULL, network->setup.images, config->transform.size + window.size - 1,
                             config->transform.channels, network->setup.device.bf16};
    network->stem = take_layer(network, "", modules[0], image, config->shape->width, window);
    if (!config->shape->small)
        network->stem.output.side = pace_ceil_div(network->stem.output.side, 2);
    return network->stem.output;
}

static void take_parameters(pace_resnet *network) {
    const pace_resnet_shape *shape = network->config.shape;
    pace_parameters *parameters = &network->parameters;
    /* This is final only when all else is. It comes first, and so is never offered early. */
    network->image_count.values = pace_parameters_take(parameters, 1, 1);
    network->image_count.gradients =
        pace_parameters_part(parameters, network->image_count.values, PACE_GRADIENTS);
    pace_maps maps = take_stem(network);
    pace_residual_block *block = network->blocks;
    for (int stage = 0; stage < PACE_RESNET_STAGES; stage++)
        for (int i = 0; i < shape->blocks[stage]; i++, block++) {
            char scope[32];
            snprintf(scope, sizeof scope, "layer%d.%d.", stage + 1, i);
            *block = take_block(network, scope, maps, shape->width << stage, 1 + (stage && !i));
            maps = block->layers[block->layer_count - 1].output;
        }
    network->classifier_tensor = parameters->tensor_count;
    network->classifier =
        pace_linear_take(parameters, (pace_name){"", "fc"}, maps.channels, network->config.classes);
}

/* Training keeps every feature map for the backward pass. Inference rotates among five buffers,
 * since a block writes at most four while it needs its input. */
enum { ROTATING_BUFFERS = 5 };

typedef struct placement {
    pace_arena *arena;
    float *buffers[ROTATING_BUFFERS];
    int64_t turn;
    bool is_training, keeps_signs;
} placement;

static float *place(placement *layout, pace_maps maps) {
    return layout->is_training
               ? pace_arena_take(layout->arena, pace_maps_floats(maps), sizeof(float))
               : layout->buffers[layout->turn++ % ROTATING_BUFFERS];
}

static void place_sums(placement *layout, pace_convolution_layer *layer, float *input) {
    layer->input.data = input;
    layer->norm.input.data = place(layout, layer->norm.input);
    layer->norm.terms = pace_matrix_take(layout->arena, PACE_NORM_TERMS, layer->output.channels);
}

static float *place_block(placement *layout, pace_residual_block *block, float *maps) {
    if (block->shortcut.window.size > 0)
        place_sums(layout, &block->shortcut, maps);
    for (pace_convolution_layer *layer = block->layers; layer < block->layers + block->layer_count;
         layer++) {
        place_sums(layout, layer, maps);
        maps = layer->output.data =
            layout->is_training ? place(layout, layer->output) : layer->norm.input.data;
    }
    const pace_maps output = block->layers[block->layer_count - 1].output;
    if (layout->keeps_signs)
        block->positive = pace_arena_take(layout->arena, pace_maps_pixels(output),
                                          (size_t)output.channels / CHAR_BIT);
    return maps;
}

static int64_t largest_maps(const pace_resnet *network) {
    int64_t floats = pace_maps_floats(network->stem.norm.input);
    for (const pace_residual_block *b = network->blocks; b < network->blocks + network->block_count;
         b++)
        for (int i = 0; i < b->layer_count; i++)
            floats = pace_max(floats, pace_maps_floats(b->layers[i].output));
    return floats;
}

static void take_memory(pace_resnet *network) {
    const pace_resnet_setup *setup = &network->setup;
    pace_arena *arena = &network->arena;
    pace_convolution_layer *stem = &network->stem;
    placement layout = {arena, .is_training = setup->is_training,
                        .keeps_signs = setup->is_training && setup->device.cuda};
    for (int i = 0; i < (setup->is_training ? 1 : ROTATING_BUFFERS); i++)
        layout.buffers[i] = pace_arena_take(arena, largest_maps(network), sizeof(float));
    place_sums(&layout, stem, pace_arena_take(arena, pace_maps_floats(stem->input), sizeof(float)));
    float *maps = stem->output.data = place(&layout, stem->output);
    network->pool = (pace_max_pool){stem->norm.input, stem->output, stem->norm.terms};
    if (!network->config.shape->small)
        network->pool.places =
            pace_arena_take(arena, pace_maps_pixels(stem->output), (size_t)stem->output.channels);
    for (int64_t i = 0; i < network->block_count; i++)
        maps = place_block(&layout, &network->blocks[i], maps);
    network->gradients = layout.buffers[0];
    network->means =
        pace_device_take(arena, setup->images, network->classifier.weights.values.columns);
    network->logits = pace_device_take(arena, setup->images, network->config.classes);
    network->choices = pace_arena_take(arena, setup->images, sizeof *network->choices);
}

/* The layers hold the shapes of their maps, so they are taken anew too. */
static void take_batch(void *context, int64_t images) {
    pace_resnet *network = context;
    network->setup.images = images;
    pace_parameters_rewind(&network->parameters);
    take_parameters(network);
    take_memory(network);
}

pace_status pace_resnet_network_open(pace_resnet *network, const pace_resnet_config *config,
                                     pace_resnet_setup setup, pace_error *error) {
    *network =
        (pace_resnet){*config, setup,
                      .parameters = {setup.is_training ? PACE_GRADIENTS : PACE_WEIGHTS, .sgd = true,
                                     .dense = true, .device = &network->device}};
    const pace_resnet_shape *shape = config->shape;
    int64_t widest = config->classes;
    for (int stage = 0; stage < PACE_RESNET_STAGES; stage++) {
        const int64_t channels =
            (shape->width << stage) * (shape->bottleneck ? PACE_RESNET_EXPANSION : 1);
        network->block_count += shape->blocks[stage];
        widest = shape->blocks[stage] ? pace_max(widest, channels) : widest;
    }
    PACE_TRY(pace_device_open(&network->device, setup.device, (pace_device_limits){widest}, error));
    const pace_convnet_use kernels = {setup.is_training, config->transform.channels,
                                      stem_window(shape)};
    PACE_TRY(pace_check_convnet(&network->device, kernels, error));
    network->blocks =
        pace_allocate(network->block_count, sizeof *network->blocks, "the model", error);
    if (!network->blocks)
        return PACE_ERROR_MEMORY;
    take_parameters(network);
    PACE_TRY(pace_parameters_commit(&network->parameters, error));

    char use[96] = "the feature maps";
    if (setup.is_training)
        snprintf(use, sizeof use, "a %s of %lld images of %lld pixels a side",
                 network->device.spec.fixed_batch ? "batch" : "--batch", (long long)setup.images,
                 (long long)config->transform.size);
    const pace_batch_layout batch = {setup.images, !setup.is_training, take_batch, network};
    PACE_TRY(pace_device_commit_batch(&network->device, &network->arena, batch, use, error));
    take_memory(network);
    return PACE_OK;
}

void pace_resnet_network_free(pace_resnet *network) {
    pace_parameters_free(&network->parameters);
    pace_device_release(&network->device, &network->arena);
    pace_device_free(&network->device);
    free(network->blocks);
}

typedef struct drawing {
    const pace_resnet *network;
    uint64_t key;
} drawing;

static void draw_tensor(void *context, int64_t index) {
    const drawing *work = context;
    const pace_tensor *tensor = &work->network->parameters.tensors[index];
    const int64_t fan_out = tensor->window * tensor->window * tensor->outputs;
    if (tensor->inputs > 0)
        pace_tensor_draw(&work->network->parameters, tensor,
                         fan_out ? sqrt(2 / (double)fan_out) : 0.01,
                         pace_random_at(work->key, (uint64_t)index));
}

void pace_resnet_randomise_classifier(pace_resnet *network, uint64_t key) {
    draw_tensor(&(drawing){network, key}, network->classifier_tensor);
    pace_parameters_send(&network->parameters,
                         &network->parameters.tensors[network->classifier_tensor], PACE_WEIGHTS);
    network->device.backend->fill(&network->device, network->classifier.bias.values, 0);
}

static void start_norm(pace_device *device, const pace_convolution_layer *layer, float gain) {
    device->backend->fill(device, layer->norm.gain.values, gain);
    device->backend->fill(device, layer->norm.variance.values, 1);
}

/* Blocks that begin as the identity keep a deep network stable at a high learning rate (Goyal et
 * al. 2017). The small one does not need that, and learns sooner without. */
void pace_resnet_randomise(pace_resnet *network, uint64_t key) {
    const float last_gain = network->config.shape->small ? 1 : 0;
    pace_device *device = &network->device;
    const pace_parameters *parameters = &network->parameters;
    pace_team_each(device->spec.threads, parameters->tensor_count, draw_tensor,
                   &(drawing){network, key});
    for (int i = 0; i < parameters->tensor_count; i++)
        pace_parameters_send(parameters, &parameters->tensors[i], PACE_WEIGHTS);
    start_norm(device, &network->stem, 1);
    for (const pace_residual_block *b = network->blocks; b < network->blocks + network->block_count;
         b++) {
        for (int i = 0; i < b->layer_count; i++)
            start_norm(device, &b->layers[i], i + 1 < b->layer_count ? 1 : last_gain);
        start_norm(device, &b->shortcut, 1);
    }
}

#include "ops/device.h"

#include "base/plugin.h"
#include "ops/cpu/cpu.h"

#include <math.h>

enum { GPU_ALIGNMENT = 256 };

/* Of a GPU's spare memory. Advice must hold if the next run finds a little less. Inference keeps
 * so few activations that the libraries' workspaces can be as large. */
static const double advised_share = 0.97, inference_share = 0.5;

static pace_status find_cuda(const pace_backend **backend, pace_error *error) {
    void *library = pace_plugin_open("libpaceline-cuda.so.0", RTLD_LOCAL);
    *backend = library ? dlsym(library, "pace_cuda_backend") : NULL;
    if (*backend)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                     "this Paceline has no CUDA back end; install the CUDA toolkit, so that nvcc "
                     "is on the PATH, and build it again (%s)",
                     dlerror());
}

pace_status pace_gpu_describe(pace_gpu_facts *facts, int gpu, pace_error *error) {
    const pace_backend *backend = NULL;
    PACE_TRY(find_cuda(&backend, error));
    return backend->describe(facts, gpu, error);
}

pace_status pace_device_open(pace_device *device, pace_device_spec spec, pace_device_limits limits,
                             pace_error *error) {
    *device = (pace_device){&pace_cpu_backend, spec, limits};
    if (spec.cuda)
        PACE_TRY(find_cuda(&device->backend, error));
    PACE_TRY(device->backend->open(device, error));
    pace_arena_take(&device->arena, 1, sizeof *device->tally);
    PACE_TRY(device->backend->commit(device, &device->arena, "the loss", error));
    device->tally = pace_arena_take(&device->arena, 1, sizeof *device->tally);
    return PACE_OK;
}

void pace_device_free(pace_device *device) {
    pace_device_release(device, &device->arena);
    if (device->state)
        device->backend->close(device);
    device->state = NULL;
}

pace_arena pace_device_arena(const pace_device *device) {
    return (pace_arena){.alignment = device->backend->host_memory ? 0 : GPU_ALIGNMENT};
}

static int64_t measure(const pace_device *device, pace_arena *arena, pace_batch_layout batch,
                       int64_t samples) {
    *arena = pace_device_arena(device);
    batch.take(batch.network, samples);
    return arena->used;
}

/* The most samples, up to the batch, that fit in `share` of what the GPU can spare. They are
 * searched for, since padding keeps their bytes from being in proportion. */
static int64_t most_that_fit(pace_device *device, pace_arena *arena, pace_batch_layout batch,
                             double share) {
    device->backend->commit(device, &(pace_arena){.used = INT64_MAX}, "everything", NULL);
    const double bytes = share * (double)device->spare_bytes;
    int64_t fits = 0;
    for (int64_t too_many = batch.samples + 1; fits + 1 < too_many;) {
        const int64_t middle = (fits + too_many) / 2;
        if ((double)measure(device, arena, batch, middle) <= bytes)
            fits = middle;
        else
            too_many = middle;
    }
    return fits - (fits > 16 && fits < batch.samples ? fits % 8 : 0);
}

pace_status pace_device_commit_batch(pace_device *device, pace_arena *arena,
                                     pace_batch_layout batch, const char *what, pace_error *error) {
    const bool on_gpu = !device->backend->host_memory;
    if (on_gpu && batch.may_shrink)
        batch.samples = pace_max(most_that_fit(device, arena, batch, inference_share), 1);
    measure(device, arena, batch, batch.samples);
    const pace_status status = device->backend->commit(device, arena, what, error);
    const bool advises = on_gpu && !batch.may_shrink && !device->spec.fixed_batch && error;
    if (status != PACE_ERROR_MEMORY || !advises || device->status)
        return status;
    const pace_error cause = *error;
    const int64_t fits = most_that_fit(device, arena, batch, advised_share);
    if (fits < 1)
        return PACE_FAIL(error, status, "%s; not even --batch 1 would fit", cause.message);
    return PACE_FAIL(error, status, "%s; --batch %lld would fit", cause.message, (long long)fits);
}

void pace_device_populate(pace_device *device, pace_arena *arena) {
    device->backend->populate(device, arena, (pace_range){0, arena->size});
}

void pace_device_release(pace_device *device, pace_arena *arena) {
    if (arena->base)
        device->backend->release(device, arena);
}

int64_t pace_device_rows(const pace_device *device, int64_t tokens) {
    const int64_t step = device->backend->token_step;
    return step > 1 ? pace_round_rows(tokens, step) : tokens;
}

static pace_matrix take(pace_arena *arena, int64_t rows, int64_t columns, bool bf16) {
    const int64_t stride = pace_padded(columns) / (bf16 ? 2 : 1);
    float *data = pace_arena_take(arena, pace_times(pace_cpu_rows(rows), stride), sizeof(float));
    return (pace_matrix){data, rows, columns, stride, bf16};
}

pace_matrix pace_device_take(pace_arena *arena, int64_t rows, int64_t columns) {
    return take(arena, rows, columns, false);
}

pace_matrix pace_device_take_factor(const pace_device *device, pace_arena *arena, int64_t rows,
                                    int64_t columns) {
    return take(arena, rows, columns, device->spec.bf16);
}

void pace_device_convert(pace_device *device, pace_matrix to, pace_matrix from) {
    device->backend->activate(device, &(pace_activation){PACE_IDENTITY, from, to}, false);
}

/* Scales by the best class's probability, so that the two agree to the bit. */
static void read_probabilities(pace_class_answers answers, pace_device *device,
                               pace_matrix logits) {
    for (int64_t row = 0; row < logits.rows; row++) {
        const pace_class_choice choice = answers.choices[row];
        float *values = answers.probabilities + row * logits.columns;
        pace_device_read_row(device, values, logits, row);
        const float highest = values[choice.best];
        for (int64_t i = 0; i < logits.columns; i++)
            values[i] = choice.probability * expf(values[i] - highest);
    }
}

pace_status pace_device_choose(pace_class_answers answers, pace_device *device,
                               pace_class_choice *room, pace_matrix logits, pace_error *error) {
    pace_class_choice *choices = answers.choices;
    device->backend->classify(device, room, logits, (pace_class_targets){0});
    device->backend->read(device, choices, room, logits.rows * (int64_t)sizeof *choices);
    PACE_TRY(pace_device_status(device, error));
    for (int64_t i = 0; i < logits.rows; i++)
        if (isnan(choices[i].probability))
            return PACE_FAIL(
                error, PACE_ERROR_DIVERGED,
                "a score is not a number: the weights are damaged, or training diverged");
    if (answers.probabilities)
        read_probabilities(answers, device, logits);
    return pace_device_status(device, error);
}

void pace_device_set_loss(pace_device *device, double loss) {
    device->backend->write(device, &device->tally->loss, &loss, sizeof loss);
}

pace_tally pace_device_tally(pace_device *device) {
    pace_tally tally = {0};
    device->backend->read(device, &tally, device->tally, sizeof tally);
    return device->status == PACE_OK ? tally : (pace_tally){NAN, NAN};
}

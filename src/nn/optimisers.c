#include "nn/optimisers.h"

#include "nn/adam.h"

#include <math.h>
#include <stdlib.h>

enum { CHUNK_FLOATS = 1 << 16 };

static pace_matrix part_of(const pace_optimiser *optimiser, const pace_tensor *tensor,
                           pace_range rows, pace_part part) {
    return pace_parameters_part(optimiser->parameters, pace_rows_in(tensor->pieces[0].place, rows),
                                part);
}

/* The system allocates a page when it is first written, which should not count as a step's time.
 * Embeddings are left out, since most of a large one may never be used. */
static void touch(void *context, int64_t index) {
    const pace_optimiser *optimiser = context;
    const pace_chunk *chunk = &optimiser->chunks[index];
    for (pace_part part = PACE_EXP_AVG; part <= PACE_GRADIENTS && !chunk->tensor->used; part++)
        optimiser->device->ops.fill(part_of(optimiser, chunk->tensor, chunk->rows, part), 0);
}

pace_status pace_optimiser_open(pace_optimiser *optimiser, const pace_parameters *parameters,
                                const pace_device *device, pace_error *error) {
    optimiser->parameters = parameters;
    optimiser->device = device;
    for (int i = 0; i < parameters->tensor_count; i++) {
        const pace_matrix place = parameters->tensors[i].pieces[0].place;
        for (int64_t row = 0, height = pace_ceil_div(CHUNK_FLOATS, place.stride); row < place.rows;
             row += height) {
            PACE_TRY(pace_reserve(&optimiser->chunks, &optimiser->capacity, optimiser->count + 1,
                                  sizeof *optimiser->chunks, "the optimiser", error));
            optimiser->chunks[optimiser->count++] =
                (pace_chunk){&parameters->tensors[i], {row, pace_min(row + height, place.rows)}};
        }
    }
    pace_device_each(device, optimiser->count, touch, optimiser);
    return PACE_OK;
}

void pace_optimiser_free(pace_optimiser *optimiser) {
    free(optimiser->chunks);
}

static bool is_used(const pace_tensor *tensor, int64_t row) {
    return !tensor->used || tensor->used[row];
}

/* The chunk's rows from `begin` on that are all used, or all not. Those that are not have zero for
 * their gradient and state, so most of a large vocabulary is never read. */
static pace_range run_from(const pace_chunk *chunk, int64_t begin) {
    pace_range run = {begin, begin};
    while (run.end < chunk->rows.end &&
           is_used(chunk->tensor, run.end) == is_used(chunk->tensor, begin))
        run.end++;
    return run;
}

static void sum_gradient_squares(void *context, int64_t index) {
    const pace_optimiser *adamw = context;
    pace_chunk *chunk = &adamw->chunks[index];
    chunk->square_sum = 0;
    for (pace_range run = run_from(chunk, chunk->rows.begin); run.begin < run.end;
         run = run_from(chunk, run.end))
        if (is_used(chunk->tensor, run.begin))
            chunk->square_sum +=
                adamw->device->ops.sum_squares(part_of(adamw, chunk->tensor, run, PACE_GRADIENTS));
}

static void adamw_update_chunk(void *context, int64_t index) {
    const pace_optimiser *adamw = context;
    const pace_chunk *chunk = &adamw->chunks[index];
    const pace_tensor *tensor = chunk->tensor;
    const float decay = tensor->decays ? (float)(adamw->learning_rate * adamw->weight_decay) : 0;
    for (pace_range run = run_from(chunk, chunk->rows.begin); run.begin < run.end;
         run = run_from(chunk, run.end)) {
        const pace_matrix gradients = part_of(adamw, tensor, run, PACE_GRADIENTS);
        pace_adam_block block = {part_of(adamw, tensor, run, PACE_WEIGHTS), .decay = decay};
        if (is_used(tensor, run.begin)) {
            block.exp_avg = part_of(adamw, tensor, run, PACE_EXP_AVG).data;
            block.exp_avg_sq = part_of(adamw, tensor, run, PACE_EXP_AVG_SQ).data;
        }
        if (tensor->multiplies && adamw->parameters->rounded)
            block.rounded = pace_parameters_factor(adamw->parameters, block.weights);
        adamw->device->ops.adam(&block, gradients, &adamw->adam);
        if (block.exp_avg && !tensor->multiplies)
            adamw->device->ops.fill(gradients, 0);
    }
}

double pace_adamw_step(pace_optimiser *adamw, double learning_rate, int64_t number) {
    pace_device_each(adamw->device, adamw->count, sum_gradient_squares, adamw);
    double square_sum = 0;
    for (int64_t i = 0; i < adamw->count; i++)
        square_sum += adamw->chunks[i].square_sum;
    const double norm = sqrt(square_sum);
    adamw->adam = pace_adam_step_for(learning_rate, number);
    adamw->learning_rate = learning_rate;
    if (adamw->clip > 0) /* as torch.nn.utils.clip_grad_norm_ has it */
        adamw->adam.gradient_scale = (float)fmin(1, adamw->clip / (norm + 1e-6));
    if (isfinite(norm))
        pace_device_each(adamw->device, adamw->count, adamw_update_chunk, adamw);
    return norm;
}

void pace_adamw_resume(pace_optimiser *adamw) {
    for (int i = 0; i < adamw->parameters->tensor_count; i++) {
        const pace_tensor *tensor = &adamw->parameters->tensors[i];
        for (int64_t row = 0; tensor->used && row < tensor->outputs; row++) {
            const pace_matrix exp_avg_sq =
                part_of(adamw, tensor, (pace_range){row, row + 1}, PACE_EXP_AVG_SQ);
            tensor->used[row] = !pace_matrix_is_zero(exp_avg_sq) ||
                                !pace_matrix_is_zero(part_of(
                                    adamw, tensor, (pace_range){row, row + 1}, PACE_EXP_AVG));
        }
    }
}

static const float statistics_rate = 0.1F; /* PyTorch's "momentum" of a batch norm */

static void sgd_update_chunk(void *context, int64_t index) {
    const pace_optimiser *sgd = context;
    const pace_tensor *tensor = sgd->chunks[index].tensor;
    const pace_range rows = sgd->chunks[index].rows;
    const pace_matrix gradients = part_of(sgd, tensor, rows, PACE_GRADIENTS);
    /* running += rate (sum - share running) is a step too: uphill, and without momentum. */
    const pace_sgd_step step =
        tensor->running ? (pace_sgd_step){-statistics_rate, 0, (float)-sgd->share}
                        : (pace_sgd_step){(float)sgd->learning_rate, (float)sgd->momentum,
                                          tensor->decays ? (float)sgd->weight_decay : 0};
    sgd->device->ops.sgd(part_of(sgd, tensor, rows, PACE_WEIGHTS),
                         part_of(sgd, tensor, rows, PACE_EXP_AVG), gradients, &step);
    if (!tensor->multiplies)
        sgd->device->ops.fill(gradients, 0);
}

void pace_sgd_update(pace_optimiser *sgd, double learning_rate, double share) {
    sgd->learning_rate = learning_rate;
    sgd->share = share;
    pace_device_each(sgd->device, sgd->count, sgd_update_chunk, sgd);
}

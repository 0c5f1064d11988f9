#include "nn/optimisers.h"

#include "nn/adam.h"

#include <math.h>
#include <stdlib.h>

enum { CHUNK_FLOATS = 1 << 16 };

/* The system allocates a page when it is first written, which should not count as a step's time.
 * Embeddings are left out, since most of a large one may never be used. */
static void touch(void *context, int64_t index) {
    const pace_chunks *chunks = context;
    const pace_chunk *chunk = &chunks->list[index];
    for (pace_part part = PACE_EXP_AVG; part <= PACE_GRADIENTS && !chunk->tensor->used; part++)
        chunks->device->ops.fill(pace_chunks_part(chunks, chunk->tensor, chunk->rows, part), 0);
}

pace_status pace_chunks_open(pace_chunks *chunks, const pace_parameters *parameters,
                             const pace_device *device, pace_error *error) {
    *chunks = (pace_chunks){parameters, device};
    for (int i = 0; i < parameters->tensor_count; i++) {
        const pace_matrix place = parameters->tensors[i].pieces[0].place;
        for (int64_t row = 0, height = pace_ceil_div(CHUNK_FLOATS, place.stride); row < place.rows;
             row += height) {
            PACE_TRY(pace_reserve(&chunks->list, &chunks->capacity, chunks->count + 1,
                                  sizeof *chunks->list, "the optimiser", error));
            chunks->list[chunks->count++] =
                (pace_chunk){&parameters->tensors[i], {row, pace_min(row + height, place.rows)}};
        }
    }
    pace_device_each(device, chunks->count, touch, chunks);
    return PACE_OK;
}

void pace_chunks_free(pace_chunks *chunks) {
    free(chunks->list);
}

static pace_matrix part_of(const pace_adamw *adamw, const pace_tensor *tensor, pace_range rows,
                           pace_part part) {
    return pace_chunks_part(&adamw->chunks, tensor, rows, part);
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
    const pace_adamw *adamw = context;
    pace_chunk *chunk = &adamw->chunks.list[index];
    chunk->square_sum = 0;
    for (pace_range run = run_from(chunk, chunk->rows.begin); run.begin < run.end;
         run = run_from(chunk, run.end))
        if (is_used(chunk->tensor, run.begin))
            chunk->square_sum += adamw->chunks.device->ops.sum_squares(
                part_of(adamw, chunk->tensor, run, PACE_GRADIENTS));
}

static void adamw_update_chunk(void *context, int64_t index) {
    const pace_adamw *adamw = context;
    const pace_chunk *chunk = &adamw->chunks.list[index];
    const pace_tensor *tensor = chunk->tensor;
    for (pace_range run = run_from(chunk, chunk->rows.begin); run.begin < run.end;
         run = run_from(chunk, run.end)) {
        const pace_matrix gradients = part_of(adamw, tensor, run, PACE_GRADIENTS);
        pace_adam_block block = {part_of(adamw, tensor, run, PACE_WEIGHTS),
                                 .decay = tensor->decays ? adamw->decay : 0};
        if (is_used(tensor, run.begin)) {
            block.exp_avg = part_of(adamw, tensor, run, PACE_EXP_AVG).data;
            block.exp_avg_sq = part_of(adamw, tensor, run, PACE_EXP_AVG_SQ).data;
        }
        if (tensor->multiplies && adamw->chunks.parameters->rounded)
            block.rounded = pace_parameters_factor(adamw->chunks.parameters, block.weights);
        adamw->chunks.device->ops.adam(&block, gradients, &adamw->step);
        if (block.exp_avg && !tensor->multiplies)
            adamw->chunks.device->ops.fill(gradients, 0);
    }
}

double pace_adamw_step(pace_adamw *adamw, double learning_rate, int64_t number) {
    pace_device_each(adamw->chunks.device, adamw->chunks.count, sum_gradient_squares, adamw);
    double square_sum = 0;
    for (int64_t i = 0; i < adamw->chunks.count; i++)
        square_sum += adamw->chunks.list[i].square_sum;
    const double norm = sqrt(square_sum);
    adamw->step = pace_adam_step_for(learning_rate, number);
    adamw->decay = (float)(learning_rate * adamw->weight_decay);
    if (adamw->clip > 0) /* as torch.nn.utils.clip_grad_norm_ has it */
        adamw->step.gradient_scale = (float)fmin(1, adamw->clip / (norm + 1e-6));
    if (isfinite(norm))
        pace_device_each(adamw->chunks.device, adamw->chunks.count, adamw_update_chunk, adamw);
    return norm;
}

void pace_adamw_resume(pace_adamw *adamw) {
    for (int i = 0; i < adamw->chunks.parameters->tensor_count; i++) {
        const pace_tensor *tensor = &adamw->chunks.parameters->tensors[i];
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

typedef struct sgd_update {
    const pace_sgd *sgd;
    float rate, share;
} sgd_update;

static void sgd_update_chunk(void *context, int64_t index) {
    const sgd_update *work = context;
    const pace_chunks *chunks = &work->sgd->chunks;
    const pace_tensor *tensor = chunks->list[index].tensor;
    const pace_range rows = chunks->list[index].rows;
    const pace_matrix gradients = pace_chunks_part(chunks, tensor, rows, PACE_GRADIENTS);
    /* running += rate (sum - share running) is a step too: uphill, and without momentum. */
    const pace_sgd_step step =
        tensor->running ? (pace_sgd_step){-statistics_rate, 0, -work->share}
                        : (pace_sgd_step){work->rate, (float)work->sgd->momentum,
                                          tensor->decays ? (float)work->sgd->weight_decay : 0};
    chunks->device->ops.sgd(pace_chunks_part(chunks, tensor, rows, PACE_WEIGHTS),
                            pace_chunks_part(chunks, tensor, rows, PACE_EXP_AVG), gradients, &step);
    if (!tensor->multiplies)
        chunks->device->ops.fill(gradients, 0);
}

void pace_sgd_update(const pace_sgd *sgd, double learning_rate, double share) {
    pace_device_each(sgd->chunks.device, sgd->chunks.count, sgd_update_chunk,
                     &(sgd_update){sgd, (float)learning_rate, (float)share});
}

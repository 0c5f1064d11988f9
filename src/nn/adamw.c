#include "nn/adamw.h"

#include "nn/adam.h"

#include <math.h>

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

static void measure(void *context, int64_t index) {
    const pace_adamw *adamw = context;
    pace_chunk *chunk = &adamw->chunks.list[index];
    chunk->square_sum = 0;
    for (pace_range run = run_from(chunk, chunk->rows.begin); run.begin < run.end;
         run = run_from(chunk, run.end))
        if (is_used(chunk->tensor, run.begin))
            chunk->square_sum += adamw->chunks.device->ops.sum_squares(
                part_of(adamw, chunk->tensor, run, PACE_GRADIENTS));
}

static void update(void *context, int64_t index) {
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
    pace_device_each(adamw->chunks.device, adamw->chunks.count, measure, adamw);
    double square_sum = 0;
    for (int64_t i = 0; i < adamw->chunks.count; i++)
        square_sum += adamw->chunks.list[i].square_sum;
    const double norm = sqrt(square_sum);
    adamw->step = pace_adam_step_for(learning_rate, number);
    adamw->decay = (float)(learning_rate * adamw->weight_decay);
    if (adamw->clip > 0) /* as torch.nn.utils.clip_grad_norm_ has it */
        adamw->step.gradient_scale = (float)fmin(1, adamw->clip / (norm + 1e-6));
    if (isfinite(norm))
        pace_device_each(adamw->chunks.device, adamw->chunks.count, update, adamw);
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

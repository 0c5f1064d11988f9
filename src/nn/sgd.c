#include "nn/sgd.h"

static const float statistics_rate = 0.1F; /* PyTorch's "momentum" of a batch norm */

typedef struct update {
    const pace_sgd *sgd;
    float rate, share;
} update;

static void update_chunk(void *context, int64_t index) {
    const update *work = context;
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
    pace_device_each(sgd->chunks.device, sgd->chunks.count, update_chunk,
                     &(update){sgd, (float)learning_rate, (float)share});
}

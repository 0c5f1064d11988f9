/* A model's parameters, cut into chunks that an optimiser's threads share. */
#ifndef PACE_NN_CHUNKS_H
#define PACE_NN_CHUNKS_H

#include "nn/parameters.h"
#include "ops/device.h"

typedef struct pace_chunk {
    const pace_tensor *tensor;
    pace_range rows;
    double square_sum; /* of its gradients, for an optimiser that clips */
} pace_chunk;

typedef struct pace_chunks {
    const pace_parameters *parameters;
    const pace_device *device;
    pace_chunk *list;
    int64_t count, capacity;
} pace_chunks;

pace_status pace_chunks_open(pace_chunks *chunks, const pace_parameters *parameters,
                             const pace_device *device, pace_error *error);
void pace_chunks_free(pace_chunks *chunks);

static inline pace_matrix pace_chunks_part(const pace_chunks *chunks, const pace_tensor *tensor,
                                           pace_range rows, pace_part part) {
    return pace_parameters_part(chunks->parameters, pace_rows_in(tensor->pieces[0].place, rows),
                                part);
}

#endif

#include "nn/chunks.h"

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
        for (int64_t row = 0, height = pace_pieces(CHUNK_FLOATS, place.stride); row < place.rows;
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

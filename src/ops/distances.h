#ifndef PACE_OPS_DISTANCES_H
#define PACE_OPS_DISTANCES_H

#include "ops/matrix.h"

/* Transformer-XL's relative position encodings [sines | cosines]. Distances fall from row to row,
 * and are 0 in the middle one. Unless `farthest` is 0, they are clamped to it. */
void pace_encode_distances(pace_matrix codes, int64_t farthest);

#endif

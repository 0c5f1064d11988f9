#include "ops/distances.h"

#include <math.h>

void pace_encode_distances(pace_matrix codes, int64_t farthest) {
    const int64_t half = codes.columns / 2, limit = farthest ? farthest : codes.rows;
    for (int64_t row = 0; row < codes.rows; row++) {
        const int64_t distance = pace_max(pace_min(codes.rows / 2 - row, limit), -limit);
        float *code = codes.data + row * codes.stride;
        for (int64_t i = 0; i < half; i++) {
            const double angle = (double)distance * pow(10000, -(double)i / (double)half);
            code[i] = (float)sin(angle);
            code[half + i] = (float)cos(angle);
        }
    }
}

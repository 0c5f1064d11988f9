/* Fits a line by gradient descent, each rank on points of its own.
 *
 *     mpirun -n 3 build/release/examples/example_ring */
#include <paceline/ring.h>

#include <stdio.h>

enum { POINTS = 100, STEPS = 200 };

static pace_status fit(pace_ring *ring, pace_error *error) {
    const int rank = pace_ring_rank(ring), ranks = pace_ring_size(ring);
    double slope = 0, offset = 0;
    for (int step = 0; step < STEPS; step++) {
        double gradient[2] = {0, 0};
        for (int i = 0; i < POINTS; i++) {
            const double x = 2.0 * (rank * POINTS + i) / (ranks * POINTS) - 1, y = 3 * x + 2;
            const double miss = slope * x + offset - y;
            gradient[0] += miss * x / POINTS;
            gradient[1] += miss / POINTS;
        }
        const pace_status status =
            pace_ring_allreduce(ring, gradient, gradient, 2, PACE_RING_FP64, PACE_RING_MEAN, error);
        if (status != PACE_OK)
            return status;
        slope -= 0.5 * gradient[0];
        offset -= 0.5 * gradient[1];
    }
    if (rank == 0)
        printf("%d ranks fitted y = %.2f x + %.2f\n", ranks, slope, offset);
    return PACE_OK;
}

int main(void) {
    pace_ring *ring = NULL;
    pace_error error;
    if (pace_ring_open(&ring, NULL, &error) != PACE_OK || fit(ring, &error) != PACE_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1; /* the launcher then ends the other ranks */
    }
    pace_ring_close(ring);
    return 0;
}

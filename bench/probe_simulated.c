/* The ring under SimGrid's smpirun: probe_simulated [BYTES...]
 * It opens a ring, and times sums beside the simulated MPI's. Every result is checked. */
#include <paceline/ring.h>

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static pace_status time_sizes(pace_ring *ring, char **sizes, pace_error *error) {
    const bool prints = pace_ring_rank(ring) == 0;
    char *network = NULL;
    pace_status status = pace_ring_describe(&network, ring, PACE_RING_JSON, error);
    if (status == PACE_OK && prints)
        printf("{\"network\": %s, \"rows\": [", network);
    free(network);
    for (char **size = sizes; *size && status == PACE_OK; size++) {
        pace_ring_trial trial = {sizeof trial, strtoull(*size, NULL, 10) / sizeof(float),
                                 .in_place = true, .rounds = 1};
        status = pace_ring_time(ring, &trial, error);
        if (status == PACE_OK && prints)
            printf("%s{\"bytes\": %s, \"seconds\": %g, \"mpi_seconds\": %g, \"model_seconds\": %g, "
                   "\"bound_seconds\": %g}",
                   size > sizes ? ", " : "", *size, trial.seconds.median, trial.mpi_seconds.median,
                   trial.model_seconds, trial.bound_seconds);
    }
    if (status == PACE_OK && prints)
        puts("]}");
    return status;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    /* SimGrid has no shared windows that cost time, so a host's ranks send messages. */
    const pace_ring_options options = {sizeof options, .no_thread = true, .no_shared_memory = true};
    pace_ring *ring = NULL;
    pace_error error;
    pace_status status = pace_ring_open(&ring, &options, &error);
    if (status == PACE_OK)
        status = time_sizes(ring, argv + 1, &error);
    if (status != PACE_OK)
        fprintf(stderr, "%s\n", error.message);
    pace_ring_close(ring);
    MPI_Finalize();
    return status != PACE_OK;
}

/* Runs on four ranks. The first and then the second has each of its allocations fail while a ring
 * opens and works. Then none may hang, and those without an error must have the right sums. */
#include "allocation/faults.h"
#include "fuzz/input.h"

#include <paceline/ring.h>

#include <mpi.h>

enum { RANKS = 4, COUNT = 20000 /* beyond the short path */ };

static int rank;

static pace_status sum_up(pace_ring *ring, pace_error *error) {
    static float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)(i + rank);
    PACE_TRY(
        pace_ring_allreduce(ring, values, values, COUNT, PACE_RING_FP32, PACE_RING_SUM, error));
    for (int i = 0; i < COUNT; i++)
        expect(values[i] == RANKS * ((float)i + (RANKS - 1) / 2.F));
    return PACE_OK;
}

static pace_status use(pace_ring *ring, pace_error *error) {
    static const int reversed[RANKS] = {3, 2, 1, 0};
    pace_ring *subset = NULL;
    PACE_TRY(sum_up(ring, error));
    PACE_TRY(pace_ring_open_subset(&subset, ring, reversed, RANKS, error));
    pace_status status = sum_up(subset, error);
    pace_ring_close(subset);
    pace_ring_trial trial = {sizeof trial, 16, .rounds = 1};
    if (status == PACE_OK)
        status = pace_ring_time(ring, &trial, error);
    char *text = NULL;
    if (status == PACE_OK)
        status = pace_ring_describe(&text, ring, PACE_RING_FILE, error);
    expect(status != PACE_OK || strstr(text, "NodeName=h2"));
    free(text);
    return status;
}

static pace_status open_and_use(pace_error *error) {
    static const char *const hosts[RANKS] = {"h0", "h0", "h1", "h2"};
    const pace_ring_options options = {sizeof options, .topology = "racks.conf",
                                       .host = hosts[rank], .no_thread = true};
    pace_ring *ring = NULL;
    PACE_TRY(pace_ring_open(&ring, &options, error));
    const pace_status status = use(ring, error);
    pace_ring_close(ring);
    return status;
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int errors = 0;
    for (int victim = 0; victim < 2; victim++) {
        for (int doomed = 0, has_failed = 1; has_failed; doomed++) {
            fault_report report;
            pace_error error = {""};
            faults_begin(&report, rank == victim ? doomed : NO_FAULT, NULL);
            const pace_status status = open_and_use(&error);
            faults_end();
            if (status != PACE_OK && !strstr(error.message, "memory"))
                broken(error.message, "a message that does not name the cause", doomed);
            expect(report.leaked_blocks == 0 && report.leaked_mappings == 0);
            errors += status != PACE_OK;
            has_failed = report.depth > 0;
            MPI_Bcast(&has_failed, 1, MPI_INT, victim, MPI_COMM_WORLD);
            expect(has_failed || status == PACE_OK);
        }
    }
    expect(errors > 0);
    printf("rank %d is done, after %d errors\n", rank, errors);
    return MPI_Finalize();
}

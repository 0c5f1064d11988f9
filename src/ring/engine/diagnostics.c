#include "ring/engine/diagnostics.h"

#include "base/monitor.h"
#include "ring/runtime.h"

#include <math.h>
#include <string.h>

enum { MAX_VARIANTS = 5 };

/* Seconds that a rank has to answer. */
static const double shortest_grace = 1, longest_grace = 10;

/* Writes the `count` ranks in `ring->named`, with their host if they share one. */
static void print_named(FILE *out, const pace_ring *ring, int count) {
    const pace_node *host = pace_tree_host(&ring->tree, ring->named[0]);
    pace_ranks_print(out, ring->named, count);
    for (int i = 1; i < count; i++)
        if (pace_tree_host(&ring->tree, ring->named[i]) != host)
            return;
    if (ring->place.hosts > 1)
        fprintf(out, " (on %s)", host->name);
}

void pace_mismatch_begin(pace_ring *ring, const pace_signature *own) {
    ring->signatures[ring->place.rank] = *own;
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ring->signatures, sizeof *own, MPI_BYTE,
                   ring->comm, pace_transport_add(&ring->transport, &ring->gathering));
}

/* Lists the ranks that made the same call as `rank`; none, unless `rank` is the lowest of them. */
static int list_same_call(pace_ring *ring, int rank) {
    int count = 0;
    for (int other = 0; other < ring->place.ranks; other++) {
        if (memcmp(&ring->signatures[other], &ring->signatures[rank], sizeof(pace_signature)) != 0)
            continue;
        if (other < rank)
            return 0;
        ring->named[count++] = other;
    }
    return count;
}

pace_status pace_mismatch_end(pace_ring *ring, pace_error *error) {
    pace_error text = {0};
    FILE *out = fmemopen(text.message, sizeof text.message - 1, "w");
    bool closed = false;
    for (int rank = 0, variants = 0; rank < ring->place.ranks; rank++) {
        const int called = ring->signatures[rank].collective;
        closed |= called == PACE_RING_CLOSING || called == PACE_RING_ENDING;
        const int count = out && variants <= MAX_VARIANTS ? list_same_call(ring, rank) : 0;
        if (count > 0 && variants++ == MAX_VARIANTS) {
            fputs("; and more", out);
        } else if (count > 0) {
            fputs(rank == 0 ? ": " : "; ", out);
            print_named(out, ring, count);
            fputc(' ', out);
            pace_signature_print(out, &ring->signatures[rank]);
        }
    }
    if (out)
        fclose(out);
    pace_error_set(&text, "the ranks disagree at call %llu%s",
                   (unsigned long long)ring->short_path.calls, text.message);
    ring->fatal_error = text;
    ring->dead = closed;
    return PACE_FAIL(error, closed ? PACE_ERROR_STALLED : PACE_ERROR_MISMATCH, "%s", text.message);
}

bool pace_stall_is_reported(const pace_ring *ring) {
    int done = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, PACE_TAG_STALL, ring->comm, &done, MPI_STATUS_IGNORE);
    return done;
}

/* Sets each rank's answer to the seconds that it has waited, or -1. */
static void collect_answers(pace_ring *ring) {
    double *own = &ring->answers[ring->place.rank];
    for (int rank = 0; rank < ring->place.ranks; rank++)
        ring->answers[rank] = -1;
    *own = ring->idle.seconds;
    int unsent = 0, silent = ring->place.ranks - 1;
    for (int rank = 0; rank < ring->place.ranks; rank++)
        if (rank != ring->place.rank)
            pace_isend(&ring->transport, own, sizeof *own, rank, PACE_TAG_STALL, &unsent);
    const double grace = fmin(fmax(ring->settings.deadline / 4, shortest_grace), longest_grace);
    for (const double end = pace_clock() + grace;
         (silent > 0 || unsent > 0) && pace_clock() < end;) {
        pace_transport_poll(&ring->transport, false);
        if (!pace_stall_is_reported(ring)) {
            pace_sleep(0.001);
            continue;
        }
        double waited = 0;
        MPI_Status from;
        MPI_Recv(&waited, sizeof waited, MPI_BYTE, MPI_ANY_SOURCE, PACE_TAG_STALL, ring->comm,
                 &from);
        ring->answers[from.MPI_SOURCE] = waited;
        silent--;
    }
}

static int list_below(pace_ring *ring, double seconds) {
    int count = 0;
    for (int rank = 0; rank < ring->place.ranks; rank++)
        if (ring->answers[rank] < seconds)
            ring->named[count++] = rank;
    return count;
}

/* A rank that came back just in time to answer has waited less than the rest. */
static void print_verdict(FILE *out, pace_ring *ring) {
    const int silent = list_below(ring, 0);
    const int count = silent > 0 ? silent : list_below(ring, ring->settings.deadline / 2);
    if (count == 0) {
        fputs("all ranks answer, so the network has stalled or the deadline is too short", out);
        return;
    }
    print_named(out, ring, count);
    fputs(silent > 0 ? " stalled, with no answer" : " stalled, and came back too late", out);
}

void pace_stall_diagnose(pace_ring *ring) {
    collect_answers(ring);
    pace_error verdict = {0};
    FILE *out = fmemopen(verdict.message, sizeof verdict.message - 1, "w");
    if (out) {
        print_verdict(out, ring);
        fclose(out);
    }
    pace_error_set(&ring->fatal_error,
                   "%s: nothing moved for %g s at call %llu, and the ring is dead", verdict.message,
                   ring->settings.deadline, (unsigned long long)ring->short_path.calls);
    ring->dead = true;
    pace_runtime_abandon();
}

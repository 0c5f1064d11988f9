/* Timing the ring beside MPI_Allreduce. Small calls are timed in runs, each call with buffers of
 * its own, so that all can be checked once the clock has stopped. */
#include "base/label.h"
#include "base/monitor.h"
#include "base/order.h"
#include "base/random.h"
#include "ring/handle.h"
#include "ring/runtime.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PERIOD = 1021, /* of the values: a prime, so that a piece in the wrong place shows */
    RUN_BYTES = 256 << 10,
    MOST_REPEATS = 200,
    FEWEST_ROUNDS = 5,
    MOST_ROUNDS = 1001,
    RING = 0,
    RIVAL = 1,
    COPY = 2,
    CONTENDERS = 3,
};

static const double enough_seconds = 1.0 / 3;

typedef struct contest {
    pace_ring *ring;
    pace_ring_trial trial;
    MPI_Datatype datatype;
    size_t size, bytes; /* of an element, and of a call */
    int repeats;
    bool takes_part[CONTENDERS];
    pace_arena arena;
    char *input, *output;
    _Alignas(8) char own[8 * PERIOD], expected[8 * PERIOD];
    double seconds[CONTENDERS][MOST_ROUNDS];
} contest;

/* Whole numbers whose sums are exact in any order. In 16 bits, only 32 ranks add to an element. */
static int value_of(const contest *match, int rank, int i) {
    const bool narrow = match->size == 2 || match->trial.bf16_wire;
    if (narrow && (rank + i) % pace_pieces(match->ring->place.ranks, 32) != 0)
        return 0;
    return 1 + (int)(pace_random_at((uint64_t)rank, (uint64_t)i) % 7);
}

static void store(const contest *match, char *values, int i, int value) {
    const float single = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &single, sizeof bits);
    const union {
        float fp32;
        double fp64;
        uint16_t half;
        int32_t int32;
        int64_t int64;
    } forms[] = {[PACE_RING_FP32].fp32 = single,
                 [PACE_RING_FP64].fp64 = value,
                 [PACE_RING_BF16].half = (uint16_t)(bits >> 16),
                 [PACE_RING_FP16].half = (uint16_t)(value ? (bits - (112U << 23)) >> 13 : 0),
                 [PACE_RING_INT32].int32 = value,
                 [PACE_RING_INT64].int64 = value};
    memcpy(values + (size_t)i * match->size, &forms[match->trial.type], match->size);
}

static void make_values(contest *match) {
    for (int i = 0; i < PERIOD; i++) {
        int sum = 0;
        for (int rank = 0; rank < match->ring->place.ranks; rank++)
            sum += value_of(match, rank, i);
        store(match, match->own, i, value_of(match, match->ring->place.rank, i));
        store(match, match->expected, i, sum);
    }
}

static size_t total_bytes(const contest *match) {
    return match->bytes * (size_t)match->repeats;
}

static size_t tile_at(const contest *match, size_t offset) {
    return (size_t)pace_min((int64_t)(PERIOD * match->size),
                            (int64_t)(total_bytes(match) - offset));
}

static void fill(const contest *match, char *buffer) {
    for (size_t offset = 0; offset < total_bytes(match); offset += PERIOD * match->size)
        memcpy(buffer + offset, match->own, tile_at(match, offset));
}

static bool is_right(const contest *match) {
    for (size_t offset = 0; offset < total_bytes(match); offset += PERIOD * match->size)
        if (memcmp(match->output + offset, match->expected, tile_at(match, offset)) != 0)
            return false;
    return true;
}

static pace_status call_once(const contest *match, int contender, size_t offset,
                             pace_error *error) {
    const pace_ring_trial *trial = &match->trial;
    char *output = match->output + offset;
    const char *input = trial->in_place ? output : match->input + offset;
    if (contender == RING) {
        const pace_ring_call call = {sizeof call,           .type = trial->type,
                                     .input = input,        .output = output,
                                     .count = trial->count, .bf16_wire = trial->bf16_wire};
        return pace_ring_run(match->ring, &call, error);
    }
    if (contender == RIVAL) /* by its profiling name, which no preloaded library takes over */
        PMPI_Allreduce(trial->in_place ? MPI_IN_PLACE : input, output, (int)trial->count,
                       match->datatype, MPI_SUM, match->ring->comm);
    else if (match->input)
        memcpy(output, input, match->bytes);
    return PACE_OK;
}

static pace_status run_once(double *seconds, contest *match, int contender, pace_error *error) {
    if (match->trial.in_place)
        fill(match, match->output);
    else
        memset(match->output, 0xFF, total_bytes(match));
    PACE_TRY(pace_ring_barrier(match->ring, error));
    const double began = pace_clock();
    for (int i = 0; i < match->repeats; i++)
        PACE_TRY(call_once(match, contender, (size_t)i * match->bytes, error));
    double outcome[] = {(pace_clock() - began) / match->repeats, 0};
    PACE_TRY(pace_ring_barrier(match->ring, error)); /* no rank checks while another is timed */
    outcome[1] = contender != COPY && !is_right(match) ? match->ring->place.rank + 1 : 0;
    PACE_TRY(pace_ring_allreduce(match->ring, outcome, outcome, 2, PACE_RING_FP64, PACE_RING_MAX,
                                 error));
    *seconds = outcome[0];
    if (outcome[1] == 0)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "%s gave rank %.0f a wrong sum of %s",
                     contender == RING ? "the ring" : "MPI_Allreduce", outcome[1] - 1,
                     pace_bytes_label((double)match->bytes).text);
}

static pace_ring_spread spread_of(contest *match, int contender) {
    const int count = match->trial.rounds_made;
    double *seconds = match->seconds[contender];
    if (!match->takes_part[contender])
        return (pace_ring_spread){NAN, NAN, NAN};
    pace_sort_numbers(seconds, count);
    return (pace_ring_spread){(seconds[count / 2] + seconds[(count - 1) / 2]) / 2, seconds[0],
                              seconds[count - 1]};
}

/* The first round warms up, and is overwritten. All ranks see the same times, and stop together. */
static pace_status run_rounds(contest *match, pace_error *error) {
    pace_ring_trial *trial = &match->trial;
    double spent = 0;
    int round = -1;
    for (; trial->rounds ? round < trial->rounds
                         : round < FEWEST_ROUNDS || (spent < enough_seconds && round < MOST_ROUNDS);
         round++) {
        for (int contender = 0; contender < CONTENDERS; contender++) {
            double *seconds = &match->seconds[contender][pace_max(round, 0)];
            if (match->takes_part[contender])
                PACE_TRY(run_once(seconds, match, contender, error));
            spent += *seconds * match->repeats;
        }
    }
    const pace_ring *ring = match->ring;
    const int64_t carried = (int64_t)(trial->bf16_wire ? match->bytes / 2 : match->bytes);
    trial->rounds_made = round;
    trial->seconds = spread_of(match, RING);
    trial->mpi_seconds = spread_of(match, RIVAL);
    trial->bound_seconds = ring->place.hosts > 1 ? pace_model_bound(&ring->tree, carried)
                                                 : spread_of(match, COPY).median;
    trial->model_seconds = pace_ring_predict(ring, (size_t)carried, PACE_RING_BYTE);
    trial->path = pace_planner_choose(&match->ring->planner, carried).layout ? "rings" : "short";
    return PACE_OK;
}

static void take_memory(contest *match) {
    match->output = pace_arena_take(&match->arena, (int64_t)total_bytes(match), 1);
    if (!match->trial.in_place)
        match->input = pace_arena_take(&match->arena, (int64_t)total_bytes(match), 1);
}

static pace_status set_up(contest *match, const pace_ring_trial *asked, pace_error *error) {
    pace_ring_trial *trial = &match->trial;
    PACE_TRY(pace_options_copy(trial, sizeof *trial, asked, error));
    if ((unsigned)trial->type >= PACE_RING_BYTE || trial->count == 0 ||
        trial->count > INT64_MAX / 64 || trial->rounds < 0 || trial->rounds > MOST_ROUNDS)
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "a trial needs a type of numbers, one element or more, and at most %d rounds",
            MOST_ROUNDS);
    const MPI_Datatype datatypes[] = {MPI_FLOAT,         MPI_DOUBLE,  MPI_DATATYPE_NULL,
                                      MPI_DATATYPE_NULL, MPI_INT32_T, MPI_INT64_T};
    const bool one_host = match->ring->place.hosts == 1;
    trial->bf16_wire &= trial->type == PACE_RING_FP32 && !one_host;
    match->datatype = datatypes[trial->type];
    match->size = pace_element_size(trial->type);
    match->bytes = trial->count * match->size;
    match->repeats = (int)pace_min(pace_pieces(RUN_BYTES, (int64_t)match->bytes),
                                   one_host ? MOST_REPEATS : MOST_REPEATS / 10);
    match->takes_part[RING] = true;
    match->takes_part[RIVAL] =
        !trial->without_mpi && match->datatype != MPI_DATATYPE_NULL && trial->count <= INT_MAX;
    match->takes_part[COPY] = one_host && !trial->in_place;
    /* The host's other ranks ask for as much, and none of it is in use until it is filled. */
    const int64_t buffers = (trial->in_place ? 1 : 2) * (int64_t)pace_ring_local_size(match->ring);
    PACE_TRY(pace_memory_check(pace_times((int64_t)total_bytes(match), buffers),
                               "the host's buffers", error));
    take_memory(match);
    PACE_TRY(pace_arena_commit(&match->arena, "the buffers", error));
    take_memory(match);
    return PACE_OK;
}

pace_status pace_ring_time(pace_ring *ring, pace_ring_trial *trial, pace_error *error) {
    PACE_TRY(pace_ring_barrier(ring, error));
    contest *match = pace_allocate(1, sizeof *match, "the trial", error);
    if (match)
        match->ring = ring;
    pace_status status = match ? set_up(match, trial, error) : PACE_ERROR_MEMORY;
    status = pace_runtime_agree(ring->comm, status, error);
    if (status == PACE_OK && match) {
        make_values(match);
        if (match->input)
            fill(match, match->input);
        status = run_rounds(match, error);
        match->trial.size = trial->size;
        memcpy(trial, &match->trial, trial->size < sizeof *trial ? trial->size : sizeof *trial);
    }
    if (match)
        pace_arena_free(&match->arena);
    free(match);
    return status;
}

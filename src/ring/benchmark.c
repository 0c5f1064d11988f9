/* Benchmarks the ring against MPI_Allreduce. Small calls are timed in batches, each call with
 * buffers of its own, so that all results can be checked once the clock has stopped. */
#include "base/cleanup.h"
#include "base/format.h"
#include "base/monitor.h"
#include "base/order.h"
#include "base/random.h"
#include "ring/handle.h"
#include "ring/runtime.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    PERIOD = 1021, /* of the test values: a prime, so that a misplaced chunk shows */
    RUN_BYTES = 256 << 10,
    MAX_REPEATS = 200,
    MIN_ROUNDS = 5,
    MAX_ROUNDS = 1001,
    RING = 0,
    LIBRARY = 1,
    COPY = 2,
    METHODS = 3,
};

static const double enough_seconds = 1.0 / 3;

typedef struct benchmark {
    pace_ring *ring;
    pace_ring_trial trial;
    MPI_Datatype datatype;
    size_t size, bytes; /* of an element, and of a call */
    int repeats;
    bool takes_part[METHODS];
    char *input, *output;
    _Alignas(8) char own[8 * PERIOD], expected[8 * PERIOD];
    double seconds[METHODS][MAX_ROUNDS];
} benchmark;

/* Whole numbers whose sums are exact in any order. In 16 bits, only 32 ranks add to an element. */
static int value_of(const benchmark *bench, int rank, int i) {
    const bool narrow = bench->size == 2 || bench->trial.bf16_wire;
    if (narrow && (rank + i) % pace_ceil_div(bench->ring->place.ranks, 32) != 0)
        return 0;
    return 1 + (int)(pace_random_at((uint64_t)rank, (uint64_t)i) % 7);
}

static void store(const benchmark *bench, char *values, int i, int value) {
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
    memcpy(values + (size_t)i * bench->size, &forms[bench->trial.type], bench->size);
}

static void make_values(benchmark *bench) {
    for (int i = 0; i < PERIOD; i++) {
        int sum = 0;
        for (int rank = 0; rank < bench->ring->place.ranks; rank++)
            sum += value_of(bench, rank, i);
        store(bench, bench->own, i, value_of(bench, bench->ring->place.rank, i));
        store(bench, bench->expected, i, sum);
    }
}

static size_t total_bytes(const benchmark *bench) {
    return bench->bytes * (size_t)bench->repeats;
}

static size_t tile_at(const benchmark *bench, size_t offset) {
    return (size_t)pace_min((int64_t)(PERIOD * bench->size),
                            (int64_t)(total_bytes(bench) - offset));
}

static void fill(const benchmark *bench, char *buffer) {
    for (size_t offset = 0; offset < total_bytes(bench); offset += PERIOD * bench->size)
        memcpy(buffer + offset, bench->own, tile_at(bench, offset));
}

static bool is_right(const benchmark *bench) {
    for (size_t offset = 0; offset < total_bytes(bench); offset += PERIOD * bench->size)
        if (memcmp(bench->output + offset, bench->expected, tile_at(bench, offset)) != 0)
            return false;
    return true;
}

static pace_status call_once(const benchmark *bench, int method, size_t offset, pace_error *error) {
    const pace_ring_trial *trial = &bench->trial;
    char *output = bench->output + offset;
    const char *input = trial->in_place ? output : bench->input + offset;
    if (method == RING) {
        const pace_ring_call call = {sizeof call,           .type = trial->type,
                                     .input = input,        .output = output,
                                     .count = trial->count, .bf16_wire = trial->bf16_wire};
        return pace_ring_run(bench->ring, &call, error);
    }
    if (method == LIBRARY) /* by its profiling name, which no preloaded library takes over */
        PMPI_Allreduce(trial->in_place ? MPI_IN_PLACE : input, output, (int)trial->count,
                       bench->datatype, MPI_SUM, bench->ring->comm);
    else if (bench->input)
        memcpy(output, input, bench->bytes);
    return PACE_OK;
}

static pace_status run_once(double *seconds, benchmark *bench, int method, pace_error *error) {
    if (bench->trial.in_place)
        fill(bench, bench->output);
    else
        memset(bench->output, 0xFF, total_bytes(bench));
    PACE_TRY(pace_ring_barrier(bench->ring, error));
    const double began = pace_clock();
    for (int i = 0; i < bench->repeats; i++)
        PACE_TRY(call_once(bench, method, (size_t)i * bench->bytes, error));
    double outcome[] = {(pace_clock() - began) / bench->repeats, 0};
    PACE_TRY(pace_ring_barrier(bench->ring, error)); /* no rank checks while another is timed */
    outcome[1] = method != COPY && !is_right(bench) ? bench->ring->place.rank + 1 : 0;
    PACE_TRY(pace_ring_allreduce(bench->ring, outcome, outcome, 2, PACE_RING_FP64, PACE_RING_MAX,
                                 error));
    *seconds = outcome[0];
    if (outcome[1] == 0)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "%s gave rank %.0f a wrong sum of %s",
                     method == RING ? "the ring" : "MPI_Allreduce", outcome[1] - 1,
                     pace_format_bytes((double)bench->bytes).text);
}

static pace_ring_spread spread_of(benchmark *bench, int method) {
    const int count = bench->trial.rounds_made;
    double *seconds = bench->seconds[method];
    if (!bench->takes_part[method])
        return (pace_ring_spread){NAN, NAN, NAN};
    pace_sort_numbers(seconds, count);
    return (pace_ring_spread){(seconds[count / 2] + seconds[(count - 1) / 2]) / 2, seconds[0],
                              seconds[count - 1]};
}

/* The first round warms up, and is overwritten. All ranks see the same times, and stop together. */
static pace_status run_rounds(benchmark *bench, pace_error *error) {
    pace_ring_trial *trial = &bench->trial;
    double spent = 0;
    int round = -1;
    for (; trial->rounds ? round < trial->rounds
                         : round < MIN_ROUNDS || (spent < enough_seconds && round < MAX_ROUNDS);
         round++) {
        for (int method = 0; method < METHODS; method++) {
            double *seconds = &bench->seconds[method][pace_max(round, 0)];
            if (bench->takes_part[method])
                PACE_TRY(run_once(seconds, bench, method, error));
            spent += *seconds * bench->repeats;
        }
    }
    const pace_ring *ring = bench->ring;
    const int64_t wire_bytes = (int64_t)(trial->bf16_wire ? bench->bytes / 2 : bench->bytes);
    trial->rounds_made = round;
    trial->seconds = spread_of(bench, RING);
    trial->mpi_seconds = spread_of(bench, LIBRARY);
    trial->bound_seconds = ring->place.hosts > 1 ? pace_model_bound(&ring->tree, wire_bytes)
                                                 : spread_of(bench, COPY).median;
    trial->model_seconds = pace_ring_predict(ring, (size_t)wire_bytes, PACE_RING_BYTE);
    trial->path = pace_tuner_choose(&bench->ring->tuner, wire_bytes).layout ? "rings" : "short";
    return PACE_OK;
}

static void take_memory(benchmark *bench, pace_arena *arena) {
    bench->output = pace_arena_take(arena, (int64_t)total_bytes(bench), 1);
    if (!bench->trial.in_place)
        bench->input = pace_arena_take(arena, (int64_t)total_bytes(bench), 1);
}

static pace_status set_up(benchmark *bench, pace_arena *arena, const pace_ring_trial *asked,
                          pace_error *error) {
    pace_ring_trial *trial = &bench->trial;
    PACE_TRY(pace_options_copy(trial, sizeof *trial, asked, error));
    if ((unsigned)trial->type >= PACE_RING_BYTE || trial->count == 0 ||
        trial->count > INT64_MAX / 64 || trial->rounds < 0 || trial->rounds > MAX_ROUNDS)
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "a trial needs a type of numbers, one element or more, and at most %d rounds",
            MAX_ROUNDS);
    const MPI_Datatype datatypes[] = {MPI_FLOAT,         MPI_DOUBLE,  MPI_DATATYPE_NULL,
                                      MPI_DATATYPE_NULL, MPI_INT32_T, MPI_INT64_T};
    const bool one_host = bench->ring->place.hosts == 1;
    trial->bf16_wire &= trial->type == PACE_RING_FP32 && !one_host;
    bench->datatype = datatypes[trial->type];
    bench->size = pace_element_size(trial->type);
    bench->bytes = trial->count * bench->size;
    bench->repeats = (int)pace_min(pace_ceil_div(RUN_BYTES, (int64_t)bench->bytes),
                                   one_host ? MAX_REPEATS : MAX_REPEATS / 10);
    bench->takes_part[RING] = true;
    bench->takes_part[LIBRARY] =
        !trial->without_mpi && bench->datatype != MPI_DATATYPE_NULL && trial->count <= INT_MAX;
    bench->takes_part[COPY] = one_host && !trial->in_place;
    /* The host's other ranks ask for as much, and none of it is in use until it is filled. */
    const int64_t buffers = (trial->in_place ? 1 : 2) * (int64_t)pace_ring_local_size(bench->ring);
    PACE_TRY(pace_memory_check(pace_times((int64_t)total_bytes(bench), buffers),
                               "the host's buffers", error));
    take_memory(bench, arena);
    PACE_TRY(pace_arena_commit(arena, "the buffers", error));
    take_memory(bench, arena);
    return PACE_OK;
}

pace_status pace_ring_time(pace_ring *ring, pace_ring_trial *trial, pace_error *error) {
    PACE_TRY(pace_ring_barrier(ring, error));
    PACE_CLEANUP(pace_arena_free) pace_arena arena = {0};
    benchmark bench = {ring};
    PACE_TRY(pace_runtime_agree(ring->comm, set_up(&bench, &arena, trial, error), error));
    make_values(&bench);
    if (bench.input)
        fill(&bench, bench.input);
    const pace_status status = run_rounds(&bench, error);
    bench.trial.size = trial->size;
    memcpy(trial, &bench.trial, trial->size < sizeof *trial ? trial->size : sizeof *trial);
    return status;
}

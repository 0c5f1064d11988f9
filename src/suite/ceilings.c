/* The ceilings: how fast the machine multiplies matrices, and how fast it moves memory. Both work
 * on small whole numbers, whose results are exact in any precision and any order of summing. */
#include "base/random.h"
#include "ops/device.h"
#include "suite/runner.h"

#include <stdlib.h>

enum {
    PERIOD = 1021,       /* of the memory's values: a prime, so that a misplaced piece shows */
    BLOCK = 64 * PERIOD, /* elements that a thread takes at a time */
    BYTES_PER_SUM = 12,  /* two numbers are read and one is written */
};

double pace_ceiling_step(const pace_benchmark *benchmark) {
    const double size = (double)benchmark->size;
    return 1e-9 *
           (benchmark->kind == PACE_BENCH_MATRIX ? 2 * size * size * size : BYTES_PER_SUM * size);
}

typedef struct ceiling {
    pace_runner runner;
    pace_arena arena;

    pace_device device;
    pace_matrix factors[2], product;
    double *probes[3]; /* a vector, and what the factors make of it one after the other */

    uint32_t *sums, *terms;
    uint32_t passes;
} ceiling;

static void free_ceiling(pace_runner *runner) {
    ceiling *own = (ceiling *)runner;
    pace_device_free(&own->device);
    pace_arena_free(&own->arena);
    free(own);
}

static ceiling *make_ceiling(pace_runner **out, pace_runner runner, pace_error *error) {
    ceiling *own = pace_allocate(1, sizeof *own, "the workload", error);
    if (!own)
        return NULL;
    const pace_model_setup *machine = &runner.setup.model;
    own->runner = runner;
    own->runner.threads = machine->threads ? machine->threads : machine->cores;
    *out = &own->runner;
    return own;
}

static pace_status multiply(pace_runner *runner, pace_range steps, pace_work *work,
                            pace_error *error) {
    ceiling *own = (ceiling *)runner;
    for (int64_t step = steps.begin; step < steps.end; step++) {
        PACE_TRY(pace_products_multiply(own->device.products, own->product, own->factors[0],
                                        own->factors[1], 0, error));
        work->samples += pace_ceiling_step(runner->setup.benchmark);
    }
    return PACE_OK;
}

static double row_times(pace_matrix matrix, int64_t row, const double *vector) {
    double sum = 0;
    for (int64_t i = 0; i < matrix.columns; i++)
        sum += matrix.data[row * matrix.stride + i] * vector[i];
    return sum;
}

/* Freivalds's check: (AB)v = A(Bv). No element of v is zero, so any one wrong element shows. */
static pace_status check_product(pace_runner *runner, double *score, pace_error *error) {
    (void)error;
    ceiling *own = (ceiling *)runner;
    *score = 1;
    for (int64_t row = 0; row < own->product.rows; row++)
        if (row_times(own->product, row, own->probes[0]) != own->probes[2][row])
            *score = 0;
    own->device.ops.fill(own->product, 0); /* so that it cannot pass for the next one */
    return PACE_OK;
}

static void take_matrices(ceiling *own, int64_t side) {
    for (int i = 0; i < 2; i++)
        own->factors[i] = pace_device_take_factor(&own->device, &own->arena, side, side);
    own->product = pace_device_take(&own->arena, side, side);
    for (int i = 0; i < 3; i++)
        own->probes[i] = pace_arena_take(&own->arena, side, sizeof(double));
}

/* The product's room holds each factor first, in fp32. */
static void fill_matrices(ceiling *own, int64_t side) {
    const pace_matrix plain = own->product;
    pace_random random = {0};
    for (int64_t i = 0; i < side; i++)
        own->probes[0][i] = (double)(1 + pace_random_next(&random) % PERIOD);
    for (int turn = 0; turn < 2; turn++) {
        for (int64_t row = 0; row < side; row++) {
            for (int64_t i = 0; i < side; i++)
                plain.data[row * plain.stride + i] = (float)(pace_random_next(&random) % 15) - 7;
            own->probes[turn + 1][row] = row_times(plain, row, own->probes[turn]);
        }
        pace_device_convert(&own->device, own->factors[1 - turn], plain);
    }
}

pace_status pace_matrix_open(pace_runner **out, const pace_runner_setup *setup, pace_error *error) {
    const int64_t side = setup->benchmark->size;
    const bool bf16 = setup->model.precision == PACE_PRECISION_BF16;
    ceiling *own = make_ceiling(
        out, (pace_runner){multiply, check_product, free_ceiling, *setup, .bf16 = bf16}, error);
    if (!own)
        return PACE_ERROR_MEMORY;
    PACE_TRY(pace_device_open(
        &own->device, (pace_device_setup){setup->model.isa, own->runner.threads, bf16, side},
        error));
    take_matrices(own, side);
    PACE_TRY(pace_arena_commit(&own->arena, "the matrices", error));
    take_matrices(own, side);
    fill_matrices(own, side);
    return PACE_OK;
}

static uint32_t term_at(int64_t index) {
    return 1 + (uint32_t)(index % PERIOD);
}

static void add_block(uint32_t *restrict sums, const uint32_t *restrict terms, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        sums[i] += terms[i];
}

/* In place, so that every pass bears on the check, and no line is read only to be overwritten. */
static pace_status add(pace_runner *runner, pace_range steps, pace_work *work, pace_error *error) {
    (void)error;
    ceiling *own = (ceiling *)runner;
    const int64_t count = runner->setup.benchmark->size;
    for (int64_t step = steps.begin; step < steps.end; step++, own->passes++) {
#pragma omp parallel for schedule(static) num_threads(runner->threads)
        for (int64_t first = 0; first < count; first += BLOCK)
            add_block(own->sums + first, own->terms + first, pace_min(BLOCK, count - first));
        work->samples += pace_ceiling_step(runner->setup.benchmark);
    }
    return PACE_OK;
}

static pace_status check_sums(pace_runner *runner, double *score, pace_error *error) {
    (void)error;
    const ceiling *own = (ceiling *)runner;
    int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong) num_threads(runner->threads)
    for (int64_t i = 0; i < runner->setup.benchmark->size; i++)
        wrong += own->sums[i] != own->passes * term_at(i);
    *score = wrong == 0;
    return PACE_OK;
}

static void take_arrays(ceiling *own, int64_t count) {
    own->sums = pace_arena_take(&own->arena, count, sizeof *own->sums);
    own->terms = pace_arena_take(&own->arena, count, sizeof *own->terms);
}

pace_status pace_memory_open(pace_runner **out, const pace_runner_setup *setup, pace_error *error) {
    const int64_t count = setup->benchmark->size;
    ceiling *own = make_ceiling(out, (pace_runner){add, check_sums, free_ceiling, *setup}, error);
    if (!own)
        return PACE_ERROR_MEMORY;
    take_arrays(own, count);
    PACE_TRY(pace_arena_commit(&own->arena, "the arrays", error));
    take_arrays(own, count);
    /* A page lies near the thread that first touches it, so the blocks are dealt as in a pass. */
#pragma omp parallel for schedule(static) num_threads(own->runner.threads)
    for (int64_t first = 0; first < count; first += BLOCK)
        for (int64_t i = first; i < pace_min(first + BLOCK, count); i++) {
            own->sums[i] = 0;
            own->terms[i] = term_at(i);
        }
    return PACE_OK;
}

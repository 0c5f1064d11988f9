#include "ops/device.h"

#include "ops/team.h"

#include <omp.h>

/* Rows are shared out in parts whose number does not depend on the threads. Each part sums
 * parameters' gradients by itself, and the parts are then added in order. */
enum { MAX_PARTS = 64, MIN_ROWS = 8, MAX_SUMS = PACE_ATTENTION_SUMS };

static pace_head_scratch take_head(pace_arena *arena, int64_t longest, int64_t width) {
    const int64_t keys[PACE_TERMS] = {longest, 2 * longest - 1, 2};
    pace_head_scratch scratch;
    for (int term = 0; term < PACE_TERMS; term++) {
        scratch.keys[term] = pace_matrix_take(arena, keys[term], width);
        scratch.key_gradients[term] = pace_matrix_take(arena, keys[term], width);
        scratch.queries[term] = pace_matrix_take(arena, PACE_QUERY_BLOCK, width);
        scratch.scores[term] = pace_matrix_take(arena, PACE_QUERY_BLOCK, keys[term]);
    }
    scratch.values = pace_matrix_take(arena, longest, width);
    scratch.value_gradients = pace_matrix_take(arena, longest, width);
    scratch.probabilities = pace_matrix_take(arena, PACE_QUERY_BLOCK, longest);
    scratch.mixed = pace_matrix_take(arena, PACE_QUERY_BLOCK, width);
    scratch.query_gradients = pace_matrix_take(arena, PACE_QUERY_BLOCK, width);
    return scratch;
}

static void take_memory(pace_device *device) {
    const pace_device_setup *setup = &device->setup;
    device->sums = pace_matrix_take(&device->arena, MAX_PARTS * MAX_SUMS, setup->widest);
    device->zeros = pace_arena_take(&device->arena, setup->widest, sizeof(float));
    device->heads = pace_arena_take(&device->arena, setup->threads, sizeof *device->heads);
    for (int thread = 0; thread < setup->threads && setup->head_width > 0; thread++) {
        const pace_head_scratch scratch =
            take_head(&device->arena, setup->longest, setup->head_width);
        if (device->heads)
            device->heads[thread] = scratch;
    }
}

pace_status pace_device_open(pace_device *device, pace_device_setup setup, pace_error *error) {
    *device =
        (pace_device){setup, pace_ops_for(setup.isa, false), .multiply = pace_products_multiply,
                      setup.bf16 ? pace_products_convolve : NULL};
    take_memory(device);
    PACE_TRY(pace_arena_commit(&device->arena, "the threads' scratch space", error));
    take_memory(device);
    return pace_products_open(&device->products, setup.isa, setup.threads, error);
}

void pace_device_free(pace_device *device) {
    pace_products_free(device->products);
    pace_arena_free(&device->arena);
    pace_arena_free(&device->scratch.arena);
}

float *pace_device_scratch(pace_device *device, int64_t floats) {
    if (device->status == PACE_OK)
        device->status = pace_workspace_reserve(&device->scratch, pace_times(floats, sizeof(float)),
                                                &device->error);
    return device->status == PACE_OK ? (float *)device->scratch.arena.base : NULL;
}

pace_status pace_device_status(const pace_device *device, pace_error *error) {
    return device->status ? PACE_FAIL(error, device->status, "%s", device->error.message) : PACE_OK;
}

/* A multiple of 16, or of up to a 32nd of the count. */
static int64_t rounded(int64_t rows) {
    int64_t step = 16;
    while (step * 64 <= rows)
        step *= 2;
    return pace_round_up(rows, step);
}

static pace_matrix take(pace_arena *arena, int64_t rows, int64_t columns, bool bf16) {
    const int64_t stride = pace_padded(columns) / (bf16 ? 2 : 1);
    float *data = pace_arena_take(arena, pace_times(rounded(rows), stride), sizeof(float));
    return (pace_matrix){data, rows, columns, stride, bf16};
}

pace_matrix pace_device_take(pace_arena *arena, int64_t rows, int64_t columns) {
    return take(arena, rows, columns, false);
}

pace_matrix pace_device_take_factor(const pace_device *device, pace_arena *arena, int64_t rows,
                                    int64_t columns) {
    return take(arena, rows, columns, device->setup.bf16);
}

static pace_matrix with_zero_rows(const pace_device *device, pace_matrix matrix) {
    const int64_t rows = rounded(matrix.rows);
    device->ops.fill(
        pace_columns(pace_rows(matrix, matrix.rows, rows - matrix.rows), 0, matrix.stride), 0);
    return pace_rows(matrix, 0, rows);
}

void pace_device_multiply(pace_device *device, pace_matrix c, pace_matrix a, pace_matrix b,
                          unsigned flags) {
    a = with_zero_rows(device, a);
    if (flags & PACE_TRANSPOSE_A)
        b = with_zero_rows(device, b);
    else
        c.rows = a.rows;
    if (device->status == PACE_OK)
        device->status = device->multiply(device->products, c, a, b, flags, &device->error);
}

void pace_device_each(const pace_device *device, int64_t tasks,
                      void (*run)(void *context, int64_t task), void *context) {
    pace_team_each(device->setup.threads, tasks, run, context);
}

static void populate_piece(void *arena, int64_t piece) {
    pace_arena_populate(arena, piece * PACE_HUGE_PAGE, PACE_HUGE_PAGE);
}

void pace_device_populate(const pace_device *device, pace_arena *arena) {
    pace_device_each(device, arena->size / PACE_HUGE_PAGE, populate_piece, arena);
}

/* One of the three operations, over rows or sequences. */
typedef struct operation {
    const pace_device *device;
    bool backward;
    int64_t items, parts;
    const pace_activation *activation;
    const pace_normalisation *norm;
    const pace_self_attention *attention;
} operation;

static pace_matrix sums_of(const pace_device *device, int64_t part) {
    return pace_rows(device->sums, part * MAX_SUMS, MAX_SUMS);
}

static void run_part(void *context, int64_t task) {
    const operation *work = context;
    const pace_ops *ops = &work->device->ops;
    const int64_t part = task % work->parts;
    const pace_range items = {work->items * part / work->parts,
                              work->items * (part + 1) / work->parts};
    const pace_matrix sums = sums_of(work->device, part);
    if (work->attention) {
        const pace_head_task head = {task / work->parts, items,
                                     &work->device->heads[omp_get_thread_num()], sums};
        (work->backward ? ops->self_attend_backward : ops->self_attend)(work->attention, &head);
    } else if (work->norm && work->backward) {
        ops->normalise_backward(work->norm, items, sums);
    } else if (work->norm) {
        ops->normalise(work->norm, items);
    } else if (work->backward) {
        ops->activate_backward(work->activation, items, sums);
    } else {
        ops->activate(work->activation, items);
    }
}

/* Moves the parts' sums to the gradients, a row each, and so leaves them zero for the next call. */
static void collect(const operation *work, const pace_matrix *gradients, int count, int64_t width) {
    const pace_ops *ops = &work->device->ops;
    for (int64_t part = 0; part < work->parts && work->backward; part++) {
        const pace_matrix sums =
            pace_columns(pace_rows(sums_of(work->device, part), 0, count), 0, pace_padded(width));
        for (int i = 0; i < count; i++)
            if (gradients[i].data)
                ops->copy_rows(&(pace_row_copy){gradients[i], .from = pace_rows(sums, i, 1),
                                                .count = 1, .add = true});
        ops->fill(sums, 0);
    }
}

static operation over_rows(const pace_device *device, int64_t rows, bool backward) {
    return (operation){device, backward, rows, pace_min(pace_ceil_div(rows, MIN_ROWS), MAX_PARTS)};
}

void pace_device_activate(pace_device *device, const pace_activation *activation, bool backward) {
    operation work = over_rows(device, activation->input.rows, backward);
    work.activation = activation;
    pace_device_each(device, work.parts, run_part, &work);
    collect(&work, &activation->bias.gradients, 1, activation->input.columns);
}

void pace_device_convert(pace_device *device, pace_matrix to, pace_matrix from) {
    pace_device_activate(device, &(pace_activation){PACE_IDENTITY, from, to}, false);
}

void pace_device_normalise(pace_device *device, const pace_normalisation *norm, bool backward) {
    operation work = over_rows(device, norm->stream.rows, backward);
    work.norm = norm;
    pace_device_each(device, work.parts, run_part, &work);
    const pace_matrix gradients[] = {norm->gain.gradients, norm->shift.gradients,
                                     norm->bias.gradients};
    collect(&work, gradients, PACE_COUNT(gradients), norm->stream.columns);
}

void pace_device_attend(pace_device *device, const pace_self_attention *attention, bool backward) {
    const int64_t sequences = attention->sequences->count;
    const int64_t parts = attention->terms > 1 && backward ? 1 : pace_min(sequences, MAX_PARTS / 4);
    operation work = {device, backward, sequences, parts, .attention = attention};
    pace_device_each(device, parts * attention->heads, run_part, &work);
    const pace_parameter_view *biases = attention->query_biases;
    const pace_matrix gradients[] = {biases[PACE_CONTENT].gradients,
                                     biases[PACE_POSITION].gradients,
                                     biases[PACE_SEGMENT].gradients,
                                     attention->key_bias.gradients,
                                     attention->value_bias.gradients,
                                     attention->segments.gradients,
                                     pace_rows(attention->segments.gradients, 1, 1)};
    collect(&work, gradients, PACE_COUNT(gradients), attention->keys.columns);
}

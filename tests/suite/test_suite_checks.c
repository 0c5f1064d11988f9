/* A machine that computes wrongly gets no score, and one that only rounds otherwise does. The
 * linker puts the wrappers below between the suite and its kernels. */
#include "benching.h"

#include "base/quota.h"
#include "support/plain_convolution.h"
#include "support/plain_product.h"

static enum fault {
    NONE,
    LOST_TERM,     /* a product's loop ends one term early */
    LOST_SHARE,    /* a thread's half of the weights' gradients is never written */
    WRONG_ELEMENT, /* one element of a product is off by one */
    STALE_MOMENTS, /* the optimiser forgets its state */
    FROZEN_LAYER,  /* of the convolutions, one width never learns */
    NO_UPDATE,
    NOT_A_NUMBER,
    FLIPPED_BIT, /* in memory, between two passes */
    LITTLE_MEMORY,
} fault;

static pace_ops sound;
static char *last_arena;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(pace_ops_for) __real_pace_ops_for, __wrap_pace_ops_for;
__typeof__(pace_products_multiply) __real_pace_products_multiply, __wrap_pace_products_multiply;
__typeof__(pace_products_convolve) __real_pace_products_convolve, __wrap_pace_products_convolve;
__typeof__(pace_isa_has_bf16) __real_pace_isa_has_bf16, __wrap_pace_isa_has_bf16;
__typeof__(pace_arena_commit) __real_pace_arena_commit, __wrap_pace_arena_commit;
__typeof__(pace_quota_memory) __real_pace_quota_memory, __wrap_pace_quota_memory;

static void multiply(pace_matrix c, pace_matrix a, pace_matrix b, unsigned flags) {
    if (fault == LOST_TERM && !(flags & (PACE_TRANSPOSE_A | PACE_TRANSPOSE_B)))
        a.columns = --b.rows;
    sound.multiply(c, a, b, flags);
}

static void adam(const pace_adam_block *block, pace_matrix gradients, const pace_adam_step *step) {
    pace_matrix means = block->weights;
    means.data = block->exp_avg;
    if (fault == STALE_MOMENTS && means.data)
        sound.fill(means, 0);
    if (fault == LOST_SHARE)
        sound.fill(pace_rows(gradients, 0, gradients.rows / 2), 0);
    if (fault != NO_UPDATE)
        sound.adam(block, gradients, step);
}

static void sgd(pace_matrix weights, pace_matrix velocities, pace_matrix gradients,
                const pace_sgd_step *step) {
    if (fault == STALE_MOMENTS)
        sound.fill(velocities, 0);
    if (fault == LOST_SHARE)
        sound.fill(pace_rows(gradients, 0, gradients.rows / 2), 0);
    if (fault != FROZEN_LAYER || weights.rows == 1 || weights.columns != 32)
        sound.sgd(weights, velocities, gradients, step);
}

pace_ops __wrap_pace_ops_for(pace_isa isa, bool bf16) {
    pace_ops ops = sound = __real_pace_ops_for(isa, bf16);
    ops.multiply = multiply;
    ops.adam = adam;
    ops.sgd = sgd;
    return ops;
}

bool __wrap_pace_isa_has_bf16(pace_isa isa) {
    (void)isa;
    return true;
}

pace_status __wrap_pace_products_multiply(pace_products *products, pace_matrix c, pace_matrix a,
                                          pace_matrix b, unsigned flags, pace_error *error) {
    if (a.bf16 && !__real_pace_isa_has_bf16(pace_isa_best()))
        return plain_product(products, c, a, b, flags, error);
    if (fault == LOST_TERM && !(flags & PACE_TRANSPOSE_A)) {
        a.columns--;
        *(flags & PACE_TRANSPOSE_B ? &b.columns : &b.rows) = a.columns;
    }
    PACE_TRY(__real_pace_products_multiply(products, c, a, b, flags, error));
    if (fault == WRONG_ELEMENT)
        c.data[c.rows / 2 * c.stride + c.columns / 3] += 1;
    if (fault == NOT_A_NUMBER)
        c.data[0] = NAN;
    return PACE_OK;
}

pace_status __wrap_pace_products_convolve(pace_products *products,
                                          const pace_convolution *convolution, pace_error *error) {
    return (__real_pace_isa_has_bf16(pace_isa_best())
                ? __real_pace_products_convolve
                : plain_convolution)(products, convolution, error);
}

pace_status __wrap_pace_arena_commit(pace_arena *arena, const char *what, pace_error *error) {
    PACE_TRY(__real_pace_arena_commit(arena, what, error));
    last_arena = arena->base;
    return PACE_OK;
}

int64_t __wrap_pace_quota_memory(const char *root) {
    return fault == LITTLE_MEMORY ? 64 << 20 : __real_pace_quota_memory(root);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool flip_a_bit(void *context, const pace_progress *progress) {
    (void)context;
    if (fault == FLIPPED_BIT && strcmp(progress->stage, "run 2 of 2") == 0) {
        last_arena[1234] ^= 4;
        fault = NONE;
    }
    return true;
}

static void assert_no_score(const char *suite, const char *workload, enum fault kind,
                            const char *reason) {
    fault = kind;
    const benched *outcome =
        bench((pace_bench_options){.suite = suite,
                                   .only = workload,
                                   .precision = PACE_PRECISION_FP32,
                                   .out = "faulty",
                                   .overwrite = true,
                                   .monitor = &(pace_monitor){.progress = flip_a_bit}});
    fault = NONE;
    require(outcome->status != PACE_OK, "fault %d passes: %s", kind,
            json_dumps(pace_json_at(json_array_get(outcome->runs, 0), "bench"), 0));
    assert_contains(outcome->error.message, reason);
    assert_contains(outcome->summary, "no score");
    assert_null(pace_json_at(json_array_get(outcome->scores, 0), "seconds"));
    assert_int_equal(json_array_size(outcome->runs), 1);
    assert_text(json_array_get(outcome->runs, 0), "status", "failed");

    const json_t *report = compared(LIST("faulty"), (pace_compare_options){0});
    assert_unknown(json_array_get(json_object_get(report, "rows"), 0), "seconds");
}

static void wrong_arithmetic_gets_no_score(void **state) {
    (void)state;
    static const char *const models[] = {"tgn-10", "bert", "resnet"};
    for (size_t i = 0; i < PACE_COUNT(models); i++) {
        assert_no_score("test", models[i], LOST_TERM, "wrong result: the loss at step");
        assert_no_score("test", models[i], LOST_SHARE, "wrong result: the loss at step");
        assert_no_score("test", models[i], STALE_MOMENTS, "wrong result: the loss at step");
    }
    assert_no_score("test", "resnet", FROZEN_LAYER, "wrong result: the loss at step");
    assert_no_score("test", "bert", NOT_A_NUMBER, "not a number");
    assert_no_score("test", "matrix", LOST_TERM, "not exact");
    assert_no_score("test", "matrix", WRONG_ELEMENT, "not exact");
    assert_no_score("test", "memory", FLIPPED_BIT, "not exact");
}

static void a_model_that_learns_nothing_gets_no_score(void **state) {
    (void)state;
    fault = NONE;
    bench_well((pace_bench_options){.suite = "test-full", .only = "bert-to-floor", .runs = 1});
    assert_no_score("test-full", "bert-to-floor", NO_UPDATE, "any sound run has");
    fault = NO_UPDATE;
    const benched *outcome = bench((pace_bench_options){
        .suite = "test-full", .only = "tgn-to-target", .runs = 3, .out = "missed"});
    fault = NONE;
    assert_int_equal(outcome->status, PACE_MISSED);
    assert_contains(outcome->error.message, "3 of 3 runs missed the target of 0.85");
    const json_t *report = compared(LIST("missed/mlperf"), (pace_compare_options){0});
    assert_unknown(json_array_get(json_object_get(report, "rows"), 0), "score_seconds");
}

static void a_faulty_workload_leaves_the_others_their_scores(void **state) {
    (void)state;
    fault = WRONG_ELEMENT;
    const benched *outcome = bench((pace_bench_options){.only = "matrix,memory"});
    fault = NONE;
    assert_int_equal(outcome->status, PACE_ERROR_SYSTEM);
    assert_contains(outcome->error.message, "matrix has no score");
    assert_true(json_is_true(pace_json_at(json_array_get(outcome->scores, 1), "scored")));
}

static void copies_that_would_not_fit_are_refused(void **state) {
    (void)state;
    fault = LITTLE_MEMORY;
    const benched *outcome = bench((pace_bench_options){.only = "memory", .runs = 1, .jobs = 64});
    fault = NONE;
    if (isnan(pace_json_number_at(json_array_get(outcome->runs, 0), "peak_bytes"))) {
        print_message("skipped: this kernel cannot reset a process's peak\n");
        skip();
    }
    assert_int_equal(outcome->status, PACE_ERROR_MEMORY);
    assert_contains(outcome->error.message, "64 copies at once");
    assert_int_equal(json_array_size(outcome->runs), 1);
    assert_text(json_array_get(outcome->runs, 0), "status", "finished");
}

static void any_threads_pass(void **state) {
    (void)state;
    for (int threads = 1; threads <= 5; threads += 2)
        bench_well((pace_bench_options){.runs = 1, .threads = threads});
}

/* Where the processor lacks bf16, plain loops stand in for oneDNN, and the TGN is left out. */
static void bf16_passes(void **state) {
    (void)state;
    const bool real = __real_pace_isa_has_bf16(pace_isa_best());
    if (!real)
        print_message("skipped: oneDNN and the TGN in bf16, which this processor lacks\n");
    const benched *outcome = bench_well((pace_bench_options){
        .only = real ? "*" : "bert,resnet,matrix", .runs = 1, .precision = PACE_PRECISION_BF16});
    assert_text(json_array_get(outcome->runs, 0), "settings.precision", "bf16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_arithmetic_gets_no_score),
        cmocka_unit_test(a_model_that_learns_nothing_gets_no_score),
        cmocka_unit_test(a_faulty_workload_leaves_the_others_their_scores),
        cmocka_unit_test(copies_that_would_not_fit_are_refused),
        cmocka_unit_test(any_threads_pass),
        cmocka_unit_test(bf16_passes),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

#include "support/support.h"

#include "data/partition.h"

enum { ROWS = 1000 };

static pace_error error;
static pace_partition made;

static pace_status make(pace_partition_request request) {
    request.unit = "rows";
    request.content = "tokens";
    free(made.samples);
    return pace_partition_make(&made, &request, &error);
}

/* Row i is a duplicate of row i modulo `distinct`, and is stored in a way of its own. Class 2 has
 * one row, class 1 a fifth of them. */
static void split(bool *held_out, int distinct, bool reversed, uint64_t seed) {
    pace_fingerprint hashes[ROWS];
    int32_t labels[ROWS];
    for (int i = 0; i < ROWS; i++) {
        const int row = reversed ? ROWS - 1 - i : i;
        hashes[row] = (pace_fingerprint){pace_hash_bytes(seed, &i, sizeof i), i % distinct};
        labels[row] = i == 1 ? 2 : i % 5 == 0;
    }
    assert_ok(make((pace_partition_request){{ROWS}, hashes, labels, 3}));
    for (int i = 0; i < ROWS; i++)
        held_out[reversed ? ROWS - 1 - made.samples[i] : made.samples[i]] =
            i >= made.counts[PACE_TRAIN_SET];
}

static void each_class_gives_its_share(void **state) {
    (void)state;
    bool held_out[ROWS], other[ROWS];
    split(held_out, ROWS, false, 1);
    int counts[2] = {0};
    for (int i = 0; i < ROWS; i++)
        counts[i % 5 == 0] += held_out[i];
    assert_true(counts[0] == 80 && counts[1] == 20 && !held_out[1]);
    split(other, ROWS, true, 1);
    assert_memory_equal(held_out, other, sizeof other);
    split(other, ROWS, false, 2);
    assert_memory_not_equal(held_out, other, sizeof other);
}

static void duplicates_stay_together(void **state) {
    (void)state;
    enum { DISTINCT = 301 }; /* so that duplicates have different labels */
    for (uint64_t seed = 0; seed < 50; seed++) {
        bool held_out[ROWS];
        split(held_out, DISTINCT, false, seed);
        for (int i = 0; i < ROWS; i++)
            assert_int_equal(held_out[i], held_out[i % DISTINCT]);
        /* Mixed groups cannot meet both quotas exactly. */
        assert_in_range(made.counts[PACE_VAL_SET], 90, 105);
        assert_false(held_out[1]);
    }
}

static void few_rows_give_one_or_an_error(void **state) {
    (void)state;
    pace_fingerprint hashes[] = {{1, 7}, {2, 8}, {3, 7}};
    pace_partition_request request = {{3}, hashes, (int32_t[]){0, 1, 0}, 2, 0.5};
    assert_fails(make(request), PACE_ERROR_INPUT, "3 rows, of which 2 differ in their tokens");
    hashes[2].seen = 9;
    for (int i = 0; i < 2; i++) {
        request.val_fraction = i ? 0.99 : 0.01;
        assert_ok(make(request));
        assert_true(made.counts[PACE_VAL_SET] == 1 && made.samples[2] != 1);
    }
}

static void what_occurs_in_training_is_not_scored(void **state) {
    (void)state;
    pace_fingerprint hashes[] = {{0, 7}, {0, 8}, {0, 8}, {0, 5}, {0, 7}, {0, 7}, {0, 6}};
    pace_partition_request request = {{2, 3, 2}, hashes, (int32_t[]){0, 1, 0, 1, 0, 0, 1}, 2};
    assert_ok(make(request));
    assert_memory_equal(made.samples, ((int64_t[]){0, 1, 3, 6}), 4 * sizeof(int64_t));
    assert_memory_equal(made.counts, ((int64_t[]){2, 1, 1}), sizeof made.counts);
    assert_memory_equal(made.leaked, ((int64_t[]){0, 2, 1}), sizeof made.leaked);
    hashes[6].seen = 8;
    assert_fails(make(request), PACE_ERROR_INPUT, "all of the test rows (2) also occur");
    hashes[3].seen = 8;
    assert_fails(make(request), PACE_ERROR_INPUT, "all of the validation rows (3) also occur");
    request.keeps_leaks = true;
    assert_ok(make(request));
    assert_memory_equal(made.counts, request.counts, sizeof made.counts);
}

/* It decides the split that a released run resumes on. */
static void the_hash_is_that_of_the_first_release(void **state) {
    (void)state;
    assert_int_equal(pace_hash_bytes(1, "a good film", 11), 0xA6DDE08055698788U);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_class_gives_its_share),
        cmocka_unit_test(duplicates_stay_together),
        cmocka_unit_test(few_rows_give_one_or_an_error),
        cmocka_unit_test(what_occurs_in_training_is_not_scored),
        cmocka_unit_test(the_hash_is_that_of_the_first_release),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    free(made.samples);
    return failed;
}

#include "support/support.h"

#include "models/bert/texts/texts.h"

#include <stdio.h>

enum { ROWS = 1000 };

static pace_error error;

/* Text i is the number i modulo `distinct`. Class 2 has one row, class 1 a fifth of them. */
static void split(bool *held_out, int distinct, bool reversed, uint64_t seed) {
    static char words[ROWS][16];
    pace_cell cells[ROWS];
    int32_t labels[ROWS];
    bool found[ROWS];
    for (int i = 0; i < ROWS; i++) {
        const int row = reversed ? ROWS - 1 - i : i;
        snprintf(words[i], sizeof words[i], "%d", i % distinct);
        cells[row] = pace_cell_of(words[i]);
        labels[row] = i == 1 ? 2 : i % 5 == 0;
    }
    const pace_texts texts = {
        .count = ROWS, .width = 1, .cells = cells, .labels = labels, .class_count = 3};
    assert_ok(pace_texts_split(&texts, 0.1, seed, found, &error));
    for (int i = 0; i < ROWS; i++)
        held_out[i] = found[reversed ? ROWS - 1 - i : i];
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

static void identical_texts_stay_together(void **state) {
    (void)state;
    enum { DISTINCT = 301 }; /* so that copies have different labels */
    for (uint64_t seed = 0; seed < 50; seed++) {
        bool held_out[ROWS];
        split(held_out, DISTINCT, false, seed);
        int held = 0;
        for (int i = 0; i < ROWS; i++) {
            assert_int_equal(held_out[i], held_out[i % DISTINCT]);
            held += held_out[i];
        }
        assert_in_range(held, 90, 105); /* mixed groups cannot meet both quotas exactly */
        assert_false(held_out[1]);
    }
}

static void few_rows_give_one_or_an_error(void **state) {
    (void)state;
    pace_cell cells[] = {{"a", 1}, {"b", 1}, {"a", 1}};
    const pace_texts texts = {
        .count = 3, .width = 1, .cells = cells, .labels = (int32_t[]){0, 1, 0}, .class_count = 2};
    bool held_out[3];
    assert_fails(pace_texts_split(&texts, 0.5, 0, held_out, &error), PACE_ERROR_INPUT, "too few");
    cells[2].text = "c";
    assert_fails(pace_texts_split(&texts, NAN, 0, held_out, &error), PACE_ERROR_USAGE, "share");
    for (int i = 0; i < 2; i++) {
        assert_ok(pace_texts_split(&texts, i ? 0.99 : 0.01, 0, held_out, &error));
        assert_true(held_out[0] != held_out[2] && !held_out[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_class_gives_its_share),
        cmocka_unit_test(identical_texts_stay_together),
        cmocka_unit_test(few_rows_give_one_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

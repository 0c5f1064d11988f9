/* What becomes a feature, and with which values. */
#include "logs.h"

#include "data/events/schema.h"

#include "base/random.h"

static const json_t *schema_of(const pace_events *events, size_t column, const char *key) {
    return json_object_get(json_array_get(json_object_get(events->schema, "columns"), column), key);
}

/* `roles` are those of the columns after the time, each followed by a space. */
static void assert_roles(const pace_events *events, const char *roles) {
    char found[256] = "";
    for (size_t i = 3; schema_of(events, i, "role"); i++)
        snprintf(found + strlen(found), 32, "%s ", json_string_value(schema_of(events, i, "role")));
    assert_string_equal(found, roles);
}

static void assert_features(const pace_events *events, const float *expected, size_t count) {
    assert_int_equal(events->count * events->feature_count, count);
    for (size_t i = 0; i < count; i++)
        assert_near(events->features[i], expected[i], 1e-6);
}

static void features_are_fitted_on_training_rows_only(void **state) {
    (void)state;
    const pace_events *events = load_text("src,dst,time,amount,kind\n"
                                          "a,b,1,1,pay\na,c,2,5,gift\na,b,3,,pay\na,c,4,1,gift\n"
                                          "a,b,5,5,\na,b,6,NA,pay\n"
                                          "a,c,7,9,loan\na,b,8,-1e30,loan\na,c,9,3,gift\n",
                                          NULL);
    /* clang-format off */
    static const float expected[] = { /* amount, blank; pay, gift, blank */
        -1, 0, 1, 0, 0,     1, 0, 0, 1, 0,     0, 1, 1, 0, 0,
        -1, 0, 0, 1, 0,     1, 0, 0, 0, 1,     0, 1, 1, 0, 0,
         3, 0, 0, 0, 0,   -16, 0, 0, 0, 0,     0, 0, 0, 1, 0};
    /* clang-format on */
    assert_int_equal(events->train_end, 6);
    assert_features(events, expected, PACE_COUNT(expected));
    assert_near(json_real_value(schema_of(events, 3, "mean")), 3, 0);
    assert_near(json_real_value(schema_of(events, 3, "scale")), 0.5, 0);
    assert_true(json_is_true(schema_of(events, 3, "flags_blanks")));
    assert_string_equal(json_string_value(json_array_get(schema_of(events, 4, "categories"), 1)),
                        "gift");
    assert_string_equal(json_string_value(json_object_get(events->schema, "time_unit")), "seconds");
    assert_contains(last_notes(), "features: \"amount\" (standardised); \"kind\" (2 categories); "
                                  "blanks flagged in 2 columns\n");
}

static void close_large_numbers_keep_their_differences(void **state) {
    (void)state;
    const pace_events *events = load_text("src;dst;time;x\na;b;1;9000000000,5\na;c;2;9000000001,"
                                          "5\na;b;3;9000000001\na;c;4;9000000002",
                                          OPTIONS(.val_fraction = 0.25, .test_fraction = 0.25));
    assert_features(events, (const float[]){-1, 1, 0, 2}, 4);
}

static double heavy_value(int row) {
    return exp(6 * pow(pace_random_unit(pace_random_at(6, (uint64_t)row)), 8)) * (row % 2 ? 5 : -5);
}

static void write_heavy_row(FILE *file, int row) {
    fprintf(file, "a,%d,%d,%.9g,%.9g", row % 3, row, heavy_value(row), heavy_value(row) / 1e9);
}

static void heavy_tails_go_by_their_signed_log(void **state) {
    (void)state;
    const pace_events *events =
        load_file(write_log("src,dst,time,x,tiny", 1000, write_heavy_row), NULL);
    double logs[1000], sum = 0, squares = 0;
    for (int row = 0; row < 1000; row++) {
        logs[row] = copysign(log1p(fabs(heavy_value(row))), heavy_value(row));
        sum += row < 700 ? logs[row] : 0;
        squares += row < 700 ? logs[row] * logs[row] : 0;
    }
    const double deviation = sqrt(squares / 700 - sum / 700 * sum / 700);
    for (int row = 0; row < 1000; row++) {
        assert_near(events->features[2 * row], (logs[row] - sum / 700) / deviation, 1e-5);
        assert_near(events->features[2 * row + 1], 0, 4);
    }
    assert_contains(last_notes(), "2 of 2 by their log");
}

static void write_mixed_row(FILE *file, int row) {
    fprintf(file, "a,%d,%d,%d,%d,%s,%d,7,note %d,,%d,c%d", row % 3, row, row % 4, row % 2,
            row % 2 ? "True" : "False", 3 * row + 5, row, 100 + row % 3, row % 50);
}

static void some_columns_are_features_only_when_asked_for(void **state) {
    (void)state;
    const char *path = write_log("src,dst,time,label,won,ok,serial,same,memo,unused,shop_id,city",
                                 500, write_mixed_row);
    const pace_events *events = load_file(path, NULL);
    assert_roles(events, "label binary binary row_id constant free_text empty category category ");
    assert_int_equal(events->feature_count, 3 + 32);
    assert_contains(last_notes(), "\"city\" (the commonest 32 of 50 categories)");
    assert_contains(last_notes(), "\"serial\" (row id); \"won\", \"ok\" (only 0 and 1");

    json_auto_t *earlier = json_deep_copy(events->schema);
    events = load_file(path, OPTIONS(.label = "won"));
    assert_false(pace_schemas_agree(earlier, events->schema));
    json_object_set_new(earlier, "format", json_integer(3)); /* whose runs must still resume */
    assert_true(pace_schemas_agree(earlier, events->schema));
    assert_roles(events, "label label category row_id constant free_text empty category category ");

    events = load_file(path, OPTIONS(.features = "label,won,7-8"));
    assert_roles(events, "number number ignored number number ignored ignored ignored ignored ");
    assert_near(events->features[1], -1, 1e-6);
    assert_near(events->features[3], 0, 0);
    events = load_file(path, OPTIONS(.ignore = "city,shop_id"));
    assert_true(events->feature_count == 0 && !events->features);
    assert_int_equal(load_file(path, OPTIONS(.features = "none"))->feature_count, 0);
}

/* Each column shows what it is only after the rows that are sampled. */
static void write_misleading_row(FILE *file, int row) {
    fprintf(file, "a;%d;%d;", row % 3, row);
    if (row < 1500)
        fprintf(file, "%d;%d;;;4", row % 2, row);
    else
        fprintf(file, "%d;%d;%d;%s;4,5", row % 5, row % 900, row % 7, row % 2 ? "x" : "z");
}

static void write_late_fault(FILE *file, int row) {
    fprintf(file, "a,%d,%d,%s", row % 3, row, row == 2500 ? "about 5" : "5");
}

static void late_rows_correct_the_first_impression(void **state) {
    (void)state;
    const pace_events *events =
        load_file(write_log("src;dst;time;p;q;r;w;x", 3000, write_misleading_row), NULL);
    assert_roles(events, "number number number category number ");
    assert_int_equal(events->feature_count, 1 + 1 + 2 + 3 + 1);
    assert_near(json_real_value(schema_of(events, 7, "mean")), 4 + 0.5 * 600 / 2100, 1e-12);
    assert_load_fails(
        write_log("src,dst,time,x", 3000, write_late_fault), NULL, PACE_ERROR_INPUT,
        "log.csv:2502: column \"x\": \"about 5\" is not a number; correct it, or leave");
}

static void features_must_be_finite(void **state) {
    (void)state;
    assert_load_fails(write_text("log.csv", "src,dst,time,x\na,b,1,2\na,c,2,-inf\n"), NULL,
                      PACE_ERROR_INPUT, "log.csv:3: column \"x\": \"-inf\" is infinite");
    assert_load_fails(write_text("log.csv", "src,dst,time,x\na,b,1,2\na,c,2,1e300\n"), NULL,
                      PACE_ERROR_INPUT, "is too large for a feature");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(features_are_fitted_on_training_rows_only),
        cmocka_unit_test(close_large_numbers_keep_their_differences),
        cmocka_unit_test(heavy_tails_go_by_their_signed_log),
        cmocka_unit_test(some_columns_are_features_only_when_asked_for),
        cmocka_unit_test(late_rows_correct_the_first_impression),
        cmocka_unit_test(features_must_be_finite),
    };
    return cmocka_run_group_tests(tests, enter_scratch, forget_logs);
}

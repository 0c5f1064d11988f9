/* Ids, labels and times that outlive the file, and later files that are read as the first was. */
#include "logs.h"

#include "data/events/clock.h"

static void nodes_keep_their_ids(void **state) {
    (void)state;
    static const char *const ids[] = {"007", "12", "999999999", "Zoë", "0"};
    const pace_events *events =
        load_text("src,dst,time\n999999999,Zoe\xCC\x88,2\n007,12.0,1\n0,12,3\n", NULL);
    assert_int_equal(events->node_count, PACE_COUNT(ids));
    for (size_t i = 0; i < PACE_COUNT(ids); i++)
        assert_string_equal(pace_ids_at(&events->ids, (int64_t)i).text.text, ids[i]);
    assert_memory_equal(events->rows, ((int64_t[]){1, 0, 2}), 3 * sizeof(int64_t));

    events = load_text("user,item,time\n1,1,1\n2,1,2\n1,2,3\n", NULL);
    assert_false(pace_ids_at(&events->ids, 0).is_second_kind);
    assert_true(pace_ids_at(&events->ids, 1).is_second_kind);
}

static void labels_are_any_two_values(void **state) {
    (void)state;
    static const struct {
        const char *no, *yes;
    } pairs[] = {{"0", "1"}, {"False", "TRUE"}, {"ok", "fraud"}, {"-1", "1"}, {"0", "churned"}};
    for (size_t i = 0; i < PACE_COUNT(pairs); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "src,dst,time,what\na,b,2,%s\na,c,1,%s\na,b,3,%s\na,b,4,\na,b,5,%s\na,b,6,%s\n",
                 pairs[i].yes, pairs[i].no, pairs[i].no, pairs[i].yes, pairs[i].no);
        const pace_events *events = load_text(text, OPTIONS(.label = "what"));
        assert_memory_equal(events->labels, ((int8_t[]){0, 1, 0, PACE_UNLABELLED, 1, 0}), 6);
    }
    const char *three = "src,dst,time,y\na,b,1,p\na,c,2,q\na,b,3,r\na,b,4,s\n";
    assert_load_fails(write_text("log.csv", three), OPTIONS(.label = "y"), PACE_ERROR_INPUT,
                      "log.csv:4: column \"y\": \"r\" is a third value");
    const char *spelled = "src,dst,time,y\na,b,1,2\na,c,2,-1.0\na,b,3,2.0\na,b,4,-1\na,b,5,2\n";
    assert_memory_equal(load_text(spelled, OPTIONS(.label = "y"))->labels,
                        ((int8_t[]){0, 1, 0, 1, 0}), 5);
    assert_null(load_text("src,dst,time,y\na,b,1,0\na,c,2,1\na,b,3,0\na,b,4,1\n", NULL)->labels);
}

static void write_sale(FILE *file, int row) {
    fprintf(file, "u%d,%s,%d,p%d,%d,%s\n", row % 7, row % 9 ? row % 2 ? "red" : "blue" : "", row,
            row % 5, row % 2,
            row == 3   ? ""
            : row % 50 ? "2.5"
                       : "90000");
}

static pace_status read_later(pace_events **out, const json_t *config, const char *text,
                              pace_error *error) {
    const pace_events_request request = {write_text("later.csv", text), .config = config,
                                         .is_unsplit = true};
    return pace_events_read(out, &request, error);
}

static void later_files_are_encoded_as_the_first(void **state) {
    (void)state;
    static const char *const forms[] = {
        "user,colour,time,item,label,price\nu1,red,50,p0,0,90000\n",
        "Price;extra;item;TIME;colour;user\n90000,0;x;p0;50;red;u1\n",
        "u1,red,50,p0,0,90000\n",
        "u1 red 50 p0 90000\n",
        "source,destination,ts,colour,price\nu1,p0,50,red,9e4\n",
    };
    pace_error error;
    const pace_events *first =
        load_file(write_log("user,colour,time,item,label,price", 200, write_sale), NULL);
    json_t *config = json_pack("{sO}", "table", first->schema);
    const int64_t width = first->feature_count;
    assert_int_equal(width, 5);
    float expected[5];
    memcpy(expected, first->features + 1 * width, 3 * sizeof(float));
    memcpy(expected + 3, first->features + 50 * width + 3, 2 * sizeof(float));
    pace_events *later = NULL;
    for (size_t i = 0; i < PACE_COUNT(forms); i++) {
        assert_ok(read_later(&later, config, forms[i], &error));
        assert_true(later->count == 1 && later->bipartite &&
                    later->list[0].time == first->list[50].time);
        assert_string_equal(pace_ids_at(&later->ids, later->list[0].destination).text.text, "p0");
        assert_memory_equal(later->features, expected, sizeof expected);
        pace_events_free(later);
    }
    assert_ok(read_later(&later, config, "user,colour,time,item,price\nu1,green,1,p0,\n", &error));
    assert_memory_equal(later->features, ((float[]){0, 0, 0, 0, 1}), sizeof expected);
    pace_events_free(later);
    assert_fails(read_later(&later, config, "u1,red,50,p0\n", &error), PACE_ERROR_INPUT,
                 "has 4 columns, and the run's file had 6");
    assert_fails(
        read_later(&later, config, "user,colour,time,item,price\nu1,red,2024-01-01,p0,1\n", &error),
        PACE_ERROR_INPUT, "holds dates, and the run's times were plain seconds");
    json_decref(config);
}

static void times_are_written_as_they_are_read(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"s", "1289241911.72836"},
                                           {"ms", "-0.5"},
                                           {"days", "45000.25"},
                                           {"ns", "1700000000000000001"},
                                           {NULL, "2024-02-29T23:59:01.125Z"},
                                           {NULL, "1969-12-31T23:59:59.5Z"}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const pace_clock_form form = {cases[i][0] ? pace_time_unit_named(pace_cell_of(cases[i][0]))
                                                  : NULL,
                                      .nanoseconds_per_tick = 1};
        int64_t ticks = 0;
        assert_null(pace_time_parse(&ticks, pace_cell_of(cases[i][1]), (pace_time_spelling){0},
                                    form, !form.unit));
        assert_string_equal(pace_time_format(ticks, form).text, cases[i][1]);
    }
}

static void a_named_unit_beats_the_size_of_a_unix_time(void **state) {
    (void)state;
    const pace_clock_form form = {pace_time_unit_named(pace_cell_of("ms")),
                                  .nanoseconds_per_tick = 1000000};
    const pace_cell text = pace_cell_of("1700000500");
    int64_t ticks = 0;
    assert_null(pace_time_parse(&ticks, text, (pace_time_spelling){0}, form, true));
    assert_int_equal(ticks, 1700000500000);
    assert_null(pace_time_parse(&ticks, text, (pace_time_spelling){form.unit}, form, true));
    assert_int_equal(ticks, 1700000500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_keep_their_ids),
        cmocka_unit_test(labels_are_any_two_values),
        cmocka_unit_test(later_files_are_encoded_as_the_first),
        cmocka_unit_test(times_are_written_as_they_are_read),
        cmocka_unit_test(a_named_unit_beats_the_size_of_a_unix_time),
    };
    return cmocka_run_group_tests(tests, enter_scratch, forget_logs);
}

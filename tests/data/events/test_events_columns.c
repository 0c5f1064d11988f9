/* Which column is which, times, nodes, order and the split. */
#include "logs.h"

#include "base/random.h"

#include <inttypes.h>

static const int64_t second = 1000000000;
static const int64_t day = 86400 * INT64_C(1000000000);
static const int64_t january_31 = INT64_C(1706659200000000000);

/* ann → bob, bob → cy and ann → cy, on three days from `start`. */
static void assert_triangle(const pace_events *events, int64_t start, const char *text) {
    const pace_event expected[] = {{0, 1, start}, {1, 2, start + day}, {0, 2, start + 2 * day}};
    require(events->count == 3 && memcmp(events->list, expected, sizeof expected) == 0 &&
                events->seconds_per_tick == 1e-9 && events->feature_count == 0 && !events->features,
            "misread:\n%s\n%s", text, last_notes());
}

static void refuse(const char *text, const char *part) {
    assert_load_fails(write_text("log.csv", text), NULL, PACE_ERROR_INPUT, part);
}

static void every_spelling_gives_the_same_events(void **state) {
    (void)state;
    static const char *const forms[] = {
        "src,dst,time\nann,bob,1706659200\nbob,cy,1706745600\nann,cy,1706832000\n",
        "1 2 1706659200000\n2 3 1706745600000\n1 3 1706832000000\n",
        "1,2.0,1706659200000000\n2,3.0,1.7067456e15\n1e+00,3.0,1706832000000000.0\n",
        "7,007,1706659200000000000\n007,x,1706745600000000000\n7,x,1706832000000000000\n",
        "5,999999999,1706659200\n999999999,x,1706745600\n5,x,1706832000\n",
        "a;b;1706659200,0\nb;c;1706745600,0\na;c;1706832000,0\n",
        "Date,To,From\n2024-01-31,b,a\n2024-02-01,c,b\n2024-02-02,c,a\n",
        "a,b,20240131\nb,c,20240201\na,c,20240202\n",
        "a,c,02/02/2024\nb,c,02/01/2024\na,b,01/31/2024\n",
        "a,c,2.2.2024\nb,c,1.2.2024\na,b,31.1.2024\n",
        "a b 2024-01-31 00:00:00\nb c 2024-01-31 23:00-01:00\na c 2024-02-02 00:00\n",
        "time,date,x,y2\n0:00,31 Jan 2024,a,b\n24:00,31 Jan 2024,b,c\n0:00,2 Feb 2024,a,c\n",
        "2024-01-31T01:00+01:00,a,b\n2024-02-01T00:00Z,b,c\n2024-02-02 00:00,a,c\n",
        "t i j\n1706659200 1 2\n1706745600 2 3\n1706832000 1 3\n",
        "0,5,6,1706659200\n1,6,7,1706745600\n2,5,7,1706832000\n",
        ",u,i,ts,label,idx\n0,1,2,1706659200.0,0,1\n1,2,3,1706745600.0,3,2\n2,1,3,1706832000,0,3\n",
        "# FromNodeId\tToNodeId\tTime\n1\t2\t1706659200\n2\t3\t1706745600\n1\t3\t1706832000\n",
        "user_a,user_b,created_at\nJos\u00E9,b,2024-01-31\nb,c,2024-02-01\nJose\u0301,c,2024-02-02",
        "src,dst,day\na,b,19753\nb,c,19754\na,c,19755\n",
        "src,dst,day\na,b,1706659200\nb,c,1706745600\na,c,1706832000\n",
    };
    for (size_t i = 0; i < PACE_COUNT(forms); i++)
        assert_triangle(load_text(forms[i], OPTIONS(.shared_ids = true)), january_31, forms[i]);
}

static void flags_settle_what_could_be_read_two_ways(void **state) {
    (void)state;
    const char *text = "a,b,01/02/2024\nb,c,02/02/2024\na,c,03/02/2024\n";
    refuse(text, "log.csv:1: column 3: \"01/02/2024\" could have the day or the month first");
    assert_triangle(load_text(text, OPTIONS(.date_order = "dmy")), january_31 + day, text);
    assert_int_equal(load_text(text, OPTIONS(.date_order = "mdy"))->list[0].time,
                     january_31 - 29 * day);

    text = "x,y2,sent,read\na,b,2024-01-31,2024-03-01\nb,c,2024-02-01,2024-03-01\n"
           "a,c,2024-02-02,2024-03-02\n";
    refuse(text, "columns \"sent\" and \"read\" could both be the time; name one with --time");
    assert_triangle(load_text(text, OPTIONS(.time = "Sent")), january_31, text);
    assert_contains(last_notes(), "left out: \"read\" (another date)");

    text = "src,dst,ts,settled_at,due_date\na,b,1706659200,1706900000,20240301\n"
           "b,c,1706745600,1706800000,20240207\na,c,1706832000,1706850000,20240209\n";
    assert_triangle(load_text(text, NULL), january_31, text);
    assert_contains(last_notes(), "left out: \"settled_at\", \"due_date\" (another date)");
    assert_int_equal(load_text(text, OPTIONS(.features = "settled_at"))->feature_count, 1);

    text = "src,dst,date\na,b,45322\nb,c,45323\na,c,45324\n";
    refuse(text, "--time-unit days");
    assert_triangle(load_text(text, OPTIONS(.time_unit = "days")), 45322 * day, text);

    text = "0,b,a\n24,c,b\n48,c,a\n";
    assert_triangle(
        load_text(text, OPTIONS(.source = "3", .destination = "2", .time = "1", .time_unit = "h")),
        0, text);
    refuse("1,2,5,60\n2,3,6,70\n1,3,7,80\n", "columns 3 and 4 could both be the time");
    refuse("user,item,page,t\n1,2,3,4\n2,3,4,5\n", "could both be the destination");
}

static void write_numbered_payment(FILE *file, int row) {
    fprintf(file, "P%d,%d,%d,%d", row * 7 % 200, row % 7, row % 5, 1706659200 + row);
}

static void write_sparse_row(FILE *file, int row) {
    fprintf(file, "P%d,%d,%d", row, row % 5, 1706659200 + row);
}

static void a_doubtful_column_is_not_taken_by_position(void **state) {
    (void)state;
    const char *path = write_log("reference,account,party,date", 200, write_numbered_payment);
    assert_load_fails(path, NULL, PACE_ERROR_INPUT, "add: --src account --dst party --bipartite");
    assert_load_fails(path, OPTIONS(.source = "account"), PACE_ERROR_INPUT,
                      "\"reference\" and \"party\" could both be the destination");
    assert_int_equal(
        load_file(path, OPTIONS(.source = "2", .destination = "3", .shared_ids = true))->node_count,
        7);
    assert_int_equal(load_file(path, OPTIONS(.ignore = "reference", .bipartite = true))->node_count,
                     12);
    assert_int_equal(load_file(write_log("", 200, write_numbered_payment), NULL)->node_count, 207);
    assert_int_equal(load_file(write_log("a,b,t", 200, write_sparse_row), NULL)->node_count, 205);

    refuse("user_id,url,source,ts\n1,/a,ad,1\n2,/b,mail,2\n1,/b,ad,3\n",
           "add: --src user_id --dst url");
    load_text("user_id,sender,ts\n1,4,1\n2,5,2\n1,5,3\n", NULL);
    assert_contains(last_notes(), "source \"sender\", destination \"user_id\"");
}

static void write_month_first_row(FILE *file, int row) {
    fprintf(file, "%d,x%d,1/%d/2024 1:00 +02:00", row % 7, row % 5, 1 + row / 200);
}

static void a_late_row_settles_the_order_of_all_dates(void **state) {
    (void)state;
    const pace_events *events = load_file(write_log("", 3000, write_month_first_row), NULL);
    for (int row = 0; row < 3000; row++)
        assert_int_equal(events->list[row].time,
                         january_31 + (row / 200 - 30) * day - 3600 * second);
    assert_contains(last_notes(), "month first");
}

static void write_row_that_stops_rising(FILE *file, int row) {
    fprintf(file, "%d,x%d,%d,%d", row % 7, row % 5, row % 1500, row * 37 % 101);
}

static void a_time_chosen_for_rising_must_keep_rising(void **state) {
    (void)state;
    load_file(write_log("", 1500, write_row_that_stops_rising), NULL);
    assert_contains(last_notes(), "time column 3");
    assert_load_fails(write_log("", 1600, write_row_that_stops_rising), NULL, PACE_ERROR_INPUT,
                      "column 3 rises like a time only in the first rows");
}

static void ticks_grow_only_when_they_must(void **state) {
    (void)state;
    const pace_events *events =
        load_text("a,b,-1.000000001\nb,c,0\na,c,9223372036.854775807", NULL);
    assert_int_equal(events->list[0].time, -second - 1);
    assert_int_equal(events->list[2].time, INT64_MAX);
    events = load_text("a,b,1\nb,c,2\nb,c,3\na,c,5000000000000\n", NULL);
    assert_near(events->seconds_per_tick, 1e-6, 0);
    assert_int_equal(events->list[1].time, 2000000);
    assert_near(pace_events_elapsed(events, events->list[0].time, events->list[3].time), 5e12 - 1,
                1e-2);
}

static void users_and_items_are_separate_nodes(void **state) {
    (void)state;
    const char *jodie = "user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n"
                        "0,0,0.0,0,0.5,-1,7.5\n1,0,36.0,1,1.5,-3,2.5\n0,1,77.0,0,2.5,0,1.5\n"
                        "1,1,131.0,0,3.5,2,0.5\n";
    const pace_events *events = load_text(jodie, NULL);
    assert_true(events->bipartite && events->node_count == 4 && events->feature_count == 3);
    assert_int_equal(events->destination_count, 2);
    assert_memory_equal(events->destinations, ((uint32_t[]){1, 3}), 2 * sizeof(uint32_t));
    assert_contains(last_notes(), "left out: \"state_label\" (label)");
    assert_contains(last_notes(), "nodes: 2 sources and 2 destinations");
    assert_int_equal(load_text(jodie, OPTIONS(.shared_ids = true))->node_count, 2);
    assert_int_equal(load_text("0,0,1\n1,0,2\n0,1,3\n", OPTIONS(.bipartite = true))->node_count, 4);
    load_text("source,userId,movieId,ts\nweb,1,2,5\nweb,2,3,6\nNULL,NULL,2,7\n",
              OPTIONS(.as_written = true));
    assert_contains(last_notes(), "source \"userId\", destination \"movieId\"");
    assert_contains(last_notes(), "log.csv:4: \"NULL\" is taken as the id of a node");
}

static int64_t shuffled_time(int row) {
    const int64_t bound = row % 2 ? 40 : INT64_C(1) << 50;
    return pace_random_below(pace_random_at(5, (uint64_t)row), bound) - bound / 2;
}

static void write_shuffled_row(FILE *file, int row) {
    fprintf(file, "%d,x%d,%" PRId64 ",%d", row, row % 2, shuffled_time(row), row);
}

static void sorting_is_stable_and_carries_the_features(void **state) {
    (void)state;
    enum { ROWS = 20000 };
    const pace_events *events = load_file(write_log("src,dst,t,row", ROWS, write_shuffled_row),
                                          OPTIONS(.features = "row", .time_unit = "ns"));
    assert_contains(last_notes(), "sorted by time");
    const json_t *column = json_array_get(json_object_get(events->schema, "columns"), 3);
    const double mean = json_real_value(json_object_get(column, "mean"));
    const double scale = json_real_value(json_object_get(column, "scale"));
    uint32_t nodes = 0;
    for (int i = 0, previous = -1; i < ROWS; i++) {
        const pace_event *event = &events->list[i];
        const int row = (int)lround(events->features[i] / scale + mean);
        assert_int_equal(event->time, shuffled_time(row));
        assert_true(i == 0 || event->time > event[-1].time ||
                    (event->time == event[-1].time && row > previous));
        assert_int_equal(event->source, nodes++);
        nodes += event->destination == nodes;
        previous = row;
    }
    assert_int_equal(events->node_count, ROWS + 2);
}

/* Each character of `times` is one event's time. */
static void assert_split(const char *times, const pace_events_options *options, int64_t train_end,
                         int64_t val_end) {
    char text[512] = "src,dst,time\n";
    for (size_t i = 0; times[i]; i++)
        snprintf(text + strlen(text), 16, "a,%zu,%d\n", i % 2, times[i]);
    const pace_events *events = load_text(text, options);
    assert_int_equal(events->train_end, train_end);
    assert_int_equal(events->val_end, val_end);
}

static void the_split_keeps_equal_times_together(void **state) {
    (void)state;
    assert_split("abcdefghijklmnopqrst", NULL, 14, 17);
    assert_split("abcdefghijklmnnpqqst", NULL, 15, 18);
    assert_split("abcdefghijklmnopqrst", OPTIONS(.val_fraction = 0.25, .test_fraction = 0.5), 5,
                 10);
    assert_split("abcdefghijklmnopqrst", OPTIONS(.test_fraction = -1), 17, 20);
    assert_split("abcdefghijklmnopqrst", OPTIONS(.val_fraction = -1), 17, 17);
    assert_split("aaaaaaaaaaaaaaaaaaaa", OPTIONS(.val_fraction = -1, .test_fraction = -1), 20, 20);
    assert_split("abbbbbbbbbbbbbbbbbbb", OPTIONS(.test_fraction = -1), 1, 20);
    assert_split("aaaaaaaaaaaaaaaaaabc", NULL, 18, 19);
    assert_split("abcccccccccccccccccc", NULL, 1, 2);
    assert_contains(last_notes(), "the split was moved");
}

static void bad_logs_get_one_clear_line(void **state) {
    (void)state;
    refuse("src,dst,time\na,b,1\nb,c,NaN\na,c,3\n",
           "log.csv:3: column \"time\": \"NaN\" is not a number");
    refuse("src,dst,time\na,b,1\nb,c,inf\na,c,3\n", "\"inf\" is infinite");
    refuse("src,dst,time\na,b,1\nb,c,1e99\na,c,3\n", "is too large for a time");
    refuse("src,dst,time\na,b,1\nb,c,\n", "every event needs a time");
    refuse("src,dst,time\na,b,12/31\n", "log.csv:2: column \"time\": \"12/31\" has no year");
    refuse("src,dst,time\na,b,31/01/2024\na,c,01/31/2024\n", "has the month first");
    refuse("src,dst,time\na,b,1706659200\nb,c,1706659201\na,c,1706659202000\n",
           "log.csv:4: column \"time\": \"1706659202000\" is no Unix time in seconds");
    refuse("src,dst,time\na,b,1\nb,,2\n", "log.csv:3: column \"dst\": \"\" is blank");
    refuse("a b 2024-01-31 1:00 PM\nb c 2024-01-31 2:00 AM\n", "seems part of the time");
    refuse("a,a,1\na,a,2\na,a,3\n", "has only one node");
    refuse("a,z,1\nb,z,2\nc,z,3\n", "has only one destination");
    refuse("src,dst,time\na,b,1\nb,c,1\na,c,2\n", "two distinct times, too few to split");
    refuse("1,2\n2,3\n", "has 2 columns, and events need three");
    refuse("src,dst,amount\na,b,1\nb,c,2\na,c,3\n", "no column looks like the time");
    refuse("a,b,4\nb,c,-2\na,c,1\n", "no column looks like the time");
    refuse("src,amount,time\na,1,1\nb,2,2\n", "no column looks like the destination");
}

static void bad_options_are_usage_errors(void **state) {
    (void)state;
    const char *path = write_text("log.csv", "src,dst,time\na,b,1\nb,c,2\na,c,3\n");
    const pace_status usage = PACE_ERROR_USAGE;
    assert_load_fails(path, OPTIONS(.source = "from"), usage, "--src: log.csv has no column");
    assert_load_fails(path, OPTIONS(.source = "1", .ignore = "src"), usage, "already names");
    assert_load_fails(path, OPTIONS(.time_unit = "weeks"), usage, "--time-unit is");
    assert_load_fails(path, OPTIONS(.date_order = "ymd"), usage, "--date-order is");
    assert_load_fails(path, OPTIONS(.decimal = "dot"), usage, "--decimal is");
    assert_load_fails(path, OPTIONS(.val_fraction = 0.9), usage, "together below 1");
    assert_load_fails(path, OPTIONS(.test_fraction = NAN), usage, "0 or above");
    assert_load_fails(path, OPTIONS(.bipartite = true, .shared_ids = true), usage, "not both");
}

static const pace_events *assert_public(const char *name, int64_t count, int64_t nodes,
                                        int64_t features) {
    const char *path = public_data(name);
    if (!path)
        skip();
    const pace_events *events = load_file(path, NULL);
    assert_int_equal(events->count, count);
    assert_int_equal(events->node_count, nodes);
    assert_int_equal(events->feature_count, features);
    assert_false(events->generated);
    return events;
}

static void public_logs_load_as_they_are(void **state) {
    (void)state;
    const pace_events *events = assert_public("events/wikipedia_nofeat.csv", 157474, 9227, 0);
    assert_int_equal(events->destination_count, 1000);
    assert_int_equal(events->train_end, 110232);
    assert_public("events/ml_enron.csv", 125235, 184, 0);
    events = assert_public("events/CollegeMsg.txt.gz", 59835, 1899, 0);
    assert_string_equal(events->sha256,
                        "50ae2d98ed3bad9ddb18dbd495a89e5e10cfb8f7e86932827db29fc41b41f9fa");
    events = assert_public("events/soc-sign-bitcoinotc.csv.gz", 35592, 5881, 1);
    assert_int_equal(events->list[0].time, INT64_C(1289241911728360000));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_events),
        cmocka_unit_test(flags_settle_what_could_be_read_two_ways),
        cmocka_unit_test(a_doubtful_column_is_not_taken_by_position),
        cmocka_unit_test(a_late_row_settles_the_order_of_all_dates),
        cmocka_unit_test(a_time_chosen_for_rising_must_keep_rising),
        cmocka_unit_test(ticks_grow_only_when_they_must),
        cmocka_unit_test(users_and_items_are_separate_nodes),
        cmocka_unit_test(sorting_is_stable_and_carries_the_features),
        cmocka_unit_test(the_split_keeps_equal_times_together),
        cmocka_unit_test(bad_logs_get_one_clear_line),
        cmocka_unit_test(bad_options_are_usage_errors),
        cmocka_unit_test(public_logs_load_as_they_are),
    };
    return cmocka_run_group_tests(tests, enter_scratch, forget_logs);
}

/* Labels that cannot be learnt, and features that give them away. */
#include "logs.h"

#include "base/random.h"
#include "data/events/events.h"
#include "data/events/leaks.h"

static double draw(int row, int stream) {
    return pace_random_unit(pace_random_at((uint64_t)stream, row));
}

static double normal(int row, int stream) {
    return sqrt(-2 * log(1 - draw(row, stream))) * cos(2 * M_PI * draw(row, stream + 1));
}

/* Reads "log.csv" as training does, with the label "y". */
static pace_status check(const char *nodes, pace_events_options *options, pace_error *error) {
    options->label = "y";
    const pace_events_request request = {"log.csv", options, .has_node_table = nodes != NULL};
    pace_events *events = NULL;
    pace_status status = pace_events_read(&events, &request, error);
    if (status == PACE_OK && nodes)
        status = pace_events_add_node_table(events, nodes, options, NULL, error);
    if (status == PACE_OK)
        status = pace_labels_check(events, &request, error);
    pace_events_free(events);
    return status;
}

static bool write_start(FILE *file, int row, double rate) {
    const bool label = draw(row, 1) < rate;
    fprintf(file, "%d,%d,%d,%d", (int)(99 * draw(row, 2)), (int)(99 * draw(row, 3)), row, label);
    return label;
}

static void write_leaks(FILE *file, int row) {
    const bool label = write_start(file, row, 0.1), slips = row % 500 == 0;
    fprintf(file, ",%s,%.3f,%.4f,%s,%d", label != slips ? "chargeback" : "settled",
            normal(row, 4) + 3 * label, draw(row, 6) - label, label ? "" : "12.5",
            label ? 3 : 1 + 4 * (row % 2));
}

static void every_leak_is_named_with_the_flags_that_settle_it(void **state) {
    (void)state;
    pace_error error;
    write_log("src,dst,time,y,status,honest,score,paid out,stage", 3000, write_leaks);
    assert_fails(
        check(NULL, OPTIONS(), &error), PACE_ERROR_INPUT,
        "each of \"status\", \"score\", \"paid out\", \"stage\" alone gives the label \"y\"");
    assert_contains(error.message, "--ignore 'status,score,paid out,stage';");
    assert_contains(error.message, "--features 'status,honest,score,paid out,stage'");
    assert_fails(check(NULL, OPTIONS(.ignore = "status,score,8"), &error), PACE_ERROR_INPUT,
                 "--ignore status,score,8,stage;");
    assert_ok(check(NULL, OPTIONS(.ignore = "status,score,paid out,stage"), &error));
    assert_ok(check(NULL, OPTIONS(.features = "status,honest,score,paid out,stage"), &error));
}

/* Only some of the labelled events have been charged back and refunded yet. */
static void write_lagging(FILE *file, int row) {
    const bool label = write_start(file, row, 0.03), is_known = label && draw(row, 4) < 0.85;
    fprintf(file, ",%s,%.2f,%s",
            is_known  ? "chargeback"
            : row % 3 ? "ok"
                      : "pending",
            is_known * draw(row, 5) * 100, label && draw(row, 6) < 0.5 ? "stolen" : "fine");
}

static void a_column_that_marks_most_of_a_label_and_nothing_else_leaks(void **state) {
    (void)state;
    pace_error error;
    write_log("src,dst,time,y,status,refund,card", 10000, write_lagging);
    assert_fails(check(NULL, OPTIONS(), &error), PACE_ERROR_INPUT, "--ignore status,refund;");
}

static void write_many_leaks(FILE *file, int row) {
    const bool label = write_start(file, row, 0.5);
    for (int i = 0; i < 100; i++)
        fprintf(file, ",%.2f", draw(row, 9 + i) + (i == 50 ? 0 : 2 * label));
}

static void many_leaks_are_named_by_ranges(void **state) {
    (void)state;
    pace_error error;
    char header[1024] = "src,dst,time,y";
    for (int i = 0; i < 100; i++)
        sprintf(strchr(header, '\0'), ",value%d", i);
    write_log(header, 200, write_many_leaks);
    assert_fails(check(NULL, OPTIONS(), &error), PACE_ERROR_INPUT, "--ignore 5-54,56-104;");
    assert_contains(error.message, "--features 5-104");
}

/* The alarm flags every rare label, and twice as many events without one. */
static void write_honest(FILE *file, int row) {
    const bool label = write_start(file, row, 0.01);
    fprintf(file, ",%s,%.3f,r%d,%.6f,c%d", label || draw(row, 4) < 0.02 ? "alarm" : "calm",
            normal(row, 5) + 4 * label, row, draw(row, 7), row / 2);
}

static void write_separable(FILE *file, int row) {
    fprintf(file, ",%.3f", draw(row, 4) + 2 * write_start(file, row, 0.4));
}

/* One of eight users has the label in all events, and happens to be the oldest. */
static void write_few_users(FILE *file, int row) {
    fprintf(file, "%d,%d,%d,%d,%d", row % 8, 10 + row % 7, row, row % 8 == 7, 20 + row % 8);
}

static void honest_features_and_small_samples_pass(void **state) {
    (void)state;
    pace_error error;
    write_log("src,dst,time,y,rule,strong,receipt,noise,card", 6000, write_honest);
    assert_ok(check(NULL, OPTIONS(), &error));
    write_log("src,dst,time,y,amount", 60, write_separable);
    assert_ok(check(NULL, OPTIONS(), &error));
    write_log("src,dst,time,y,amount", 120, write_separable);
    assert_fails(check(NULL, OPTIONS(), &error), PACE_ERROR_INPUT, "\"amount\" alone gives");
    write_log("src,dst,time,y,age", 2000, write_few_users);
    assert_ok(check(NULL, OPTIONS(), &error));
}

static void write_with_either_end(FILE *file, int row) {
    const int source = (int)(99 * draw(row, 2)), destination = (int)(99 * draw(row, 3));
    fprintf(file, "%d,%d,%d,%d,%.2f", source, destination, row,
            source % 9 == 0 || destination % 9 == 0, draw(row, 4));
}

static const char *write_nodes(int step) {
    FILE *file = fopen("nodes.csv", "w");
    require(file, "writing nodes.csv");
    fputs("id,age,banned,risk\n", file);
    for (int node = 0; node < 99; node += step)
        fprintf(file, "%d,%d,%d,%.2f\n", node, (int)(80 * draw(node, 5)), node % 9 == 0,
                draw(node, 6) + (node % 9 == 0));
    fclose(file);
    return "nodes.csv";
}

static void a_table_of_nodes_can_leak(void **state) {
    (void)state;
    pace_error error;
    write_log("src,dst,time,y,risk", 2000, write_with_either_end);
    assert_fails(check(write_nodes(1), OPTIONS(.features = "risk"), &error), PACE_ERROR_INPUT,
                 "--ignore banned,node:risk;");
    assert_contains(error.message, "--features risk,age,banned,node:risk");
    assert_ok(check("nodes.csv", OPTIONS(.ignore = "banned,node:risk"), &error));
    assert_ok(check("nodes.csv", OPTIONS(.features = "risk,age,banned,node:4"), &error));
    assert_fails(check("nodes.csv", OPTIONS(.ignore = "baned"), &error), PACE_ERROR_USAGE,
                 "no column \"baned\"");
    assert_fails(check(write_nodes(9), OPTIONS(), &error), PACE_ERROR_INPUT,
                 "whether a node has a row");
}

static void a_label_needs_both_values_in_training(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"00000", "has only the value \"0\""},
                                           {"-----", "has no value"},
                                           {"00001", "no training event has the value \"1\""},
                                           {"11100", "no training event has the value \"0\""},
                                           {"---01", "no training event has a value"}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_error error;
        char text[128] = "src,dst,time,y\n";
        for (int row = 0; row < 5; row++)
            sprintf(strchr(text, '\0'), "1,%d,%d,%c\n", row % 2, row, cases[i][0][row]);
        write_text("log.csv", text);
        assert_fails(check(NULL, OPTIONS(), &error), PACE_ERROR_INPUT, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_leak_is_named_with_the_flags_that_settle_it),
        cmocka_unit_test(a_column_that_marks_most_of_a_label_and_nothing_else_leaks),
        cmocka_unit_test(many_leaks_are_named_by_ranges),
        cmocka_unit_test(honest_features_and_small_samples_pass),
        cmocka_unit_test(a_table_of_nodes_can_leak),
        cmocka_unit_test(a_label_needs_both_values_in_training),
    };
    return cmocka_run_group_tests(tests, enter_scratch, forget_logs);
}

/* Daily data: what memory makes of a node's events at one time. */
#include "support/training.h"

#include "models/tgn/step.h"

enum { NODES = 6, DAY = 4, COUNT = 3 * DAY, WIDTH = 4 };

/* Node 0 meets four others on each of three days, in the given order. */
static void remember(const int order[DAY], bool mean, float memory[WIDTH]) {
    pace_event list[COUNT + 1] = {[COUNT] = {0, 5, 3}};
    float features[COUNT + 1] = {0};
    for (int i = 0; i < COUNT; i++) {
        const uint32_t other = 1 + (uint32_t)order[i % DAY];
        list[i] = other % 2 ? (pace_event){0, other, i / DAY} : (pace_event){other, 0, i / DAY};
        features[i] = (float)other;
    }
    const pace_events events = {.list = list,
                                .count = COUNT + 1,
                                .train_end = COUNT + 1,
                                .seconds_per_tick = 86400,
                                .node_count = NODES,
                                .features = features,
                                .feature_count = 1};
    const pace_tgn_settings settings = {
        WIDTH, 4, 4, 2, 1, .mean_messages = mean, .batch = 3, .isa = pace_isa_best(), .threads = 1};
    pace_error error;
    pace_graph graph = pace_graph_of(&events, &settings);
    pace_trainer trainer = {0};
    assert_ok(pace_graph_reserve_all(&graph, &error));
    assert_ok(pace_trainer_open(&trainer, &graph, &settings, &error));
    pace_tgn_run(&trainer, &(pace_tgn_pass){PACE_REMEMBER, COUNT / 3});
    assert_int_equal(graph.nodes[0].tied, mean ? DAY : 1);
    memcpy(memory, graph.memory.data, WIDTH * sizeof *memory);
    pace_trainer_free(&trainer);
    pace_graph_free(&graph);
}

static void the_mean_does_not_depend_on_the_rows_order(void **state) {
    (void)state;
    for (int mean = 0; mean < 2; mean++) {
        float one[WIDTH], other[WIDTH], apart = 0;
        remember((int[]){0, 1, 2, 3}, mean, one);
        remember((int[]){3, 1, 2, 0}, mean, other);
        for (int i = 0; i < WIDTH; i++)
            apart += fabsf(one[i] - other[i]);
        assert_true(one[0] != 0 && (mean ? apart < 1e-6 : apart > 1e-2));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mean_does_not_depend_on_the_rows_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

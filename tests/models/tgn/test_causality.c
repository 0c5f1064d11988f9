/* An event is scored from strictly earlier events alone. */
#include "support/training.h"

#include "models/tgn/baselines.h"
#include "models/tgn/step.h"

enum { NODES = 12, COUNT = 240, FEATURES = 2 };

typedef struct small_log {
    pace_event list[COUNT];
    float features[COUNT][FEATURES];
    uint32_t destinations[NODES];
} small_log;

static void draw_event(small_log *log, int64_t index, pace_random *random) {
    log->list[index].source = (uint32_t)pace_random_below(pace_random_next(random), NODES);
    log->list[index].destination = (uint32_t)pace_random_below(pace_random_next(random), NODES);
    for (int i = 0; i < FEATURES; i++)
        log->features[index][i] = (float)pace_random_unit(pace_random_next(random));
}

static double score_of(small_log *log, int64_t event, int64_t batch) {
    const pace_events events = {.list = log->list,
                                .count = COUNT,
                                .train_end = COUNT,
                                .val_end = 0, /* makes room for every event's score */
                                .seconds_per_tick = 1,
                                .node_count = NODES,
                                .destinations = log->destinations,
                                .destination_count = NODES,
                                .features = log->features[0],
                                .feature_count = FEATURES};
    const pace_tgn_settings settings = {
        8, 8, 8, 4, 2, .pair_history = true, .batch = batch, .isa = pace_isa_best(), .threads = 1};
    pace_error error;
    pace_tgn_network network = {0};
    assert_ok(pace_tgn_network_open(&network, &events, &settings, &error));
    pace_tgn_run(&network, &(pace_tgn_pass){.purpose = PACE_SCORE, .batches = event / batch + 1});
    const double score = network.positives[event];
    pace_tgn_network_free(&network);
    return score;
}

static void a_score_ignores_all_that_is_not_earlier(void **state) {
    (void)state;
    pace_random random = {.key = 4};
    for (int round = 0; round < 40; round++) {
        small_log log = {0};
        for (int64_t i = 0, time = 0; i < COUNT; i++) {
            time += pace_random_below(pace_random_next(&random), 6) == 0;
            log.list[i].time = time;
            log.destinations[i % NODES] = (uint32_t)(i % NODES);
            draw_event(&log, i, &random);
        }
        const int64_t event = 100 + 3 * round, batch = 1 + round % 8 * 5;
        const double score = score_of(&log, event, batch);

        int64_t last_earlier = 0;
        for (int64_t i = 0; i < COUNT; i++) {
            if (log.list[i].time < log.list[event].time)
                last_earlier = i;
            else if (i != event)
                draw_event(&log, i, &random);
        }
        log.features[event][0] += 1;
        assert_near(score_of(&log, event, batch), score, 0);

        log.list[last_earlier].source = log.list[event].source;
        log.features[last_earlier][0] += 1;
        assert_true(score_of(&log, event, batch) != score);
    }
}

static void assert_nothing_is_learnt(const char *data) {
    static const char *const scores[] = {"quality.test.ap", "quality.baselines.pair_seen.ap",
                                         "quality.baselines.latest_meeting.ap"};
    pace_error error;
    pace_run *run = NULL;
    const pace_train_options options = {
        .out = "run", .overwrite = true, .epochs = 2, .learning_rate = 0.01};
    assert_ok(train_small(&run, data, options, &error));
    for (size_t i = 0; i < PACE_COUNT(scores); i++)
        assert_near(number_at(run, scores[i]), 0.5, 0.03);
    pace_run_free(run);
}

static void random_destinations_score_as_chance(void **state) {
    (void)state;
    generate("random.csv",
             (pace_generate_options){
                 .events = 20000, .nodes = 400, .features = 2, .random_destinations = true});
    assert_nothing_is_learnt("random.csv");

    char *text = read_bytes("random.csv", NULL), *rest = NULL;
    FILE *file = fopen("tripled.csv", "w");
    require(file, "cannot write");
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        for (int copy = 0; copy < (*line >= '0' && *line <= '9' ? 3 : 1); copy++)
            fprintf(file, "%s\n", line);
    fclose(file);
    free(text);
    assert_nothing_is_learnt("tripled.csv");
}

static void generated_structure_is_learnt(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    assert_ok(train_small(&run, generate("events.csv", (pace_generate_options){.events = 20000}),
                          (pace_train_options){.out = "learnt", .epochs = 2, .learning_rate = 0.01},
                          &error));
    assert_true(number_at(run, "quality.test.ap") > 0.8);
    assert_true(number_at(run, "quality.test.ap") >
                number_at(run, "quality.baselines.pair_seen.ap"));
    pace_run_free(run);
}

/* Every negative is node 2. The test's pairs last met 10 s ago, never (only at the same time), and
 * 2 s ago in the other direction; its negatives 5 s ago, 5 s ago and never. */
static void baselines_by_hand(void **state) {
    (void)state;
    pace_event list[] = {{0, 1, 0}, {0, 2, 5}, {3, 0, 10}, {0, 1, 10}, {0, 3, 10}, {1, 0, 12}};
    const pace_events events = {.list = list,
                                .count = 6,
                                .val_end = 3,
                                .seconds_per_tick = 1,
                                .destinations = (uint32_t[]){2},
                                .destination_count = 1};
    pace_error error;
    pace_pairs pairs = {0};
    double positives[3], negatives[3];
    assert_ok(pace_pairs_open(&pairs, &events, &error));
    const pace_baselines scores = pace_baselines_score(&events, &pairs, 0, positives, negatives);
    assert_near(scores.pair_seen.average_precision, 0.5, 1e-12);
    assert_near(scores.latest_meeting.average_precision, (1 + 0.5 + 0.5) / 3, 1e-12);
    assert_near(scores.latest_meeting.auc, (3 + 1 + 0.5) / 9, 1e-12);
    pace_pairs_free(&pairs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_score_ignores_all_that_is_not_earlier),
        cmocka_unit_test(random_destinations_score_as_chance),
        cmocka_unit_test(generated_structure_is_learnt),
        cmocka_unit_test(baselines_by_hand),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

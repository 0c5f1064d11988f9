/* An event is scored from strictly earlier events alone. */
#include "support/training.h"

#include "models/tgn/quality.h"
#include "models/tgn/rules.h"

enum { NODES = 12, COUNT = 240, FEATURES = 2 };

typedef struct small_log {
    pace_event list[COUNT];
    float features[COUNT][FEATURES];
    int8_t labels[COUNT];
    uint32_t destinations[NODES];
    int64_t count;
} small_log;

static void draw_event(small_log *log, int64_t index, pace_random *random) {
    log->list[index].source = (uint32_t)pace_random_below(pace_random_next(random), NODES);
    log->list[index].destination = (uint32_t)pace_random_below(pace_random_next(random), NODES);
    for (int i = 0; i < FEATURES; i++)
        log->features[index][i] = (float)pace_random_unit(pace_random_next(random));
    log->labels[index] = (int8_t)(pace_random_below(pace_random_next(random), 3) - 1);
}

static small_log draw_log(pace_random *random) {
    small_log log = {.count = COUNT};
    for (int64_t i = 0, time = 0; i < COUNT; i++) {
        time += pace_random_below(pace_random_next(random), 6) == 0;
        log.list[i].time = time;
        log.destinations[i % NODES] = (uint32_t)(i % NODES);
        draw_event(&log, i, random);
    }
    return log;
}

static pace_negatives negatives_of(const pace_events *events) {
    return (pace_negatives){events->destinations, events->destination_count};
}

static pace_tgn_settings model_of(int format, double label_delay, int64_t batch) {
    return (pace_tgn_settings){8,
                               8,
                               8,
                               4,
                               2,
                               .pair_history = true,
                               .pair_context = true,
                               .mean_messages = true,
                               .mixed_negatives = format >= 3,
                               .label_delay = label_delay,
                               .format = format,
                               .batch = batch,
                               .isa = pace_isa_best(),
                               .threads = 1};
}

static void score_all(const pace_events *events, pace_tgn_settings settings,
                      pace_link_scores *scores) {
    pace_error error;
    settings.label = events->labels != NULL;
    pace_graph graph = pace_graph_of(events, &settings);
    pace_trainer trainer = {0};
    assert_ok(pace_graph_reserve_all(&graph, &error));
    assert_ok(pace_trainer_open(&trainer, &graph, &settings, &error));
    /* The first weights, unlike the label's base rate, owe nothing to the log. */
    pace_parameters_randomise(&trainer.network.parameters, 1);
    pace_tgn_run(&trainer,
                 &(pace_tgn_pass){PACE_SCORE, pace_ceil_div(events->count, settings.batch),
                                  negatives_of(events), scores});
    pace_trainer_free(&trainer);
    pace_graph_free(&graph);
}

static pace_link_scores scores_of(small_log *log, int64_t event, pace_tgn_settings settings) {
    const pace_events events = {.list = log->list,
                                .count = log->count,
                                .train_end = log->count,
                                .seconds_per_tick = 1,
                                .node_count = NODES,
                                .destinations = log->destinations,
                                .destination_count = NODES,
                                .labels = log->labels,
                                .features = log->features[0],
                                .feature_count = FEATURES};
    static pace_link_scores scores[COUNT];
    score_all(&events, settings, scores);
    return scores[event];
}

static void assert_same_scores(pace_link_scores one, pace_link_scores other) {
    assert_near(one.logits[0], other.logits[0], 0);
    assert_near(one.logits[1], other.logits[1], 0);
    assert_near(one.label_logit, other.label_logit, 0);
}

static void a_score_ignores_all_that_is_not_earlier(void **state) {
    (void)state;
    pace_random random = {.key = 4};
    for (int round = 0; round < 45; round++) {
        small_log log = draw_log(&random);
        const int64_t event = 100 + 3 * round;
        const pace_tgn_settings model =
            model_of(round % 3 ? 3 : 2, round % 3 == 2 ? 0 : -1, 1 + round % 8 * 5);
        const pace_link_scores scores = scores_of(&log, event, model);

        int64_t last_earlier = 0;
        for (int64_t i = 0; i < COUNT; i++) {
            if (log.list[i].time < log.list[event].time)
                last_earlier = i;
            else if (i != event)
                draw_event(&log, i, &random);
        }
        log.labels[event] = (int8_t)(log.labels[event] != 1);
        assert_same_scores(scores_of(&log, event, model), scores);
        log.count = event + 1;
        assert_same_scores(scores_of(&log, event, model), scores);
        log.features[event][0] += 1;
        assert_near(scores_of(&log, event, model).logits[0], scores.logits[0], 0);

        log.list[last_earlier].source = log.list[event].source;
        log.features[last_earlier][0] += 1;
        assert_true(scores_of(&log, event, model).logits[0] != scores.logits[0]);
    }
}

static void a_label_is_an_input_only_once_it_is_due(void **state) {
    (void)state;
    pace_random random = {.key = 5};
    for (int round = 0; round < 24; round++) {
        small_log log = draw_log(&random);
        const int64_t event = 150 + 3 * round, delay = round % 6 - 1, now = log.list[event].time;
        const pace_tgn_settings model = model_of(3, (double)delay, 1 + round % 5 * 9);
        int64_t last_due = 0; /* by the time of the latest earlier event, a second ago */
        while (log.list[last_due + 1].time + pace_max(delay, 0) < now)
            last_due++;
        log.list[last_due].source = log.list[event].source;
        const pace_link_scores scores = scores_of(&log, event, model);

        for (int64_t i = delay < 0 ? 0 : last_due + 1; i < COUNT; i++)
            log.labels[i] = (int8_t)(log.labels[i] != 1);
        assert_same_scores(scores_of(&log, event, model), scores);
        log.labels[last_due] = (int8_t)(log.labels[last_due] != 1);
        const pace_link_scores changed = scores_of(&log, event, model);
        assert_near(changed.logits[0], scores.logits[0], 0);
        assert_int_equal(changed.label_logit != scores.label_logit, delay >= 0);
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

/* Most of them occur once or twice, and so negatives from the future would give the truth away. */
static void rare_random_destinations_score_as_chance(void **state) {
    (void)state;
    FILE *file = fopen("rare.csv", "w");
    require(file, "cannot write");
    fputs("user,item,time\n", file);
    for (uint64_t i = 0; i < 8000; i++)
        fprintf(file, "u%d,i%d,%d\n", (int)(pace_random_at(1, i) % 200),
                (int)(pace_random_at(2, i) % 3000), (int)i);
    fclose(file);
    assert_nothing_is_learnt("rare.csv");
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
    pace_events events = {.list = list,
                          .count = 6,
                          .train_end = 6,
                          .node_count = 4,
                          .seconds_per_tick = 1,
                          .destinations = (uint32_t[]){2},
                          .destination_count = 1};
    pace_error error;
    pace_link_scores scores[6];
    score_all(&events, model_of(3, -1, 2), scores);
    const pace_tgn_state log = {&events};
    pace_rules rules = {&log, {3, 6}, PACE_RANKERS};
    double values[PACE_RANKERS][2][3];
    assert_ok(pace_rules_open(&rules, &error));
    for (int i = 3; i < 6; i++) {
        assert_ok(pace_rules_reach(&rules, i, &error));
        for (int which = 0; which < 2; which++)
            pace_rules_score(&rules, (pace_event){list[i].source, which ? 2 : list[i].destination},
                             (pace_answer){0, scores[i].gaps[which]},
                             &values[0][0][0] + 3 * which + (i - 3), 6);
    }
    pace_rules_free(&rules);
    json_t *seen =
        pace_link_metrics(values[PACE_BY_PAIR_SEEN][0], values[PACE_BY_PAIR_SEEN][1], 3, 0);
    json_t *latest = pace_link_metrics(values[PACE_BY_LATEST_MEETING][0],
                                       values[PACE_BY_LATEST_MEETING][1], 3, 0);
    assert_near(json_number_value(json_object_get(seen, "ap")), 0.5, 1e-12);
    assert_near(json_number_value(json_object_get(latest, "ap")), (1 + 0.5 + 0.5) / 3, 1e-12);
    assert_near(json_number_value(json_object_get(latest, "auc")), (3 + 1 + 0.5) / 9, 1e-12);
    json_decref(seen);
    json_decref(latest);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_score_ignores_all_that_is_not_earlier),
        cmocka_unit_test(a_label_is_an_input_only_once_it_is_due),
        cmocka_unit_test(random_destinations_score_as_chance),
        cmocka_unit_test(rare_random_destinations_score_as_chance),
        cmocka_unit_test(generated_structure_is_learnt),
        cmocka_unit_test(baselines_by_hand),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

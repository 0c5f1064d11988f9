/* `paceline eval`, and DyGLib's protocol. */
#include "payments.h"

#include "base/file.h"
#include "inference/tgn/evaluation.h"
#include "io/json.h"

#include <stdlib.h>
#include <unistd.h>

static json_t *figures_of(const char *run, pace_evaluate_options options) {
    pace_error error;
    char *text = NULL;
    options.size = sizeof options;
    options.json = true;
    options.threads = 1;
    assert_ok(pace_evaluate_tgn(&text, run, &options, &error));
    json_t *figures = json_loads(text, 0, NULL);
    pace_text_free(text);
    return figures;
}

static void assert_record_is_met(const pace_run *run) {
    json_t *test = figures_of(
        pace_run_folder(run),
        (pace_evaluate_options){.ranked = (int64_t)number_at(run, "quality.test.ranked_events")});
    json_t *val =
        figures_of(pace_run_folder(run), (pace_evaluate_options){.validation = true, .ranked = 9});
    assert_near(pace_json_number_at(test, "random.model.ap"), number_at(run, "quality.test.ap"),
                1e-9);
    assert_near(pace_json_number_at(val, "random.model.auc"), number_at(run, "quality.val.auc"),
                1e-9);
    static const char *const same[][2] = {
        {"ranking.model.mrr", "quality.test.mrr"},
        {"ranking.model.hits_at_10", "quality.test.hits_at_10"},
        {"ranking.item_knn.mrr", "quality.baselines.item_knn.mrr"},
        {"random.latest_meeting.ap", "quality.baselines.latest_meeting.ap"},
        {"random.popularity.ap", "quality.baselines.popularity.ap"},
        {"random.edgebank.ap", "quality.baselines.edgebank.ap"},
        {"label.model.label_ap", "quality.test.label_ap"},
        {"label.best_feature.label_ap", "quality.baselines.best_feature.label_ap"}};
    for (size_t i = 0; i < PACE_COUNT(same); i++)
        if (i < 5 || field_at(run, same[i][1]))
            assert_near(pace_json_number_at(test, same[i][0]), number_at(run, same[i][1]), 1e-9);
    assert_near(pace_json_number_at(val, "ranking.events"), 9, 0);
    json_decref(test);
    json_decref(val);
}

static void random_negatives_give_the_records_scores(void **state) {
    (void)state;
    pace_error error;
    write_text("nodes.csv", "id,age\nn1,30\nn2,41\nn3,30\nlater,52\n");
    const pace_tgn_options kinds[] = {{.protocol = PACE_PROTOCOL_DYGLIB},
                                      {.node_features = "nodes.csv", .no_pair_history = true},
                                      {.from = "run"}};
    write_payments("newer.csv", TRAINED, 2 * TRAINED);
    for (size_t i = 0; i < PACE_COUNT(kinds); i++) {
        pace_run *run = NULL;
        const pace_train_options train = {
            .out = "kind", .overwrite = true, .steps = i == 1 ? 33 : 0};
        assert_ok(train_narrow(&run, "newer.csv", train, kinds[i], &error));
        assert_record_is_met(run);
        pace_run_free(run);
    }
}

/* Node 0 goes round nodes 1 to 3, and then to 1 and 2 at one time. Its latest meeting is always the
 * wrong guess, until the last time makes 1 the second and, without that rival, 2 the second too. */
static void ranks_by_hand(void **state) {
    (void)state;
    pace_error error;
    FILE *file = fopen("round.csv", "w");
    fputs("src,dst,time\n", file);
    for (int i = 0; i < 20; i++)
        fprintf(file, "0,%d,%d\n", 1 + i % 3, i < 19 ? i : 18);
    fclose(file);
    assert_ok(train_narrow(NULL, "round.csv", TRAIN(.out = "round"), TGN(0), &error));
    json_t *figures = figures_of("round", (pace_evaluate_options){0});
    assert_near(pace_json_number_at(figures, "ranking.events"), 3, 0);
    assert_near(pace_json_number_at(figures, "ranking.latest_meeting.mrr"),
                (1. / 3 + 0.5 + 0.5) / 3, 1e-9);
    assert_near(pace_json_number_at(figures, "ranking.pair_seen.mrr"), (0.5 + 2 / 1.5) / 3, 1e-9);
    assert_near(pace_json_number_at(figures, "ranking.model.hits_at_10"), 1, 0);
    assert_near(pace_json_number_at(figures, "new_nodes.events"), 0, 0);
    json_decref(figures);
}

/* Ranking keeps candidates embedded from one event to the next; asking link by link does not. */
static void ranking_agrees_with_single_links(void **state) {
    (void)state;
    pace_error error;
    for (int plain = 0; plain < 2; plain++) {
        assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "ranked", .overwrite = true),
                               TGN(.no_pair_history = plain), &error));
        pace_evaluation both[2] = {{{.threads = 1}}, {{.threads = 1}}};
        for (int i = 0; i < 2; i++) {
            assert_ok(pace_evaluation_open(&both[i], "ranked", &error));
            assert_ok(pace_evaluation_rewind(&both[i], &error));
        }
        const pace_events *events = both[0].state.events;
        const pace_node_list all = {events->destinations, events->destination_count};
        for (int64_t index = events->val_end; index < events->count; index++) {
            const pace_event event = events->list[index];
            for (int i = 0; i < 2; i++) {
                assert_ok(pace_evaluation_reach(&both[i], index, &error));
                pace_graph_see_until(&both[i].state.graph, event.time);
            }
            for (int64_t i = 0; i < all.count; i++)
                pace_scorer_ask(&both[1].scorer,
                                (pace_event){event.source, all.nodes[i], event.time});
            const float *single = pace_scorer_answer(&both[1].scorer, (pace_matrix){0}).logits;
            const float *ranked =
                pace_scorer_rank(&both[0].scorer, event.source, event.time, all).logits;
            for (int64_t i = 0; i < all.count; i++)
                assert_near(ranked[i], single[i], 1e-5);
        }
        pace_evaluation_free(&both[0]);
        pace_evaluation_free(&both[1]);
    }
}

static bool same_pair(pace_event one, pace_event other) {
    return one.source == other.source && one.destination == other.destination;
}

static void old_pairs_are_drawn_as_defined(void **state) {
    (void)state;
    pace_error error;
    pace_evaluation evaluation = {0};
    assert_ok(pace_evaluation_open(&evaluation, "run", &error));
    const pace_event *list = evaluation.state.events->list;
    const pace_range split = evaluation.split;
    pace_event drawn[TRAINED];
    for (int inductive = 0; inductive < 2; inductive++) {
        int64_t old = 0;
        assert_ok(pace_draw_historical_negatives(drawn, &evaluation, inductive, &error));
        for (int64_t i = 0; i < split.end - split.begin; i++) {
            const int64_t first = split.begin + i - i % 200,
                          last = pace_min(first + 200, split.end) - 1;
            int64_t met = -1;
            for (int64_t at = split.end - 1; at >= 0; at--) {
                if (!same_pair(list[at], drawn[i]))
                    continue;
                assert_true(list[at].time < list[first].time || list[at].time > list[last].time);
                met = at;
            }
            const bool is_old = met >= (inductive ? split.begin : 0) && met < first;
            assert_int_equal(drawn[i].time, list[split.begin + i].time);
            old += is_old;
        }
        assert_in_range(old, inductive ? 3 : 150, inductive ? 60 : 300);
    }
    pace_evaluation_free(&evaluation);
}

/* Hidden nodes have no memory from training, and yet their events are neighbours afterwards. */
static void hidden_nodes_come_back_as_neighbours(void **state) {
    (void)state;
    pace_error error;
    pace_evaluation evaluation = {.options.validation = true};
    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "hiding"),
                           TGN(.protocol = PACE_PROTOCOL_DYGLIB), &error));
    assert_ok(pace_evaluation_open(&evaluation, "hiding", &error));
    assert_ok(pace_evaluation_rewind(&evaluation, &error));
    const pace_graph *graph = &evaluation.state.graph;
    int64_t hidden = 0, ends = 0;
    for (int64_t node = 0; node < graph->events->node_count; node++) {
        hidden += graph->nodes[node].message == 0 && graph->nodes[node].degree > 0;
        ends += graph->nodes[node].degree;
    }
    for (int64_t i = 0; i < graph->events->train_end; i++)
        ends -= payment_at(i).payer == payment_at(i).payee ? 1 : 2;
    assert_int_equal(ends, 0);
    assert_int_equal(evaluation.state.inductive.node_count, graph->events->node_count / 10);
    assert_in_range(hidden, 1, evaluation.state.inductive.node_count);
    pace_evaluation_free(&evaluation);
    assert_fails(train_narrow(NULL, "trained.csv", TRAIN(.out = "never", .batch = 10),
                              TGN(.protocol = PACE_PROTOCOL_DYGLIB), &error),
                 PACE_ERROR_USAGE, "fixes the batch");
}

static void edge_bank_meets_its_published_scores(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double published;
    } logs[] = {{"events/wikipedia_nofeat.csv", 0.9037}, {"events/CollegeMsg.txt.gz", 0.7620}};
    for (size_t i = 0; i < PACE_COUNT(logs); i++) {
        pace_error error;
        pace_run *run = NULL;
        const char *path = public_data(logs[i].name);
        if (!path)
            skip();
        assert_ok(train_narrow(&run, path, TRAIN(.out = "public", .overwrite = true, .steps = 1),
                               TGN(.protocol = PACE_PROTOCOL_DYGLIB, .no_scores = true), &error));
        assert_near(number_at(run, "quality.baselines.edgebank.ap"), logs[i].published, 0.006);
        pace_run_free(run);
    }
}

static void the_log_must_be_the_runs_own(void **state) {
    (void)state;
    pace_error error;
    char *text = NULL;
    assert_ok(train_narrow(NULL, write_payments("moves.csv", 0, 900),
                           TRAIN(.out = "moved", .steps = 5), TGN(0), &error));
    assert_int_equal(rename("moves.csv", "elsewhere.csv"), 0);
    assert_fails(pace_evaluate_tgn(&text, "moved", NULL, &error), PACE_ERROR_INPUT,
                 "paceline eval RUN DATA");
    pace_evaluate_options options = {sizeof options, "trained.csv"};
    assert_fails(pace_evaluate_tgn(&text, "moved", &options, &error), PACE_ERROR_INPUT,
                 "SHA-256 differs");
    assert_int_equal(unlink("moved/checkpoint-5.safetensors"), 0);
    json_t *figures = figures_of("moved", (pace_evaluate_options){.data = "elsewhere.csv"});
    assert_true(json_is_false(json_object_get(figures, "memory_from_checkpoint")));
    json_decref(figures);

    const pace_evaluate_options first = {sizeof first,
                                         SOURCE_DIR "/tests/train/format-1/events.csv"};
    assert_ok(pace_evaluate_tgn(&text, SOURCE_DIR "/tests/train/format-1", &first, &error));
    assert_contains(text, "pair's latest meeting");
    pace_text_free(text);
}

static void a_cache_must_have_the_runs_columns(void **state) {
    (void)state;
    pace_error error;
    char *text = NULL;
    const pace_train_options train = {.out = "caching", .overwrite = true, .steps = 1};
    const pace_evaluate_options options = {sizeof options, "log.cache", .threads = 1};
    pace_tgn_options tgn = {.cache = "log.cache",
                            .events = COLUMNS(.label = "fraud", .ignore = "luck")};
    assert_ok(train_narrow(NULL, "trained.csv", train, tgn, &error));
    json_decref(figures_of("run", options));
    tgn.events =
        COLUMNS(.source = "payee", .destination = "payer", .label = "fraud", .ignore = "luck");
    assert_ok(train_narrow(NULL, "trained.csv", train, tgn, &error));
    assert_fails(pace_evaluate_tgn(&text, "run", &options, &error), PACE_ERROR_INPUT,
                 "other flags");
}

static void the_log_is_read_with_trainings_flags(void **state) {
    (void)state;
    pace_error error;
    const char *const headers[] = {"src,dst,time,amount", "buyer,seller,when,amount"};
    const pace_tgn_options kinds[] = {{.events = COLUMNS(.decimal = "comma")},
                                      {.events = COLUMNS(.decimal = "comma", .source = "seller",
                                                         .destination = "buyer", .time = "when"),
                                       .from = "commas"}};
    for (int kind = 0; kind < 2; kind++) {
        FILE *file = fopen("commas.csv", "w");
        fprintf(file, "%s\n", headers[kind]);
        for (int i = 500 * kind; i < 500 * (kind + 1); i++)
            fprintf(file, "%d,%d,%d,\"%d,%03d\"\n", payment_at(i).payer, payment_at(i).payee, i,
                    1 + i % 9, i);
        fclose(file);
        pace_run *run = NULL;
        assert_ok(train_narrow(&run, "commas.csv", TRAIN(.out = kind ? "renamed" : "commas"),
                               kinds[kind], &error));
        assert_record_is_met(run);
        pace_run_free(run);
    }
}

/* format-2/ is a run of the last release of that format, stopped within its second epoch, beside
 * what that release made of it. Its files must never be made anew. */
#define SECOND SOURCE_DIR "/tests/inference/format-2"

static void a_run_of_the_second_format_scores_as_before(void **state) {
    (void)state;
    pace_live *live = open_live(SECOND, (pace_live_options){0});
    pace_live_table *table = predict(live, SECOND "/later.csv", false);
    char *text = read_bytes(SECOND "/later-scores.txt", NULL), *at = text;
    assert_int_equal(table->rows, 30);
    for (int64_t i = 0; i < 2 * table->rows; i++)
        assert_near(table->numbers[i], strtod(at, &at), 1e-5);
    free(text);
    pace_live_table_free(table);
    pace_live_free(live);

    json_t *now = figures_of(SECOND, (pace_evaluate_options){.data = SECOND "/events.csv"});
    json_t *before = json_load_file(SECOND "/eval.json", 0, NULL);
    static const char *const paths[] = {
        "random.model.ap",    "random.edgebank.auc",  "historical.model.ap",
        "inductive.model.ap", "new_nodes.events",     "new_nodes.model.ap",
        "ranking.model.mrr",  "ranking.edgebank.mrr", "ranking.latest_meeting.mrr"};
    for (size_t i = 0; i < PACE_COUNT(paths); i++)
        assert_near(pace_json_number_at(now, paths[i]), pace_json_number_at(before, paths[i]),
                    1e-6);
    json_decref(now);
    json_decref(before);
}

static void a_run_of_the_second_format_goes_on_as_before(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    static const char *const files[][2] = {
        {SECOND "/checkpoint-5.safetensors", "second/checkpoint-5.safetensors"},
        {SECOND "/checkpoint-7.safetensors", "second/checkpoint-7.safetensors"}};
    assert_ok(pace_folder_make("second", &error));
    for (size_t i = 0; i < PACE_COUNT(files); i++) {
        size_t size = 0;
        char *bytes = read_bytes(files[i][0], &size);
        write_bytes(files[i][1], bytes, size);
        free(bytes);
    }
    assert_ok(train_narrow(&run, SECOND "/events.csv", TRAIN(.out = "second", .resume = true),
                           TGN(.events = COLUMNS(.label = "fraud")), &error));
    assert_true(same_file("second", SECOND, "config.json"));
    assert_near(pace_json_number_at(json_array_get(field_at(run, "history"), 1), "loss"), 0.511071,
                1e-5);
    assert_near(pace_json_number_at(json_array_get(field_at(run, "history"), 1), "val"), 0.7242919,
                1e-6);
    pace_run_free(run);

    assert_ok(train_narrow(NULL, SECOND "/later.csv", TRAIN(.out = "onward"), TGN(.from = SECOND),
                           &error));
    assert_true(same_file("onward", SECOND, "config.json"));
}

/* Up to `fresh`, events go round three items. After that each has an item of its own. */
static pace_run *train_on_new_items(int fresh) {
    pace_error error;
    pace_run *run = NULL;
    FILE *file = fopen("items.csv", "w");
    fputs("user,item,time\n", file);
    for (int i = 0; i < 100; i++)
        fprintf(file, "u%d,i%d,%d\n", i % 7, i < fresh ? i % 3 : i, i);
    fclose(file);
    assert_ok(
        train_narrow(&run, "items.csv", TRAIN(.out = "items", .overwrite = true), TGN(0), &error));
    return run;
}

static void new_destinations_are_reported_apart(void **state) {
    (void)state;
    pace_run *run = train_on_new_items(97);
    assert_near(number_at(run, "quality.val.new_destinations"), 0, 0);
    assert_near(number_at(run, "quality.test.new_destinations"), 3, 0);
    assert_near(number_at(run, "quality.test.new_destination_share"), 0.2, 1e-9);
    assert_near(number_at(run, "quality.baselines.pair_seen.auc"), 0.5, 0);
    assert_near(number_at(run, "quality.baselines.pair_seen.mrr"), 0.8 / 2, 1e-9);
    assert_record_is_met(run);
    pace_run_free(run);

    run = train_on_new_items(0);
    assert_string_equal(text_at(run, "workload.metric"), "new_destination_ap");
    assert_true(json_is_null(field_at(run, "quality.test.ap")));
    json_t *figures = figures_of("items", (pace_evaluate_options){0});
    assert_near(pace_json_number_at(figures, "random.events"), 0, 0);
    assert_near(pace_json_number_at(figures, "ranking.model.hits_at_10"), 0, 0);
    json_decref(figures);
    pace_run_free(run);
}

/* Users 0 to 2 never take an item twice. Events from time 6 on must not be known. */
static void rules_follow_their_formulas(void **state) {
    (void)state;
    pace_error error;
    enum { A = 3, B, C, D, NODES };
    pace_event list[] = {{0, A, 1}, {0, B, 1}, {1, A, 2}, {1, C, 3}, {2, C, 4},
                         {2, D, 5}, {1, D, 6}, {2, A, 6}, {1, B, 7}};
    pace_events events = {list, PACE_COUNT(list), .node_count = NODES};
    const pace_tgn_state log = {&events};
    pace_rules rules = {&log, {6, 9}, PACE_RANKERS};
    double scores[NODES][PACE_RANKERS];
    assert_ok(pace_rules_open(&rules, &error));
    assert_ok(pace_rules_reach(&rules, 8, &error));
    assert_ok(pace_rules_reach(&rules, 7, &error));
    for (uint32_t item = A; item < NODES; item++)
        pace_rules_score(&rules, (pace_event){1, item}, (pace_answer){0, -1}, scores[item], 1);
    assert_near(scores[A][PACE_BY_PAIR_FREQUENCY], sqrt(0.5), 1e-6);
    assert_near(scores[C][PACE_BY_PAIR_FREQUENCY], 1, 1e-6);
    assert_near(scores[D][PACE_BY_PAIR_FREQUENCY], 0, 1e-6);
    assert_near(scores[B][PACE_BY_POPULARITY], exp2(-5 * 24. / 9), 1e-12);
    assert_near(scores[B][PACE_BY_ITEM_KNN], pow(2, -1.5) / sqrt((2 + 3) * (1 + 3)), 1e-6);
    assert_near(scores[D][PACE_BY_ITEM_KNN], 1 / sqrt((2 + 3) * (1 + 3)), 1e-6);
    assert_true(scores[A][PACE_BY_ITEM_KNN] < 0 && scores[C][PACE_BY_POPULARITY] < 0);
    pace_rules_free(&rules);
}

/* Every item comes once in training, and then all events go to one that the sample lacks. */
static void many_destinations_are_sampled(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    char *summary = NULL;
    FILE *file = fopen("wide.csv", "w");
    fputs("user,item,time\n", file);
    for (int i = 0; i < 20100; i++)
        fprintf(file, "u%d,i%d,%d\n", i % 7, i < 20010 ? i : 1, i);
    fclose(file);
    assert_ok(train_narrow(&run, "wide.csv", TRAIN(.out = "wider", .steps = 1),
                           TGN(.events = COLUMNS(.val_fraction = 0.002, .test_fraction = 0.003)),
                           &error));
    assert_near(number_at(run, "quality.test.ranked_destinations"), 10005, 0);
    assert_near(number_at(run, "quality.baselines.latest_meeting.mrr"), 1, 0);
    assert_ok(pace_run_summary(&summary, run, &error));
    assert_contains(summary, "a sample of 10,005 destinations");
    pace_text_free(summary);
    pace_run_free(run);
}

/* A label of 1 goes with a card that is absent, and with nothing else. */
static void the_best_feature_has_a_name_and_a_sign(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    FILE *file = fopen("cards.csv", "w");
    fputs("user,item,time,amount,card_present,y\n", file);
    for (int i = 0; i < 600; i++) {
        const payment p = payment_at(i);
        fprintf(file, "u%d,i%d,%d,%.2f,%d,%d\n", p.payer, p.payee, i, p.amount, !p.luck,
                p.luck && i % 2);
    }
    fclose(file);
    assert_ok(train_narrow(&run, "cards.csv", TRAIN(.out = "cards", .steps = 1),
                           TGN(.events = COLUMNS(.label = "y")), &error));
    assert_string_equal(text_at(run, "quality.baselines.best_feature.feature"), "card_present");
    assert_near(number_at(run, "quality.baselines.best_feature.sign"), -1, 0);
    assert_near(number_at(run, "quality.baselines.best_feature.label_auc"), 0.93, 0.06);
    json_t *figures = figures_of("cards", (pace_evaluate_options){.ranked = PACE_OFF});
    assert_null(json_object_get(figures, "ranking"));
    assert_contains(json_string_value(json_array_get(json_object_get(figures, "warnings"), 0)),
                    "best single feature");
    json_decref(figures);
    pace_run_free(run);
}

static void assert_label_is_as_predicted(const char *day, int64_t first, const char *earlier) {
    json_t *figures = figures_of("run", (pace_evaluate_options){.data = day, .state = earlier});
    pace_live *live = open_live("run", (pace_live_options){.state = earlier});
    pace_live_table *table = predict(live, day, false);
    double scores[2][TRAINED];
    int64_t counts[2] = {0};
    for (int64_t row = 0; row < table->rows; row++) {
        const bool fraud = payment_at(first + row).fraud;
        scores[fraud][counts[fraud]++] = table->numbers[2 * row + 1];
    }
    assert_near(pace_json_number_at(figures, "label.model.label_ap"),
                pace_rank_scored((pace_scored){scores[1], scores[0], counts[1], counts[0]})
                    .average_precision,
                1e-9);
    assert_string_equal(pace_json_text_at(figures, "label.best_feature.feature"), "amount");
    assert_near(pace_json_number_at(figures, "ranking.events"), (double)table->rows, 0);
    assert_true(pace_json_number_at(figures, "random.model.ap") > 0.8);
    json_decref(figures);
    pace_live_table_free(table);
    pace_live_free(live);
}

static void newer_events_are_scored_as_predict_does(void **state) {
    (void)state;
    pace_error error;
    char *text = NULL;
    enum { DAY = 333 };
    size_t size = 0;
    char *bytes = read_bytes("run/state.safetensors", &size);
    assert_ok(pace_folder_make("before", &error));
    write_bytes("before/state.safetensors", bytes, size);
    free(bytes);
    assert_label_is_as_predicted(write_payments("monday.csv", TRAINED, TRAINED + DAY), TRAINED,
                                 NULL);
    assert_true(same_file("run", "before", "state.safetensors"));

    pace_live *live =
        open_live("run", (pace_live_options){.will_save = true, .save_to = "monday.state"});
    pace_live_table_free(predict(live, "monday.csv", false));
    assert_ok(pace_live_save(live, NULL, &error));
    pace_live_free(live);
    assert_label_is_as_predicted(write_payments("tuesday.csv", TRAINED + DAY, TRAINED + 2 * DAY),
                                 TRAINED + DAY, "monday.state");
    const pace_evaluate_options again = {sizeof again, "monday.csv", .state = "monday.state"};
    assert_fails(pace_evaluate_tgn(&text, "run", &again, &error), PACE_ERROR_INPUT,
                 "before it is saved");

    write_text("bare.csv", "payer,payee,time,amount,channel\nn1,n3,1700020000,5,web\n");
    const pace_evaluate_options bare = {sizeof bare, "bare.csv"};
    assert_ok(pace_evaluate_tgn(&text, "run", &bare, &error));
    assert_contains(text, "The label is not scored");
    pace_text_free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_negatives_give_the_records_scores),
        cmocka_unit_test(ranks_by_hand),
        cmocka_unit_test(rules_follow_their_formulas),
        cmocka_unit_test(many_destinations_are_sampled),
        cmocka_unit_test(the_best_feature_has_a_name_and_a_sign),
        cmocka_unit_test(newer_events_are_scored_as_predict_does),
        cmocka_unit_test(new_destinations_are_reported_apart),
        cmocka_unit_test(a_run_of_the_second_format_scores_as_before),
        cmocka_unit_test(a_run_of_the_second_format_goes_on_as_before),
        cmocka_unit_test(ranking_agrees_with_single_links),
        cmocka_unit_test(old_pairs_are_drawn_as_defined),
        cmocka_unit_test(hidden_nodes_come_back_as_neighbours),
        cmocka_unit_test(edge_bank_meets_its_published_scores),
        cmocka_unit_test(the_log_must_be_the_runs_own),
        cmocka_unit_test(a_cache_must_have_the_runs_columns),
        cmocka_unit_test(the_log_is_read_with_trainings_flags),
    };
    return cmocka_run_group_tests(tests, train_on_payments, leave_scratch);
}

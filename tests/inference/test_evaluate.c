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
    json_t *test = figures_of(pace_run_folder(run), (pace_evaluate_options){.ranked = PACE_OFF});
    json_t *val =
        figures_of(pace_run_folder(run), (pace_evaluate_options){.validation = true, .ranked = 9});
    assert_near(pace_json_number_at(test, "random.model.ap"), number_at(run, "quality.test.ap"),
                1e-9);
    assert_near(pace_json_number_at(val, "random.model.auc"), number_at(run, "quality.val.auc"),
                1e-9);
    assert_near(pace_json_number_at(test, "random.latest_meeting.ap"),
                number_at(run, "quality.baselines.latest_meeting.ap"), 1e-9);
    if (field_at(run, "quality.baselines.edgebank"))
        assert_near(pace_json_number_at(test, "random.edgebank.ap"),
                    number_at(run, "quality.baselines.edgebank.ap"), 1e-9);
    assert_null(json_object_get(test, "ranking"));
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
    pace_tgn_options tgn = {.cache = "log.cache", .events = COLUMNS(.label = "fraud")};
    assert_ok(train_narrow(NULL, "trained.csv", train, tgn, &error));
    json_decref(figures_of("run", options));
    tgn.events = COLUMNS(.source = "payee", .destination = "payer", .label = "fraud");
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
        assert_near(pace_json_number_at(now, paths[i]), pace_json_number_at(before, paths[i]), 1e-6);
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
    assert_near(pace_json_number_at(json_array_get(field_at(run, "history"), 1), "loss"), 0.511071, 1e-5);
    assert_near(pace_json_number_at(json_array_get(field_at(run, "history"), 1), "val"), 0.7242919, 1e-6);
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
    assert_ok(train_narrow(&run, "items.csv", TRAIN(.out = "items", .overwrite = true), TGN(0), &error));
    return run;
}

static void new_destinations_are_reported_apart(void **state) {
    (void)state;
    pace_run *run = train_on_new_items(97);
    assert_near(number_at(run, "quality.val.new_destinations"), 0, 0);
    assert_near(number_at(run, "quality.test.new_destinations"), 3, 0);
    assert_near(number_at(run, "quality.test.new_destination_share"), 0.2, 1e-9);
    assert_near(number_at(run, "quality.baselines.pair_seen.auc"), 0.5, 0);
    assert_record_is_met(run);
    pace_run_free(run);

    run = train_on_new_items(0);
    assert_string_equal(text_at(run, "workload.metric"), "new_destination_ap");
    assert_true(json_is_null(field_at(run, "quality.test.ap")));
    json_t *figures = figures_of("items", (pace_evaluate_options){0});
    assert_near(pace_json_number_at(figures, "random.events"), 0, 0);
    json_decref(figures);
    pace_run_free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_negatives_give_the_records_scores),
        cmocka_unit_test(ranks_by_hand),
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

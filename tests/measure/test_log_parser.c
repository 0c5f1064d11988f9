/* Reading quality and progress from a command's output, and projecting from them. */
#include "support/support.h"

#include "base/memory.h"
#include "measure/outcome.h"

static pace_session session;
static pace_command_job job;
static pace_log_parser *const parser = &job.log;
static pace_record outcome; /* the latest */

static int forget(void **state) {
    (void)state;
    pace_measure_config_release(&session.config);
    pace_record_free(&outcome);
    memset(&session, 0, sizeof session);
    memset(&job, 0, sizeof job);
    return 0;
}

static void begin(pace_measure_options options) {
    pace_error error;
    forget(NULL);
    options.size = sizeof options;
    assert_ok(pace_measure_config_prepare(&session.config, &options, &error));
    pace_log_parser_init(parser, session.config.log);
}

static void feed(const char *text, double seconds) {
    pace_log_parser_feed(parser, 0, pace_cell_of(text), seconds);
}

/* Valid until the next call, as is `outcome`. */
static const pace_record *judge_at(double seconds) {
    job.child = (pace_child){.started = 1000, .ended_at = 1000 + seconds};
    job.stopped_at = seconds;
    pace_record_free(&outcome);
    outcome = pace_job_outcome(&session, &job);
    return &outcome;
}

static const char *warnings(void) {
    return pace_list_join(&outcome.pool, outcome.warnings, "\n");
}

/* The same readings must come however the bytes are cut. */
static void assert_reads(const char *pattern, const char *output, const double *values, int count) {
    const int64_t length = (int64_t)strlen(output);
    for (int64_t piece = 1; piece <= length; piece++) {
        pace_error error;
        pace_log_setup setup = {.target = NAN};
        assert_ok(pace_pattern_compile(&setup.metric, pattern, "--metric", &error));
        pace_log_parser_init(parser, setup);
        for (int64_t at = 0; at < length; at += piece)
            pace_log_parser_feed(
                parser, 0, (pace_cell){output + at, at + piece < length ? piece : length - at}, 1);
        pace_pattern_free(setup.metric);
        assert_int_equal(parser->readings.count, count);
        for (int i = 0; i < count; i++)
            assert_near(parser->readings.points[i].value, values[i], 0);
    }
}

#define READS(pattern, output, ...) \
    assert_reads(pattern, output, (double[]){__VA_ARGS__}, PACE_COUNT(((double[]){__VA_ARGS__})))

static void numbers_are_read_whole_however_they_are_cut(void **state) {
    (void)state;
    READS("acc ([0-9.]+)", "acc 0.123\nacc 0.95.\r\nacc 1 acc 22 end\n", 0.123, 0.95, 1, 22);
    READS("loss=([0-9.]+)", "loss=9.5e-01, loss=1e-05]loss=3.e loss=2E+2\n", 0.95, 1e-5, 3, 200);
    READS("acc (\\d)", "acc 0.75\n", 0.75);
    READS("^(\\S+) done$", "-1.5 done\n2 done not\n1,200 done\n97.5% done\n", -1.5, 1200, 97.5);
    READS("(?:top1|acc)=(\\S+)", "\xff\xfe top1=3 \xc3\nacc=4\n", 3, 4);
}

static void redrawn_bars_and_colours_are_read_as_seen(void **state) {
    (void)state;
    READS("acc=([0-9.]+)", "\r 1/9 [acc=0.5]\r 2/9 [acc=0.6]", 0.5, 0.6);
    READS("acc: ([0-9.]+)", "\033[1macc\033[0m: \033[38;5;2m0.\033(B7\033[0m\033[K\n", 0.7);
    READS("acc ([0-9.]+)", "acc 0.1\b\b\b7/9 acc 0.2\033[1G8/9 acc 0.3\033[A9\n", 0.1, 0.2, 0.3);
    READS("acc ([0-9.]+)", "\033]0;acc 9\a\033]8;;x\033\\acc 1\n", 1);
}

static void a_reading_has_the_time_at_which_it_was_written(void **state) {
    (void)state;
    begin((pace_measure_options){.metric = "acc ([0-9.]+)", .has_target = true, .target = 0.9});
    feed("\racc 0.5", 1);
    feed("\racc 0.95", 2);
    pace_log_parser_feed(parser, 1, pace_cell_of("77 from the other stream\n"), 3);
    assert_true(isnan(parser->crossing.seconds)); /* more digits could follow */
    feed("\racc 0.99\nacc 0.7\n", 60);
    assert_near(parser->crossing.seconds, 2, 0);
    assert_near(parser->crossing.value, 0.95, 0);
    assert_near(parser->best.value, 0.99, 0);
}

static void what_is_no_number_meets_no_target(void **state) {
    (void)state;
    begin((pace_measure_options){.metric = "loss (\\S+)", .has_target = true, .target = 0.1});
    feed("loss nan\nloss -inf\nloss -1e999\nloss n/a\nloss 0,05\n", 1);
    assert_int_equal(parser->unreadable, 5);
    assert_contains(judge_at(2)->reason, "no reading was a finite number");
}

static void the_direction_follows_the_name_unless_it_is_given(void **state) {
    (void)state;
    const struct {
        pace_measure_options options;
        bool falling;
    } cases[] = {
        {{.metric = "val_loss=(\\S+)"}, true},
        {{.metric = "loss \\S+ acc (\\S+) error"}, false},
        {{.metric = "acc \\d+\\sloss (\\S+)"}, true},
        {{.metric = "(\\S+) perplexity"}, true},
        {{.metric = "loss_dice[=: ]+(?<value>[0-9.]+)"}, true},
        {{.metric = "FID score: (\\S+)"}, true},
        {{.metric = "(?i)loss on the test set.*?([0-9.]+)"}, true},
        {{.metric = "loss [0-9.]+ top-1 (\\S+)"}, false},
        {{.metric = "loss=[^ ]+ acc=(\\S+)"}, false},
        {{.metric = "loss\\S+ acc=(\\S+)"}, false},
        {{.metric = "loss=.{6} acc=(\\S+)"}, false},
        {{.metric = "loss=[[:digit:].]+ acc=(\\S+)"}, false},
        {{.metric = "loss=\\w+ acc=(\\S+)"}, false},
        {{.metric = "dice[ _]loss\\W+(\\S+)"}, true},
        {{.metric = "loss\\.iou\\s*=(\\S+)"}, true},
        {{.metric = "loss.iou=(\\S+)"}, true},
        {{.metric = "recall@\\d+ (\\S+)"}, false},
        {{.metric = "got (\\d+(?:\\.\\d+)?)% accuracy"}, false},
        {{.metric = "macro_f1=(\\S+)"}, false},
        {{.metric = "glossary (\\S+)", .direction = PACE_DIRECTION_FALLING}, true},
        {{.metric = "x (\\S+)", .metric_name = "RMSE"}, true},
        {{.metric = "loss (\\S+)", .direction = PACE_DIRECTION_RISING}, false},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        begin(cases[i].options);
        require(parser->setup.falling == cases[i].falling, "%s", cases[i].options.metric);
    }
}

static void a_metric_of_unknown_direction_is_refused(void **state) {
    static const char *const patterns[] = {
        "glossary (\\S+)",    "(\\d+)",         "acc \\S+ cost (\\S+)", "loss [0-9.]+ ([0-9.]+)",
        "acc.*energy (\\S+)", "kl=(\\S+) acc=", "neg_log_loss: (\\S+)", "x ([0-9a-f]+)"};
    for (size_t i = 0; i < PACE_COUNT(patterns); i++) {
        pace_error error;
        forget(state);
        const pace_measure_options options = {sizeof options, .metric = patterns[i]};
        require(pace_measure_config_prepare(&session.config, &options, &error) == PACE_ERROR_USAGE,
                "%s", patterns[i]);
        assert_contains(error.message, "add --rising or --falling");
    }
}

static void a_name_and_a_pattern_that_disagree_are_refused(void **state) {
    pace_error error;
    pace_measure_options options = {sizeof options, .metric = "loss (\\S+)",
                                    .metric_name = "score"};
    forget(state);
    assert_fails(pace_measure_config_prepare(&session.config, &options, &error), PACE_ERROR_USAGE,
                 "disagree");
    options.direction = PACE_DIRECTION_FALLING;
    begin(options);
    assert_true(parser->setup.falling);
}

static void endless_lines_and_readings_take_bounded_memory(void **state) {
    (void)state;
    begin((pace_measure_options){.metric = "acc ([0-9.]+)"});
    for (int i = 1; i <= 100000; i++) {
        char text[32];
        snprintf(text, sizeof text, "acc %d ", i);
        feed(text, i);
    }
    const pace_series *readings = &parser->readings;
    assert_int_equal(readings->seen, 100000);
    assert_in_range(readings->count, PACE_MAX_POINTS / 2, PACE_MAX_POINTS);
    for (int i = 0; i + 1 < readings->count; i++)
        assert_near(readings->points[i].value, 1 + (i << readings->halvings), 0);
    assert_near(readings->points[readings->count - 1].value, 100000, 0);
}

static void feed_event(const char *key, const char *value, const char *metadata, double seconds) {
    char line[256];
    snprintf(
        line, sizeof line,
        "0: :::MLLOG {\"time_ms\": %.0f, \"key\": \"%s\", \"value\": %s, \"metadata\": {%s}}\n",
        1000 * (1.7e9 + seconds), key, value, metadata);
    feed(line, seconds);
}

static void mlperf_logs_need_no_pattern(void **state) {
    (void)state;
    for (int kind = 0; kind < 3; kind++) {
        begin((pace_measure_options){.has_target = kind == 2, .target = 0.95});
        const char *losses[] = {"\"llama2_70b_lora\"", "\"deepseekv3_671b\"", "\"gpt_oss_20b\""};
        feed_event("submission_benchmark", losses[kind], "", 1);
        feed_event("run_start", "null", "", 10); /* an attempt that is given up */
        feed_event("run_stop", "null", "\"status\": \"aborted\"", 20);
        feed_event("run_start", "null", "", 200);
        feed_event("eval_accuracy", "1.2", "", 220);
        feed_event("eval_accuracy", "0.94", "", 250);
        feed_event("eval_accuracy", "0.92", "", 276);
        feed_event("run_stop", "null", kind ? "\"status\": \"aborted\"" : "\"status\": \"success\"",
                   277);
        judge_at(280);
        assert_near(parser->best.value, 0.92, 0);
        assert_int_equal(outcome.status, kind == 1 ? PACE_RUN_MISSED : PACE_RUN_REACHED);
        if (kind != 1)
            assert_near(outcome.seconds.to_target, kind == 0 ? 77 : 250, 1e-6);
    }
}

/* A loss of 7 would otherwise have reached a target of 3.3. */
static void an_unknown_benchmark_does_not_reach_its_target_at_once(void **state) {
    (void)state;
    static const char *const names[] = {"null", "\"new_llm\"", "\"unet3d\"", "\"dlrm_dcnv2\""};
    for (size_t i = 0; i < PACE_COUNT(names); i++) {
        begin((pace_measure_options){.has_target = true, .target = 3.3});
        feed_event("submission_benchmark", names[i], "", 1);
        feed_event("eval_accuracy", "7", "", 2);
        assert_int_equal(judge_at(3)->status, i < 2 ? PACE_RUN_FAILED : PACE_RUN_REACHED);
        assert_int_equal(!isnan(outcome.seconds.to_target), i >= 2);
    }
    begin((pace_measure_options){.has_target = true, .target = 0.9});
    feed_event("eval_accuracy", "0.5", "", 1);
    feed_event("eval_accuracy", "0.9", "", 2);
    assert_near(judge_at(3)->seconds.to_target, 2, 0);
}

static void a_buffered_mlperf_line_has_the_time_of_its_stamp(void **state) {
    (void)state;
    begin((pace_measure_options){0});
    parser->began = 1000;
    feed(":::MLL 1020.5 eval_accuracy: {\"value\": 0.5}\n", 90);
    feed(":::MLL 7.0 eval_accuracy: {\"value\": 0.6}\n", 91);
    assert_near(parser->readings.points[0].seconds, 20.5, 0);
    assert_near(parser->readings.points[1].seconds, 91, 0);
}

static void a_published_log_gives_its_own_time(void **state) {
    (void)state;
    const char *path = public_data("mlperf/v0.6/Google/results/tpu-v3-1024/resnet/result_0.txt");
    if (!path) {
        skip();
        return;
    }
    char *log = read_bytes(path, NULL);
    begin((pace_measure_options){0});
    feed(log, 1);
    feed("\n", 1);
    free(log);
    assert_near(judge_at(200)->seconds.to_target, 1558660087.930 - 1558659951.246, 1e-5);
    assert_true(parser->best.value >= 0.759);
}

static void feed_step(int step, double seconds) {
    char line[32];
    snprintf(line, sizeof line, "step %d\n", step);
    feed(line, seconds);
}

static const pace_measure_options projecting = {
    .progress = "step (\\d+)", .total = 1000000, .duration = "10m"};

static void start_up_and_warm_up_do_not_slow_the_projected_rate(void **state) {
    (void)state;
    begin(projecting);
    job.stop = PACE_STOP_DURATION;
    for (int step = 1; step <= 4100;
         step++) /* 100 s of start-up, 100 slow steps, then 10 a second */
        feed_step(step, step <= 100 ? 100 + step : 200 + (step - 100) / 10.0);
    judge_at(600.05);
    assert_int_equal(outcome.status, PACE_RUN_PROJECTED);
    assert_near(outcome.samples_per_second, 10, 1e-9);
    assert_near(outcome.seconds.total, 200 + (1000000 - 100) / 10.0, 1e-3);
    assert_string_equal(warnings(), "");
}

static void a_doubtful_projection_says_so_and_a_baseless_one_fails(void **state) {
    (void)state;
    begin(projecting);
    job.stop = PACE_STOP_DURATION;
    for (int step = 1; step <= 20; step++)
        feed_step(step, step * step);
    judge_at(600);
    assert_contains(warnings(), "not steady");
    assert_contains(warnings(), "no progress in the last 3 min 20 s");
    feed_step(2000000, 600);
    assert_contains(judge_at(600)->reason, "more than --total");

    begin(projecting);
    job.stop = PACE_STOP_DURATION;
    for (int step = 1; step <= 500; step++) /* out of a buffer */
        feed_step(step, 599 + step * 1e-5);
    judge_at(600);
    assert_int_equal(outcome.status, PACE_RUN_FAILED);
    assert_contains(outcome.reason, "cannot project");
}

static void a_resumed_job_gets_no_credit_for_earlier_work(void **state) {
    (void)state;
    begin(projecting);
    for (int step = 0; step <= 100; step++) /* 5 s of start-up, then 10 a second */
        feed_step(999000 + 10 * step, 5 + step);
    assert_near(judge_at(105)->samples, 1000, 0);
    job.stop = PACE_STOP_DURATION;
    judge_at(105);
    assert_near(outcome.samples, 1000000, 0);
    assert_near(outcome.seconds.total, 5 + 1000000 / 10.0, 1e-3);
}

static void a_percentage_does_not_meet_a_target_below_one(void **state) {
    (void)state;
    pace_measure_options options = {.metric = "acc (\\S+)", .has_target = true, .target = 0.95};
    begin(options);
    feed("acc 41.7%\n", 1);
    judge_at(2);
    assert_true(outcome.status == PACE_RUN_FAILED && isnan(outcome.seconds.to_target));
    assert_contains(outcome.reason, "give --target 95,");
    options.direction = PACE_DIRECTION_RISING;
    begin(options);
    feed("acc 41.7%\n", 1);
    assert_int_equal(judge_at(2)->status, PACE_RUN_REACHED);
}

static void counts_add_up_over_passes_and_check_the_total(void **state) {
    (void)state;
    begin((pace_measure_options){.progress = "step (\\d+)", .total = 95});
    feed("step 10\nstep 20\nstep 19\nstep 30\nstep 0\nstep 10\nstep 20\nstep 30\n", 1);
    judge_at(2);
    assert_near(outcome.samples, 60, 0);
    assert_contains(warnings(), "ended at 60, not at --total 95");
    assert_contains(warnings(), "up to 17% more");
    feed("step 10\nstep 20\nstep 30\n", 2);
    assert_near(judge_at(2)->samples, 95, 0); /* the last steps were too few for a line */
}

static void the_unseen_end_of_a_pass_counts(void **state) {
    (void)state;
    begin((pace_measure_options){.progress = "step (\\d+)"});
    feed("step 0/100\nstep 50/100\nstep 0 of 100\nstep 50 of 100\nstep 0/100\nstep 50/100\n", 1);
    assert_near(judge_at(2)->samples, 250, 0);
}

/* What bench/framework_peer.py printed in epochs of 4 steps, without its start-up notes, as
 * [seconds, stream, text]. Gives the time of the last that was fed. */
static double replay(const char *name, double until, int64_t piece) {
    char path[256];
    snprintf(path, sizeof path, SOURCE_DIR "/tests/measure/transcripts/%s.json", name);
    json_auto_t *writes = json_load_file(path, 0, NULL);
    require(writes, "cannot read %s", path);
    double seconds = 0;
    for (size_t i = 0; i < json_array_size(writes) && !(parser->work.done >= until); i++) {
        const json_t *write = json_array_get(writes, i);
        const pace_cell text = pace_cell_of(json_string_value(json_array_get(write, 2)));
        seconds = json_number_value(json_array_get(write, 0));
        for (int64_t at = 0; at < text.length; at += piece)
            pace_log_parser_feed(parser, (int)json_integer_value(json_array_get(write, 1)),
                                 (pace_cell){text.text + at, pace_min(piece, text.length - at)},
                                 seconds);
    }
    return seconds;
}

static void frameworks_need_no_pattern(void **state) {
    (void)state;
    static const struct {
        const char *name, *metric;
        double steps, total, best;
    } cases[] = {{"trainer", "eval_accuracy", 12, 12, 0.5156},
                 {"trainer-pipe", "eval_accuracy", 8, 8, 0.5078},
                 {"keras", "val_accuracy", 12, 12, 0.4141},
                 {"keras-pipe", "val_accuracy", 8, 8, 0.3555},
                 {"lightning-rich", "val_acc", 12, 12, 0.523},
                 {"lightning-rich-pipe", "val_acc", 8, 8, 0.465},
                 {"lightning-tqdm", "val_acc", 12, NAN, 0.523},
                 {"lightning-tqdm-pipe", "val_acc", 8, NAN, 0.465}};
    for (size_t i = 0; i < 2 * PACE_COUNT(cases); i++) {
        const char *name = cases[i / 2].name;
        const int64_t piece = i % 2 ? 1 : 4096;
        begin((pace_measure_options){0});
        judge_at(replay(name, INFINITY, piece));
        const double total = pace_training_bar_total(&parser->training);
        require(outcome.samples == cases[i / 2].steps, "%s: %g steps", name, outcome.samples);
        require(fmax(0, total) == fmax(0, cases[i / 2].total), "%s: of %g", name, total);
        assert_string_equal(outcome.workload.unit, "steps");
        assert_string_equal(parser->logged.chosen, cases[i / 2].metric);
        assert_near(parser->best.value, cases[i / 2].best, 0);
        assert_in_range(parser->readings.seen, 1, cases[i / 2].steps / 4);

        if (strcmp(name, "lightning-rich-pipe") == 0) /* which draws only once */
            continue;
        begin((pace_measure_options){.progress = "(\\d+)/\\d+"});
        judge_at(replay(name, INFINITY, 4096));
        require(outcome.samples == cases[i / 2].steps, "%s: %g by a pattern", name,
                outcome.samples);
    }
}

static const pace_record *project_replayed(const char *name, pace_measure_options options) {
    options.duration = "1m";
    begin(options);
    job.stop = PACE_STOP_DURATION;
    return judge_at(replay(name, 7, 4096));
}

static void a_total_that_is_not_shown_is_asked_for(void **state) {
    (void)state;
    assert_near(project_replayed("trainer", (pace_measure_options){0})->samples, 12, 0);
    assert_near(project_replayed("keras", (pace_measure_options){0})->samples, 12, 0);
    assert_near(project_replayed("lightning-rich", (pace_measure_options){0})->samples, 12, 0);
    assert_int_equal(outcome.status, PACE_RUN_PROJECTED);
    assert_contains(project_replayed("lightning-tqdm", (pace_measure_options){0})->reason,
                    "an epoch has 4 steps");
    assert_near(project_replayed("lightning-tqdm", (pace_measure_options){.total = 40})->samples,
                40, 0);
    assert_near(outcome.steps, 40, 0); /* so that no plan takes them for samples */
    assert_contains(project_replayed("keras", (pace_measure_options){.total = 1536})->reason,
                    "shows 12 steps in all");
    project_replayed("keras", (pace_measure_options){.total = 400, .unit = "steps"});
    assert_int_equal(outcome.status, PACE_RUN_PROJECTED);

    begin((pace_measure_options){.total = 1536});
    assert_near(judge_at(replay("keras", INFINITY, 4096))->samples, 1536, 0);
    assert_string_equal(outcome.workload.unit, "samples");
    assert_true(isnan(outcome.steps));
}

static void a_target_is_for_the_validation_metric_that_it_can_only_mean(void **state) {
    (void)state;
    pace_measure_options options = {.has_target = true, .target = 0.45};
    begin(options);
    assert_int_equal(judge_at(replay("keras", INFINITY, 4096))->status, PACE_RUN_MISSED);
    options.metric_name = "accuracy";
    begin(options);
    assert_int_equal(judge_at(replay("keras", INFINITY, 4096))->status, PACE_RUN_REACHED);
    begin(options);
    assert_contains(judge_at(replay("trainer", INFINITY, 4096))->reason,
                    "one of: loss eval_loss eval_accuracy");
    options = (pace_measure_options){
        .has_target = true, .target = 1.2, .direction = PACE_DIRECTION_FALLING};
    begin(options);
    assert_near(judge_at(replay("trainer", INFINITY, 4096))->seconds.to_target, 69.089, 0);

    options.direction = PACE_DIRECTION_AUTO;
    begin(options);
    feed("{'eval_loss': 1.1, 'eval_runtime': 2.0, 'epoch': 1.0}\n", 1);
    assert_int_equal(judge_at(2)->status, PACE_RUN_REACHED);
    feed("{'eval_loss': 1.0, 'eval_f1': 0.5, 'epoch': 2.0}\n", 2);
    assert_contains(judge_at(3)->reason,
                    "several metrics; give --metric-name one of: eval_loss eval_f1");

    begin((pace_measure_options){0}); /* a narrow terminal cuts 0.25 short, or wraps it */
    feed("\rEpoch 0: 100%|#| 4/4 [00:01<00:00, 4.19it/s, val_acc=0.2\r", 1);
    assert_int_equal(parser->readings.seen, 0);
    feed("Epoch 0/9 ━━ 4/4 0:00:01   4.19it/s val_acc:\n        • 0:00:00     0.250\n", 2);
    assert_near(parser->best.value, 0.25, 0);
}

static void draw(const char *label, int count, int length, bool nested, double seconds) {
    char text[128];
    snprintf(text, sizeof text, "%s\r%s%3d%%|##  | %d/%d [00:01<00:02, 9.00it/s]",
             nested ? "\n" : "", label, 100 * count / length, count, length);
    feed(text, seconds);
    feed(nested ? "\033[A" : "", seconds);
}

/* After 5 s of start-up, 2,000 steps of 20 ms, and a validation of 1 s after every 100: 65 s. */
static void validation_takes_time_but_is_no_work(void **state) {
    (void)state;
    for (int last = 150; last < 500; last += 35) {
        begin(last % 2 ? (pace_measure_options){.duration = "1m"}
                       : (pace_measure_options){
                             .duration = "1m", .progress = "(\\d+)/\\d+", .total = 2000});
        job.stop = PACE_STOP_DURATION;
        double now = 5;
        draw("Map: ", 900, 900, false, 3);
        for (int step = 5; step <= last; step += 5) {
            draw("", step, 2000, false, now += 0.1);
            for (int i = 0; step % 100 == 0 && i < 50; i += 5, now += 0.1)
                draw("", i, 50, true, now);
        }
        assert_near(judge_at(now)->seconds.total, 65, 0.1);
        assert_int_equal(strstr(warnings(), "taken for the whole job") != NULL, last % 2);
    }

    begin((pace_measure_options){.progress = "(\\d+)/50 "}); /* which asks for the nested bar */
    for (int epoch = 0; epoch < 3; epoch++) {
        draw("", epoch, 3, false, epoch);
        for (int i = 0; i <= 50; i += 5)
            draw("", i, 50, true, epoch);
    }
    assert_near(judge_at(3)->samples, 150, 0);
}

static void draw_pass(const char *label, int length) {
    for (int i = 0; i <= length; i++)
        draw(label, i, length, false, 1);
    feed("\n", 1);
}

static void a_count_in_doubt_is_unknown(void **state) {
    (void)state;
    static const char log[] = "{'loss': 0.5, 'epoch': 1.0}\n";
    begin((pace_measure_options){0});
    draw_pass("", 7); /* of anything */
    assert_true(isnan(judge_at(2)->samples));
    draw_pass("", 20);
    feed(log, 1);
    draw_pass("", 5); /* a last evaluation */
    assert_near(judge_at(2)->samples, 20, 0);
    feed(log, 1); /* no, more training */
    assert_true(isnan(judge_at(2)->samples));

    begin((pace_measure_options){0});
    for (int epoch = 1; epoch <= 9; epoch++) {
        char label[32];
        snprintf(label, sizeof label, "Epoch %d/9: ", epoch);
        draw(label, epoch, 9, false, epoch);
    }
    assert_true(isnan(judge_at(10)->samples));

    begin((pace_measure_options){.duration = "1m", .total = 9000});
    job.stop = PACE_STOP_DURATION;
    for (int i = 2; i < 20; i++) /* two ranks, of which one lags */
        draw("", i - 2 * (i % 2), 90, false, i);
    assert_contains(judge_at(20)->reason, "not clear which progress bar");

    begin((pace_measure_options){.duration = "1m"});
    job.stop = PACE_STOP_DURATION;
    draw_pass("", 20);
    assert_contains(judge_at(60)->reason, "not clear which progress bar");
    draw_pass("", 20);
    assert_contains(judge_at(60)->reason, "how many epochs");
    draw_pass("", 5);
    assert_contains(judge_at(60)->reason, "not clear which progress bar");
}

static void keras_counts_only_the_bars_of_fit(void **state) {
    (void)state;
    begin((pace_measure_options){0});
    feed("9/9 ━━ 1s 5ms/step - loss: 2.0\nEpoch 1/3\n      2/Unknown 0s 5ms/step - loss: 1.0\r"
         "6/6 ━━ 1s 5ms/step - loss: 1.0\n2/2 ━━ 0s 5ms/step\nEpoch 2/3\n"
         "6/6 - 1s - 5ms/step - loss: 0.9\nEpoch 3/3\n5/6 [====>.] - ETA: 0s - loss: 0.8\r"
         "6/6 [======] - 1s 5ms/step - loss: 0.8\n1/6 ━━ 1s 5ms/step - loss: 0.7\r"
         "6/6 ━━ 1s 5ms/step - loss: 0.7\n9/9 ━━ 1s 5ms/step - loss: 0.7\n",
         1);
    assert_near(judge_at(2)->samples, 18, 0);
    assert_near(pace_training_bar_total(&parser->training), 18, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_whole_however_they_are_cut),
        cmocka_unit_test(redrawn_bars_and_colours_are_read_as_seen),
        cmocka_unit_test(a_reading_has_the_time_at_which_it_was_written),
        cmocka_unit_test(what_is_no_number_meets_no_target),
        cmocka_unit_test(the_direction_follows_the_name_unless_it_is_given),
        cmocka_unit_test(a_metric_of_unknown_direction_is_refused),
        cmocka_unit_test(a_name_and_a_pattern_that_disagree_are_refused),
        cmocka_unit_test(endless_lines_and_readings_take_bounded_memory),
        cmocka_unit_test(mlperf_logs_need_no_pattern),
        cmocka_unit_test(an_unknown_benchmark_does_not_reach_its_target_at_once),
        cmocka_unit_test(a_buffered_mlperf_line_has_the_time_of_its_stamp),
        cmocka_unit_test(a_published_log_gives_its_own_time),
        cmocka_unit_test(start_up_and_warm_up_do_not_slow_the_projected_rate),
        cmocka_unit_test(a_doubtful_projection_says_so_and_a_baseless_one_fails),
        cmocka_unit_test(a_resumed_job_gets_no_credit_for_earlier_work),
        cmocka_unit_test(a_percentage_does_not_meet_a_target_below_one),
        cmocka_unit_test(counts_add_up_over_passes_and_check_the_total),
        cmocka_unit_test(the_unseen_end_of_a_pass_counts),
        cmocka_unit_test(frameworks_need_no_pattern),
        cmocka_unit_test(a_total_that_is_not_shown_is_asked_for),
        cmocka_unit_test(a_target_is_for_the_validation_metric_that_it_can_only_mean),
        cmocka_unit_test(validation_takes_time_but_is_no_work),
        cmocka_unit_test(a_count_in_doubt_is_unknown),
        cmocka_unit_test(keras_counts_only_the_bars_of_fit),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}

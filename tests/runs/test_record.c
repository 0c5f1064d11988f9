/* Reading and writing the run record. format-1/ holds records from before the field "kind". */
#include "support/comparing.h"

#include "runs/baselines.h"
#include "runs/run.h"
#include "runs/usage.h"

#include <glob.h>

/* Whether `b` has all of `a`, and nothing else. 2 and 2.0 are one value. */
static bool is_same(json_t *a, json_t *b) { // NOLINT(misc-no-recursion)
    if (json_is_number(a) && json_is_number(b))
        return json_number_value(a) == json_number_value(b);
    if (!json_is_object(a) && !json_is_array(a))
        return json_equal(a, b);
    bool same = b && json_typeof(a) == json_typeof(b) && json_array_size(a) == json_array_size(b) &&
                json_object_size(a) == json_object_size(b);
    for (size_t i = 0; i < json_array_size(a); i++)
        same = same && is_same(json_array_get(a, i), json_array_get(b, i));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(a, key, value) {
        same = same && is_same(value, json_object_get(b, key));
    }
    return same;
}

/* Gives the record in a file, once the run that holds it is known to print all that was stored. */
static pace_record read_whole(const char *path, pace_run_kind kind) {
    pace_error error;
    pace_record record;
    pace_run *run = NULL;
    json_t *stored = NULL;
    assert_ok(pace_json_read(&stored, path, &error));
    assert_ok(pace_folder_make("whole", &error));
    assert_int_equal(json_dump_file(stored, "whole/" PACE_RECORD_FILE, 0), 0);
    assert_ok(pace_run_read(&run, "whole", &error));
    json_t *printed = json_loads(pace_run_json(run), 0, NULL);
    require(is_same(stored, printed), "%s became %s", path, pace_run_json(run));
    assert_ok(pace_record_from_json(&record, stored, path, &error));
    assert_int_equal(record.kind, kind);
    json_decref(printed);
    json_decref(stored);
    pace_run_free(run);
    return record;
}

static void every_stored_record_opens_whole(void **state) {
    (void)state;
    static const struct {
        const char *pattern;
        pace_run_kind kind;
    } fixtures[] = {
        {SOURCE_DIR "/tests/{*,*/*}/{format,schema}-*/run.json", PACE_KIND_TRAIN},
        {SOURCE_DIR "/tests/runs/format-*/train-*.json", PACE_KIND_TRAIN},
        {SOURCE_DIR "/tests/runs/format-*/bench-*.json", PACE_KIND_BENCH},
        {SOURCE_DIR "/tests/runs/format-*/measure-*.json", PACE_KIND_MEASURE},
    };
    for (size_t i = 0; i < PACE_COUNT(fixtures); i++) {
        glob_t found;
        assert_int_equal(glob(fixtures[i].pattern, GLOB_BRACE, NULL, &found), 0);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            pace_record record = read_whole(found.gl_pathv[j], fixtures[i].kind);
            /* The struct alone must give every stored value: none may be merely passed through. */
            json_t *written = pace_record_to_json(&record), *value = NULL;
            const char *key = NULL;
            json_object_foreach(record.stored, key, value) {
                require(is_same(value, json_object_get(written, key)), "%s: %s differs",
                        found.gl_pathv[j], key);
            }
            json_decref(written);
            pace_record_free(&record);
        }
        globfree(&found);
    }
}

static void stored_fields_reach_their_members(void **state) {
    (void)state;
    pace_record record = read_whole(SOURCE_DIR "/tests/train/format-1/run.json", PACE_KIND_TRAIN);
    assert_int_equal(record.status, PACE_RUN_FINISHED);
    assert_string_equal(record.workload.name, "tgn/events");
    assert_near(record.system.threads, 2, 0);
    assert_near(record.seconds.train, 0.00763203899987275, 0);
    assert_true(isnan(record.joules) && isnan(record.global_batch) && !record.machine.present);
    pace_record_free(&record);

    record = read_whole(SOURCE_DIR "/tests/runs/format-1/measure-ranks.json", PACE_KIND_MEASURE);
    assert_int_equal(record.launch.rank_count, 2);
    assert_near(record.launch.ranks[1].rank, 1, 0);
    assert_true(record.energy.source_count == 1 && record.energy.sources->counted);
    assert_string_equal(record.command.words.items[1], "-c");
    pace_record_free(&record);
}

static void unknown_and_mistyped_fields_are_kept(void **state) {
    (void)state;
    write_quoted("odd.json",
                 "{'format': 1, 'status': 'paused', 'later': {'a': [1]}, 'steps': 'many', "
                 "'system': {'name': 's', 'rack': 7}, 'energy': 3, 'workload': {}, 'warnings': [], "
                 "'gpus': [{'name': 'g', 'clock': 1.5, 'shared': false}], 'joules': 5}");
    pace_record record = read_whole("odd.json", PACE_KIND_TRAIN);
    assert_int_equal(record.status, PACE_RUN_UNKNOWN);
    assert_true(isnan(record.steps));

    /* What changes in the struct is not taken back from the stored text. */
    record.joules = NAN;
    record.system.name = "renamed";
    record.dollars = 2;
    json_t *written = pace_record_to_json(&record);
    assert_unknown(written, "joules");
    assert_text(written, "system.name", "renamed");
    assert_field(written, "dollars", 2, 0);
    json_decref(written);
    pace_record_free(&record);
}

static void each_kind_comes_back_as_it_was_written(void **state) {
    (void)state;
    for (pace_run_kind kind = 0; kind <= PACE_KIND_IMPORTED; kind++) {
        pace_record made = pace_record_new(kind, PACE_RUN_MISSED);
        made.workload.direction = PACE_DIRECTION_FALLING;
        made.seconds.total = 0.1;
        made.gpus = &(pace_gpu_usage){"H100", .busy = NAN, .peak_bytes = 1e10, .shared = -1};
        made.gpu_count = 1;
        pace_record_warn(&made, "twice");
        pace_record_warn(&made, "twice");
        pace_record_mark_estimate(&made, "joules");
        json_t *json = pace_record_to_json(&made);
        assert_true(json_is_null(json_object_get(json, "joules")) !=
                    pace_record_is_imported(&made));
        assert_true(json_is_null(json_object_get(json, "step_seconds")) ==
                    (kind == PACE_KIND_TRAIN));
        assert_null(json_object_get(json, "projection"));
        assert_int_equal(json_dump_file(json, "made.json", 0), 0);

        pace_record read = read_whole("made.json", kind);
        assert_true(read.kind == kind && read.status == PACE_RUN_MISSED);
        assert_int_equal(read.workload.direction, PACE_DIRECTION_FALLING);
        assert_near(read.seconds.total, 0.1, 0);
        assert_true(read.gpu_count == 1 && read.gpus->peak_bytes == 1e10 && read.gpus->shared < 0);
        assert_true(read.warnings.count == 1 && pace_record_is_estimate(&read, "joules"));
        assert_true((read.ended == NULL) == pace_record_is_imported(&read));
        json_decref(json);
        pace_record_free(&read);
        pace_record_free(&made);
    }
}

/* It might be an estimate, which must not pass for a measurement. */
static void a_kind_from_a_later_release_is_refused(void **state) {
    (void)state;
    pace_error error;
    pace_run *run = NULL;
    write_quoted("later/run.json", "{'format': 1, 'kind': 'dream', 'status': 'finished'}");
    assert_fails(pace_run_read(&run, "later", &error), PACE_ERROR_INPUT, "upgrade Paceline");
}

static void jobs_give_their_mean_and_their_worst_status(void **state) {
    (void)state;
    pace_record jobs[2], record = pace_record_new(PACE_KIND_MEASURE, PACE_RUN_FINISHED);
    for (int i = 0; i < 2; i++) {
        jobs[i] = record;
        jobs[i].seconds.total = 10 + 10 * i;
        jobs[i].samples = 100;
    }
    jobs[0].peak_bytes = 7;
    jobs[0].seconds.cpu = 1;
    pace_usage_merge_jobs(&record, jobs, 2, 5);
    assert_near(record.seconds.total, 15, 0);
    assert_near(record.peak_bytes, 7, 0);
    assert_true(isnan(record.seconds.cpu));
    assert_near(record.jobs.seconds, 20, 0);
    assert_near(record.jobs.slowdown, 3, 0);
    assert_near(record.jobs.throughput, 0.5, 1e-12);
    assert_near(record.jobs.samples_per_second, 10, 1e-12);

    jobs[1].status = PACE_RUN_FAILED;
    pace_usage_merge_jobs(&record, jobs, 2, 5);
    assert_int_equal(record.status, PACE_RUN_FAILED);
    assert_true(isnan(record.jobs.throughput) && isnan(record.jobs.copies[1].slowdown));
    assert_near(record.jobs.copies[0].slowdown, 2, 0);
    pace_record_free(&record);
}

static void a_tie_with_the_best_baseline_is_no_win(void **state) {
    (void)state;
    pace_pool pool = {0};
    json_auto_t *scores =
        json_pack("{sf sf sf sf sn sf sf}", "ap", 0.9, "auc", 0.8, "mrr", 0.3, "log_loss", 0.2,
                  "label_ap", "label_base_rate", 0.1, "hits_at_10", 0.5);
    json_auto_t *baselines =
        json_pack("{s{sf sf sf sf sf sn}}", "pair_seen", "ap", 0.8, "auc", 0.7, "log_loss", 0.3,
                  "label_ap", 0.5, "label_base_rate", 0.1, "mrr");
    assert_string_equal(pace_baseline_warning(&pool, scores, baselines), "");
    json_object_set_new(baselines, "edgebank",
                        json_pack("{sf sf sf}", "auc", 0.8, "mrr", 0.4, "hits_at_10", 0.6));
    json_object_set_new(baselines, "new", json_pack("{sf sf}", "mrr", 0.5, "log_loss", 0.1));
    assert_string_equal(
        pace_baseline_warning(&pool, scores, baselines),
        "The model does not beat the baseline \"EdgeBank\" (AUC 0.8000 against 0.8000, "
        "Hits@10 0.5000 against 0.6000), nor \"new\" (MRR 0.3000 against 0.5000, "
        "log_loss 0.2000 against 0.1000). It is ahead in AP");
    json_auto_t *perfect = json_pack("{s{sf sf}}", "edgebank", "hits_at_10", 1.0, "log_loss", 0.0);
    assert_string_equal(pace_baseline_warning(&pool, json_object_get(perfect, "edgebank"), perfect),
                        "");
    pace_pool_free(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stored_record_opens_whole),
        cmocka_unit_test(stored_fields_reach_their_members),
        cmocka_unit_test(unknown_and_mistyped_fields_are_kept),
        cmocka_unit_test(each_kind_comes_back_as_it_was_written),
        cmocka_unit_test(a_kind_from_a_later_release_is_refused),
        cmocka_unit_test(jobs_give_their_mean_and_their_worst_status),
        cmocka_unit_test(a_tie_with_the_best_baseline_is_no_win),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

/* States on the disk: of earlier releases, damaged, of other runs, and under two processes. */
#include "payments.h"

#include "base/file.h"
#include "data/events/cache.h"
#include "data/events/schema.h"
#include "inference/tgn/live.h"
#include "runs/folder.h"
#include "support/partials.h"

#include <signal.h>
#include <sys/resource.h>

#define STORED SOURCE_DIR "/tests/inference/format-1"
#define GRAPHLESS SOURCE_DIR "/tests/train/format-1"

static pace_status try_state(const char *run, const char *path, pace_error *error) {
    pace_live *live = NULL;
    const pace_live_options options = {sizeof options, path};
    const pace_status status = pace_live_open(&live, run, &options, error);
    pace_live_free(live);
    return status;
}

/* format-1/ is a run and a cache as the first release with states stored them, beside the scores
 * that it gave. Its files must never be made anew. */
static void the_first_formats_still_open(void **state) {
    (void)state;
    pace_error error;
    pace_live *live = open_live(STORED, (pace_live_options){0});
    pace_live_table *table = predict(live, STORED "/later.csv", false);
    char *text = read_bytes(STORED "/later-scores.csv", NULL), *line = strchr(text, '\n');
    assert_true(table->rows > 10 && table->number_columns == 2);
    for (int64_t row = 0; row < table->rows; row++) {
        for (int64_t column = 0; column < table->text_columns; column++)
            line = strchr(line + 1, ',');
        assert_near(table->numbers[2 * row], strtod(line + 1, &line), 1e-5);
        assert_near(table->numbers[2 * row + 1], strtod(line + 1, &line), 1e-5);
    }
    free(text);
    pace_live_table_free(table);
    pace_live_free(live);

    /* Its fraud is a large amount and nothing else, which the flag must own to. */
    assert_fails(train_narrow(NULL, STORED "/events.cache", TRAIN(.out = "mapped"), TGN(0), &error),
                 PACE_ERROR_INPUT, "--features amount,channel");
    const pace_tgn_options named =
        TGN(.events = COLUMNS(.features = "amount,channel", .label = "fraud"));
    assert_ok(train_narrow(NULL, STORED "/events.cache", TRAIN(.out = "mapped"), named, &error));
    assert_ok(train_narrow(NULL, STORED "/events.csv", TRAIN(.out = "read"), named, &error));
    assert_true(same_file("mapped", "read", "model.safetensors"));
}

static void a_cache_of_the_first_schema_is_written_anew(void **state) {
    (void)state;
    pace_error error;
    pace_events *events = NULL;
    size_t size = 0;
    char *bytes = read_bytes(STORED "/events.cache", &size);
    write_bytes("old.cache", bytes, size);
    free(bytes);
    const pace_events_request request = {STORED "/events.csv", COLUMNS(.label = "fraud")};
    assert_ok(pace_events_read_cached(&events, &request, "old.cache", &error));
    assert_false(pace_schema_is_first(events->schema));
    pace_events_free(events);
}

static void a_run_without_a_graph_gets_one_from_its_log(void **state) {
    (void)state;
    pace_error error;
    static const char *const files[] = {"config.json", "model.safetensors", "run.json"};
    for (size_t i = 0; i < PACE_COUNT(files); i++) {
        pace_path from, to;
        size_t size = 0;
        pace_path_format(&from, NULL, GRAPHLESS "/%s", files[i]);
        pace_path_format(&to, NULL, "old/%s", files[i]);
        char *bytes = read_bytes(from.text, &size);
        write_bytes(to.text, bytes, size);
        free(bytes);
    }
    assert_fails(try_state("old", NULL, &error), PACE_ERROR_INPUT,
                 "before runs kept their graph; make it from the log that it was trained on: "
                 "paceline predict old LOG --fresh --save");
    pace_live *live = open_live("old", (pace_live_options){.fresh = true});
    pace_live_table_free(predict(live, GRAPHLESS "/events.csv", false));
    assert_ok(pace_live_save(live, NULL, &error));
    pace_live_free(live);

    FILE *file = fopen("newer.csv", "w");
    fputs("src,dst,timestamp,f1\n", file);
    for (int i = 0; i < 60; i++)
        fprintf(file, "%d,%d,%d000,0.5\n", i % 7, i % 5, 1710000000 + i);
    fclose(file);
    pace_run *run = NULL;
    assert_ok(train_narrow(&run, "newer.csv", TRAIN(.out = "new"), TGN(.from = "old"), &error));
    assert_true(json_is_false(field_at(run, "settings.pair_context")));
    assert_ok(try_state("new", NULL, &error));
    pace_run_free(run);
}

static void damaged_newer_and_foreign_states_are_refused(void **state) {
    (void)state;
    pace_error error;
    size_t size = 0;
    char *bytes = read_bytes("run/state.safetensors", &size);
    assert_fails(try_state("run", write_bytes("cut", bytes, size - 1), &error), PACE_ERROR_INPUT,
                 "not a whole");
    int64_t header = 0;
    memcpy(&header, bytes, sizeof header);
    for (size_t at = (size_t)header + 8; at < size; at += size / 97) {
        bytes[at] ^= 0x40;
        assert_fails(try_state("run", write_bytes("flipped", bytes, size), &error),
                     PACE_ERROR_INPUT, "flipped is damaged");
        bytes[at] ^= 0x40;
    }
    /* A count in the header may be changed to no effect, but never to a crash. */
    int refused = 0;
    for (char *at = memmem(bytes, size, "paceline_state", 14); at < bytes + header; at++) {
        if (at[0] != ':' || at[1] < '0' || at[1] > '8')
            continue;
        at[1]++;
        refused +=
            try_state("run", write_bytes("miscounted", bytes, size), NULL) == PACE_ERROR_INPUT;
        at[1]--;
    }
    assert_true(refused > 20);
    ((char *)memmem(bytes, size, "format\\\":2", 10))[9] = '3';
    assert_fails(try_state("run", write_bytes("newer", bytes, size), &error), PACE_ERROR_INPUT,
                 "has format 3");
    free(bytes);

    assert_fails(try_state("run", "run/model.safetensors", &error), PACE_ERROR_INPUT,
                 "is not a TGN's state");
    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "other", .steps = 1),
                           TGN(.events = COLUMNS(.label = "fraud")), &error));
    assert_fails(try_state("run", "other/state.safetensors", &error), PACE_ERROR_INPUT,
                 "the state of another model");
    assert_fails(try_state(SOURCE_DIR "/tests/models/bert/format-1", NULL, &error),
                 PACE_ERROR_INPUT, "holds no TGN");
}

/* These have the right checksums. */
static void impossible_profiles_are_refused(void **state) {
    (void)state;
    pace_error error;
    for (int fault = 0; fault < 4; fault++) {
        pace_live *live = open_live("run", (pace_live_options){0});
        const pace_graph *graph = &live->state.graph;
        pace_node_profile *profile = pace_ring_profile(graph, pace_graph_ring(graph, 3));
        if (fault == 0)
            profile->partners.count = PACE_PARTNERS + 1;
        else if (fault == 1)
            profile->partners.nodes[0] = (uint32_t)graph->events->node_count;
        else
            profile->clock = fault == 2 ? INT64_MIN : TRAINED + 1;
        remove("impossible");
        assert_ok(pace_live_save(live, "impossible", &error));
        pace_live_free(live);
        assert_fails(try_state("run", "impossible", &error), PACE_ERROR_INPUT, "is damaged");
    }
}

static void saving_loses_nothing(void **state) {
    (void)state;
    pace_error error;
    pace_live *one = open_live("run", (pace_live_options){.save_to = "shared"});
    pace_live *other = open_live("run", (pace_live_options){.save_to = "shared"});
    assert_fails(pace_live_save(one, "trained.csv", &error), PACE_ERROR_USAGE, "not a TGN's state");
    assert_ok(pace_live_save(one, NULL, &error));
    assert_ok(pace_live_save(one, NULL, &error));
    assert_fails(pace_live_save(other, NULL, &error), PACE_ERROR_SYSTEM,
                 "another process has saved");

    reply_to(one, payment_line(TRAINED));
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, limit.rlim_max});
    const pace_status on_full_disk = pace_live_save(one, NULL, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_fails(on_full_disk, PACE_ERROR_SYSTEM, "cannot write shared");
    assert_false(holds_partial("."));
    pace_live_free(other);
    other = open_live("run", (pace_live_options){.state = "shared"});
    assert_int_equal(pace_live_events(other), TRAINED);
    assert_ok(pace_live_save(one, NULL, &error));
    pace_live_free(one);
    pace_live_free(other);
    reply_to(NULL, NULL);
}

/* Takes in these payments, and saves to "daily". */
static pace_status save_daily(pace_live_options options, int64_t first, int64_t end,
                              pace_error *error) {
    options.save_to = options.save_to ? options.save_to : "daily";
    pace_live *live = open_live("run", options);
    pace_live_table_free(predict(live, write_payments("day.csv", first, end), false));
    const pace_status status = pace_live_save(live, NULL, error);
    pace_live_free(live);
    return status;
}

static void saved_events_are_dropped_only_on_request(void **state) {
    (void)state;
    pace_error error;
    const char *const lacks = "daily has events that the new state lacks";
    const pace_live_options own = {0}, fresh = {.fresh = true};
    assert_ok(save_daily(own, TRAINED, 2100, &error));
    assert_ok(save_daily((pace_live_options){.state = "daily"}, 2100, 2200, &error));
    assert_fails(save_daily(own, 2200, 2700, &error), PACE_ERROR_USAGE, lacks);
    assert_fails(save_daily(own, 2100, 2200, &error), PACE_ERROR_USAGE, lacks);
    assert_fails(save_daily(fresh, 0, 2199, &error), PACE_ERROR_USAGE, lacks);
    assert_ok(save_daily(fresh, 0, 2200, &error));

    /* Two files in turn, where the newer has long dropped the older one's last event. */
    assert_ok(
        save_daily((pace_live_options){.state = "daily", .save_to = "next"}, 2200, 9000, &error));
    assert_ok(save_daily((pace_live_options){.state = "next"}, 9000, 9100, &error));
    assert_ok(save_daily((pace_live_options){.overwrite = true}, TRAINED, 2100, &error));

    pace_live *live = open_live(STORED, (pace_live_options){0});
    size_t size = 0;
    char *bytes = read_bytes(STORED "/state.safetensors", &size);
    pace_live_table_free(predict(live, STORED "/later.csv", false));
    assert_ok(pace_live_save(live, write_bytes("stored", bytes, size), &error));
    free(bytes);
    pace_live_free(live);
}

static void a_copied_run_has_every_checkpoint(void **state) {
    (void)state;
    enum { FIRST = 1000, COUNT = 12 };
    pace_error error;
    pace_path path;
    size_t size = 0;
    assert_ok(train_narrow(NULL, "trained.csv", TRAIN(.out = "hoard"), TGN(0), &error));
    assert_ok(pace_checkpoint_path(&path, "hoard", pace_checkpoint_latest("hoard"), &error));
    char *bytes = read_bytes(path.text, &size);
    for (int64_t step = FIRST; step < FIRST + COUNT; step++) {
        assert_ok(pace_checkpoint_path(&path, "hoard", step, &error));
        write_bytes(path.text, bytes, size);
    }
    free(bytes);
    pace_live *live = open_live("hoard", (pace_live_options){0});
    assert_ok(pace_live_save_run(live, "hoard-copy", false, &error));
    pace_live_free(live);
    for (int64_t step = FIRST; step < FIRST + COUNT; step++) {
        assert_ok(pace_checkpoint_path(&path, "hoard", step, &error));
        assert_true(same_file("hoard", "hoard-copy", pace_path_name(path.text)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_formats_still_open),
        cmocka_unit_test(a_cache_of_the_first_schema_is_written_anew),
        cmocka_unit_test(a_run_without_a_graph_gets_one_from_its_log),
        cmocka_unit_test(damaged_newer_and_foreign_states_are_refused),
        cmocka_unit_test(impossible_profiles_are_refused),
        cmocka_unit_test(saving_loses_nothing),
        cmocka_unit_test(saved_events_are_dropped_only_on_request),
        cmocka_unit_test(a_copied_run_has_every_checkpoint),
    };
    return cmocka_run_group_tests(tests, train_on_payments, leave_scratch);
}

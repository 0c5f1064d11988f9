/* Generated logs: the same for a seed, with the structure that is promised or with none. */
#include "logs.h"

#include "base/file.h"
#include "support/partials.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define SETTINGS(...) (&(pace_generate_options){.size = sizeof(pace_generate_options), __VA_ARGS__})

enum { EVENTS = 20000, NODES = 1000 };

static const pace_events *generate(pace_generate_options *options) {
    pace_error error;
    options->overwrite = true;
    assert_ok(pace_generate_events("made.csv", options, &error));
    return load_file("made.csv", NULL);
}

typedef struct structure {
    double repeats;     /* the share of events whose pair has met before */
    double busiest;     /* the largest share of events that go to one node */
    double feature_gap; /* of the first feature's mean, between repeated pairs and new ones */
} structure;

static structure examine(const pace_events *events) {
    static bool met[NODES][NODES];
    memset(met, 0, sizeof met);
    double degrees[NODES] = {0}, counts[2] = {0}, sums[2] = {0};
    structure found = {0};
    for (int64_t i = 0; i < events->count; i++) {
        const pace_event *event = &events->list[i];
        const bool again = met[event->source][event->destination];
        met[event->source][event->destination] = true;
        counts[again]++;
        sums[again] += events->features[i * events->feature_count];
        found.busiest = fmax(found.busiest, ++degrees[event->destination] / EVENTS);
    }
    found.repeats = counts[1] / EVENTS;
    found.feature_gap = sums[1] / counts[1] - sums[0] / counts[0];
    return found;
}

static void a_log_loads_as_it_was_asked_for(void **state) {
    (void)state;
    const pace_events *events = generate(SETTINGS(.events = 500, .nodes = 40, .features = 172));
    assert_true(events->generated && !events->bipartite);
    assert_int_equal(events->count, 500);
    assert_in_range(events->node_count, 30, 40);
    assert_int_equal(events->feature_count, 172);
    assert_contains(last_notes(), "features: columns 4-175 (standardised)");
    assert_null(strstr(last_notes(), "sorted"));
    events = generate(SETTINGS(.events = 500, .nodes = 3, .bipartite = true));
    assert_true(events->bipartite && events->node_count == 3 && events->feature_count == 0);
}

static void the_seed_fixes_the_bytes(void **state) {
    (void)state;
    const pace_events first = *generate(SETTINGS(.events = 300, .seed = 7));
    const int64_t last_time = first.list[299].time;
    assert_string_equal(generate(SETTINGS(.events = 300, .seed = 7))->sha256, first.sha256);
    assert_int_not_equal(generate(SETTINGS(.events = 300, .seed = 8))->list[299].time, last_time);
}

static void there_is_structure_unless_destinations_are_random(void **state) {
    (void)state;
    structure found = examine(generate(SETTINGS(.events = EVENTS, .features = 2)));
    assert_true(found.repeats > 0.6 && found.busiest > 0.02 && found.feature_gap > 0.2);

    const pace_events *events =
        generate(SETTINGS(.events = EVENTS, .features = 2, .random_destinations = true));
    assert_int_equal(events->destination_count, NODES);
    assert_true(examine(events).busiest < 2.5 / NODES);
    int64_t echoes = 0; /* a node of one event as the next one's destination */
    for (const pace_event *event = events->list + 1; event < events->list + EVENTS; event++)
        echoes +=
            event->destination == event[-1].source || event->destination == event[-1].destination;
    assert_in_range(echoes, 20, 65);
}

static bool stop(void *context, const pace_progress *progress) {
    (void)context, (void)progress;
    return false;
}

static void a_failure_leaves_the_earlier_file_whole(void **state) {
    (void)state;
    pace_error error;
    const pace_monitor monitor = {.progress = stop};
    const char *path = write_text("kept.csv", "earlier");
    assert_fails(pace_generate_events(path, NULL, &error), PACE_ERROR_USAGE, "--overwrite");
    assert_fails(
        pace_generate_events(path, SETTINGS(.overwrite = true, .monitor = &monitor), &error),
        PACE_INTERRUPTED, "interrupted");
    char *kept = read_bytes(path, NULL);
    assert_string_equal(kept, "earlier");
    free(kept);
    assert_false(holds_partial("."));
    assert_fails(pace_generate_events("absent/made.csv", NULL, &error), PACE_ERROR_SYSTEM,
                 "cannot write absent/made.csv");
    assert_fails(pace_generate_events("x", SETTINGS(.events = -1), &error), PACE_ERROR_USAGE,
                 "--events");
    assert_fails(pace_generate_events("x", SETTINGS(.nodes = 1), &error), PACE_ERROR_USAGE,
                 "--nodes");
    assert_fails(pace_generate_events("x", SETTINGS(.features = 70000), &error), PACE_ERROR_USAGE,
                 "--features");
}

static void a_write_that_fails_is_reported(void **state) {
    (void)state;
    pace_error error;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 4096, .rlim_max = before.rlim_max});
    const pace_status status = pace_generate_events("large.csv", NULL, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(status, PACE_ERROR_SYSTEM, "cannot write large.csv");
    assert_false(pace_path_exists("large.csv"));
}

static void standard_output_gets_the_same_bytes(void **state) {
    (void)state;
    pace_error error;
    fflush(stdout);
    const int saved = dup(STDOUT_FILENO);
    const int file = open("printed.csv", O_WRONLY | O_CREAT, 0600);
    dup2(file, STDOUT_FILENO);
    const pace_status status = pace_generate_events("-", SETTINGS(.events = 300), &error);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(file);
    assert_ok(status);
    const pace_events printed = *load_file("printed.csv", NULL);
    assert_string_equal(generate(SETTINGS(.events = 300))->sha256, printed.sha256);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_loads_as_it_was_asked_for),
        cmocka_unit_test(the_seed_fixes_the_bytes),
        cmocka_unit_test(there_is_structure_unless_destinations_are_random),
        cmocka_unit_test(a_failure_leaves_the_earlier_file_whole),
        cmocka_unit_test(a_write_that_fails_is_reported),
        cmocka_unit_test(standard_output_gets_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, enter_scratch, forget_logs);
}

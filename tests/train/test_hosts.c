/* What is made of a job's hosts, for clusters that are not at hand. */
#include "support/notes.h"
#include "support/replay.h"

#include "io/json.h"
#include "train/usage.h"

#include <math.h>

/* A machine of two packages with four cores each. */
static pace_seat seat_on(const char *host, const char *boot, uint64_t cores) {
    pace_seat seat = {.machine = {.chip = "Chip",
                                  .packages = (cores & 0x0F ? 1 : 0) | (cores & 0xF0 ? 2 : 0),
                                  .cores = __builtin_popcountll(cores),
                                  .granted_cores = 8,
                                  .bound = {cores}},
                      .quota = INT64_MAX};
    snprintf(seat.host.text, sizeof seat.host.text, "%s", host);
    snprintf(seat.boot.text, sizeof seat.boot.text, "%s", boot);
    return seat;
}

static pace_roster settled(pace_seat *seats, int count, int own) {
    pace_roster roster = {seats, count};
    pace_roster_settle(&roster, own);
    return roster;
}

static void ranks_divide_the_cores_that_they_share(void **state) {
    (void)state;
    pace_seat seats[] = {seat_on("a", "1", 0x0F), seat_on("a", "1", 0x0F), seat_on("a", "1", 0xF0),
                         seat_on("b", "2", 0xFF), seat_on("c", "2", 0xFF), seat_on("d", "3", 0x01),
                         seat_on("d", "3", 0x01)};
    const int cores[] = {2, 2, 4, 4, 4, 1, 1}, count = PACE_COUNT(seats);
    for (int rank = 0; rank < count; rank++)
        assert_int_equal(settled(seats, count, rank).cores, cores[rank]);
    seats[2].quota = 9;
    assert_int_equal(settled(seats, count, 2).cores, 3);
    seats[3].machine.cores = 3; /* as OMP_NUM_THREADS sets it */
    assert_int_equal(settled(seats, count, 3).cores, 3);

    strcpy(seats[6].machine.chip, "Another");
    const pace_roster roster = settled(seats, count, 0);
    assert_int_equal(roster.hosts, 4);
    assert_int_equal(roster.chips, 5);
    assert_string_equal(roster.chip, "Chip and others");
}

static void idle_cores_get_a_hint(void **state) {
    (void)state;
    pace_seat seats[] = {seat_on("a", "1", 0xFF), seat_on("b", "2", 0x0F), seat_on("b", "2", 0xF0)};
    heard_notes heard;
    setenv("SLURM_PROCID", "0", 1);
    setenv("SLURM_STEP_NUM_TASKS", "3", 1);
    const pace_roster roster = settled(seats, 3, 0);
    pace_roster_hint(&roster, listen_for_notes(&heard));
    assert_string_equal(heard.text, "");
    seats[2] = seat_on("b", "2", 0x10);
    pace_roster_hint(&roster, listen_for_notes(&heard));
    assert_contains(heard.text, "on b are bound to 5 of its 8 cores; srun --cpus-per-task");
}

static void each_machine_counts_once_and_the_slowest_rank_is_named(void **state) {
    (void)state;
    pace_error error;
    pace_seat seats[] = {seat_on("a", "1", 0x0F), seat_on("a", "1", 0xF0), seat_on("b", "2", 0x0F),
                         seat_on("c", "2", 0xF0)};
    pace_usage usages[] = {{4, {8, 2, 0}, 100, 10, PACE_PART_PROCESSOR},
                           {4, {9, 1, 0}, 100, 10, PACE_PART_PROCESSOR},
                           {4, {7, 0, 3}, 100, 20, PACE_PART_PROCESSOR},
                           {3, {8, 1, 1}, 200, 20, PACE_PART_PROCESSOR}};
    pace_job job = {
        .roster = settled(seats, 4, 0), .usages = usages, .at.step = 7, .first_step = 5};
    assert_int_equal(pace_usage_threads(&job), 15);
    assert_int_equal(pace_usage_peak_bytes(&job), 500);
    json_t *step = pace_usage_step_json(&job), *slowest = pace_usage_slowest_json(&job);
    assert_near(pace_json_number_at(step, "compute"), 4, 0);
    assert_near(pace_json_number_at(step, "exchange"), 0.5, 0);
    assert_string_equal(pace_json_text_at(slowest, "host"), "b");
    assert_near(pace_json_number_at(slowest, "step_seconds.data"), 1.5, 0);
    json_decref(step);
    json_decref(slowest);

    pace_energy energy;
    replay_zone(".", "intel-rapl:0", "package-0", 100);
    assert_ok(pace_gpus_open(&job.gpus, ".", false, &error));
    assert_ok(pace_meter_start(&job.meter, &(pace_meter_setup){".", job.gpus}, &error));
    replay_zone(".", "intel-rapl:0", "package-0", 110);
    pace_usage_energy(&job, &energy);
    assert_near(energy.joules, 30, 1e-6);
    usages[2] = (pace_usage){.joules = NAN};
    pace_usage_energy(&job, &energy);
    assert_true(isnan(energy.joules));
    assert_contains(energy.reason, "another host");
    pace_meter_free(job.meter);
    pace_gpus_free(job.gpus);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_divide_the_cores_that_they_share),
        cmocka_unit_test(idle_cores_get_a_hint),
        cmocka_unit_test(each_machine_counts_once_and_the_slowest_rank_is_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

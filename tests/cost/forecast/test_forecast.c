/* Forecasts from records and tables, which are generated here. */
#include "support/comparing.h"

#include "cost/forecast/forecast.h"
#include "cost/forecast/step.h"
#include "models/ranks_state.h"

#include <stdio.h>

_Static_assert(PACE_FORECAST_BUCKET_BYTES == PACE_BUCKET_FLOATS * sizeof(float),
               "forecasts assume the trainer's buckets");

static pace_comparison *comparison;
static pace_pool pool;
static pace_forecasts made;

static int forget(void **state) {
    (void)state;
    pace_comparison_free(comparison);
    comparison = NULL;
    pace_pool_free(&pool);
    return 0;
}

static pace_status forecast(const char *path, pace_forecast_options options, pace_error *error) {
    forget(NULL);
    options.size = sizeof options;
    PACE_TRY(pace_compare(&comparison, LIST(path), NULL, error));
    return pace_forecasts_make(&made, comparison, &options, &pool, error);
}

#define FORECAST(path, ...) forecast(path, (pace_forecast_options){__VA_ARGS__}, &error)

static bool was_noted(const char *part) {
    for (int64_t i = 0; i < made.notes.count; i++)
        if (strstr(made.notes.groups[i].key, part))
            return true;
    return false;
}

/* 100 steps of 128 samples a host, on hosts of 4 chips, after 10 seconds of starting up. */
static const char *write_run(const char *folder, const char *unit, int hosts, double step) {
    char path[64];
    snprintf(path, sizeof path, "%s/%d/run.json", folder, hosts);
    write_quoted(path,
                 "{'format': 1, 'status': 'finished', 'workload': {'name': 'w', 'unit': '%s'}, "
                 "'settings': {'batch': 32}, 'system': {'name': 'box', 'chip': 'X', 'chips': %d, "
                 "'hosts': %d, 'ranks': %d}, 'global_batch': %d, 'samples': %d, 'parameters': "
                 "26214400, 'samples_per_second': %.17g, 'seconds': {'total': %g, 'train': %g}}",
                 unit, 4 * hosts, hosts, 4 * hosts, 128 * hosts, 12800 * hosts, 128 * hosts / step,
                 10 + 100 * step, 100 * step);
    return folder;
}

static void a_table_of_three_sizes_is_fitted(void **state) {
    (void)state;
    pace_error error;
    write_text("sizes.csv",
               "workload,system,gpu,gpus,hosts,seconds\nw,a,X,8,1,1010\nw,b,X,32,4,260\n"
               "w,c,X,64,8,135\nw,d,Y,8,1,900\nw,e,Y,16,2,500\n");
    assert_ok(FORECAST("sizes.csv", .sizes = "256, 12,32,12"));
    assert_int_equal(made.count, 2);
    const pace_forecast *small = &made.items[0], *large = &made.items[1];
    assert_near(small->seconds.value, 10 + 8000 / 12.0, 1e-6);
    assert_string_equal(small->row->system, "a");
    assert_near(small->hosts, 2, 0);
    assert_string_equal(large->basis, "extrapolated from 3 sizes from 8 to 64 chips");
    assert_near(large->seconds.value, 41.25, 1e-6);
    assert_true(large->seconds.least < 41.25 / 1.1 && large->seconds.most > 41.25 * 1.1);
    assert_near(large->scale, 4, 0);
    assert_near(large->chips, 256, 0);
    assert_near(large->efficiency, 135 / 41.25 / 4, 1e-6);
    assert_true(was_noted("Y has no fit on w: that takes three sizes"));
    assert_true(was_noted("measured gets no fitted forecast"));

    assert_ok(FORECAST("sizes.csv", 0));
    assert_true(made.count == 0 && made.notes.count == 0);
}

static void rates_scale_the_training_and_not_the_start(void **state) {
    (void)state;
    pace_error error;
    for (int hosts = 1; hosts <= 4; hosts *= 2)
        write_run("weak", "images", hosts, 2);
    assert_ok(FORECAST("weak", .sizes = "32"));
    assert_int_equal(made.count, 1);
    assert_near(made.items->row->chips, 4, 0);
    assert_near(made.items->seconds.value, 10 + 200 / 8.0, 1e-6);
    assert_true(was_noted("needs no more samples"));
}

/* Two hosts send each other the whole gradient, 100 MiB in 25 buckets. */
static void a_fast_link_hides_all_but_the_last_bucket(void **state) {
    (void)state;
    pace_error error;
    assert_ok(FORECAST(write_run("one", "images", 1, 2), .sizes = "8", .link = "1000 MiB/s",
                       .latency = "1ns"));
    assert_int_equal(made.count, 1);
    assert_near(made.items->step_seconds, 2 + 0.1 / 25, 1e-5);
    assert_near(made.items->seconds.value, 10 + 50 * made.items->step_seconds, 1e-9);
    assert_near(made.items->efficiency, 2 / made.items->step_seconds, 1e-9);
    assert_near(made.items->hosts, 2, 0);
    assert_true(made.items->seconds.least < 110 && made.items->seconds.most > 10 + 50 * 2.1);
}

static void a_slow_link_is_busy_from_the_first_bucket_on(void **state) {
    (void)state;
    pace_error error;
    const double first_ready = 2 / 3.0 + 4 / 3.0 / 25;
    assert_ok(FORECAST(write_run("one", "images", 1, 2), .sizes = "8,32", .link = "10MiB/s"));
    assert_near(made.items[0].step_seconds, first_ready + 10, 0.01);
    assert_near(made.items[1].step_seconds, first_ready + 10 * 2 * 7 / 8.0, 0.05);

    /* Between four racks, an uplink carries 2 · 3/4 of the gradient. */
    assert_ok(FORECAST("one", .sizes = "256", .link = "100Gbit/s", .rack_hosts = 16,
                       .uplink = "10MiB/s"));
    assert_near(made.items->step_seconds, first_ready + 15, 0.1);
}

static void a_topology_file_gives_what_the_flags_give(void **state) {
    (void)state;
    pace_error error;
    assert_ok(FORECAST(write_run("one", "images", 1, 0.1), .sizes = "16,48", .link = "25Gbit/s",
                       .latency = "20us", .rack_hosts = 4, .uplink = "10Gbit/s"));
    const double in_rack = made.items[0].step_seconds, across = made.items[1].step_seconds;
    assert_true(across > 1.3 * in_rack);
    write_text("net.conf", "NodeName=n[12,1-11] Uplink=25Gbit/s\n"
                           "SwitchName=top Switches=r[1-3] Latency=20us\n"
                           "SwitchName=r1 Nodes=n[1-4] Uplink=10Gbit/s Latency=20us\n"
                           "SwitchName=r2 Nodes=n[5-8] Uplink=10Gbit/s Latency=20us\n"
                           "SwitchName=r3 Nodes=n[9-12] Uplink=10Gbit/s Latency=20us\n");
    assert_ok(FORECAST("one", .sizes = "16,48", .topology = "net.conf"));
    assert_near(made.items[0].step_seconds, in_rack, 1e-12);
    assert_near(made.items[1].step_seconds, across, 1e-12);
    assert_fails(FORECAST("one", .sizes = "64", .topology = "net.conf"), PACE_ERROR_INPUT,
                 "net.conf has 12 hosts, and 16 are needed");
    write_text("bare.conf", "SwitchName=r1 Nodes=n[1-4]\n");
    assert_fails(FORECAST("one", .sizes = "8", .topology = "bare.conf"), PACE_ERROR_INPUT,
                 "bare.conf lacks the rate of a link");
}

static void a_table_needs_its_step_and_gradient(void **state) {
    (void)state;
    pace_error error;
    write_text("one.csv", "workload,system,gpus,hosts,hours\nw,box,4,1,10\n");
    assert_ok(FORECAST("one.csv", .sizes = "8", .link = "1Gbit/s"));
    assert_true(made.count == 0 && was_noted("--step can give"));
    assert_ok(FORECAST("one.csv", .sizes = "8", .link = "1Gbit/s", .step = "300ms"));
    assert_true(made.count == 0 && was_noted("--gradient can give"));
    assert_ok(FORECAST("one.csv", .sizes = "4,8,10", .link = "1Gbit/s", .step = "0.3",
                       .gradient = "1MB"));
    assert_int_equal(made.count, 1);
    assert_near(made.items->seconds.value, 18000 * (0.3 + 0.008) / 0.3, 10);
    assert_true(was_noted("no network forecast for 10 chips"));

    write_text("two.csv", "workload,system,hours\nw,box,10\nw,other,12\n");
    assert_fails(FORECAST("two.csv", .sizes = "8", .link = "1Gbit/s", .step = "1s"),
                 PACE_ERROR_USAGE, "--step cannot hold both");
}

static void what_cannot_be_forecast_says_why(void **state) {
    (void)state;
    pace_error error;
    assert_ok(FORECAST(write_run("tgn", "events", 1, 1), .sizes = "8", .link = "1Gbit/s"));
    assert_true(made.count == 0 && was_noted("a TGN trains on one machine"));
    assert_ok(FORECAST("tgn", .sizes = "8"));
    assert_true(was_noted("Nothing is forecast"));
    const char *const bad[] = {"", "0", "-4", "1,024", "8x", "2.5", "99999999999999999999"};
    for (size_t i = 0; i < PACE_COUNT(bad); i++)
        assert_fails(FORECAST("tgn", .sizes = bad[i]), PACE_ERROR_USAGE, "whole numbers of chips");
    assert_fails(FORECAST("tgn", .link = "1Gbit/s"), PACE_ERROR_USAGE, "--sizes");
    assert_fails(FORECAST("tgn", .sizes = "8", .step = "1s"), PACE_ERROR_USAGE,
                 "--link or --topology");
    assert_fails(FORECAST("tgn", .sizes = "8", .link = "100"), PACE_ERROR_INPUT, "25Gbit/s");
    assert_fails(FORECAST("tgn", .sizes = "8", .link = "1GB/s", .uplink = "1GB/s"),
                 PACE_ERROR_USAGE, "needs --rack-hosts");
    assert_fails(FORECAST("tgn", .sizes = "8", .link = "1GB/s", .gradient = "1e30B"),
                 PACE_ERROR_USAGE, "--gradient");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_table_of_three_sizes_is_fitted, forget),
        cmocka_unit_test_teardown(rates_scale_the_training_and_not_the_start, forget),
        cmocka_unit_test_teardown(a_fast_link_hides_all_but_the_last_bucket, forget),
        cmocka_unit_test_teardown(a_slow_link_is_busy_from_the_first_bucket_on, forget),
        cmocka_unit_test_teardown(a_topology_file_gives_what_the_flags_give, forget),
        cmocka_unit_test_teardown(a_table_needs_its_step_and_gradient, forget),
        cmocka_unit_test_teardown(what_cannot_be_forecast_says_why, forget),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

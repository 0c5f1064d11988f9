/* The choices that a plan weighs: demand, groups, rounds of a benchmark, and estimates. */
#include "planning.h"

#include <stdio.h>

#define CATALOG \
    "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,Region,Price,SpotPrice\n"

static const char *const prices[] = {"p.csv", NULL};

static const char *verdict_of(const json_t *plan) {
    return pace_json_text_at(plan, "decision.verdict");
}

static double end_of(const json_t *option, const char *range, size_t end) {
    return json_number_value(json_array_get(json_object_get(option, range), end));
}

/* A run costs $4 on small. Owning big costs $131,400 a year, and 5 cents a run for power. */
static const char *small_and_big(void) {
    write_text(prices[0], "system,dollars_per_hour,purchase_price,watts\n"
                          "small,2,,\nbig,60,394200,6000\n");
    return write_text("t.csv", "workload,system,time\nw,small,2h\nw,big,5min\n");
}

static bool omits(const json_t *plan, const char *label, const char *way, const char *field) {
    return json_is_true(json_object_get(option_of(plan, label, way), field));
}

static void a_cost_that_is_too_low_is_marked(void **state) {
    (void)state;
    write_text(prices[0], "system,dollars_per_hour,purchase_price,watts\n"
                          "rated,9,100,\nstated,9,90000,900\nmetered,9,90000,\nhf,9,,\nH200,4,,\n");
    write_text("low/t.csv", "workload,system,gpu,gpus,time\nw,rated,L4,1,1h\nw,stated,L4,1,1h\n");
    write_quoted(
        "low/metered/run.json",
        "{'format': 1, 'status': 'finished', 'workload': {'name': 'w'}, 'system': {'name': "
        "'metered'}, 'seconds': {'total': 9}, 'joules': 900, 'energy': {'covers': 'GPUs'}}");
    pace_plan_options options = {.prices = prices, .use_percent = 50};
    const json_t *plan = planned("low/t.csv", options);
    assert_true(omits(plan, "rated", "owned", "dollars_omit_power"));
    assert_false(omits(plan, "rated", "on_demand", "dollars_omit_power"));
    assert_false(omits(plan, "stated", "owned", "dollars_omit_power"));
    assert_false(omits(plan, "stated", "owned", "dollars_omit_startup"));
    assert_contains(verdict_of(plan), "+. Yearly");
    assert_true(omits(planned("low/metered", options), "metered", "owned", "dollars_omit_power"));

    write_quoted(
        "hf/trainer_state.json",
        "{'global_step': 10, 'log_history': [{'step': 10, 'train_loss': 1, 'train_runtime': "
        "100, 'train_steps_per_second': 0.1, 'train_samples_per_second': 1}]}");
    assert_true(omits(planned("hf", options), "hf", "on_demand", "dollars_omit_startup"));
    write_text(prices[0], "chip,dollars_per_chip_hour\nH200,4\n");
    options = (pace_plan_options){.prices = prices, .estimate = true};
    const char *const estimate = "1 × H200 (estimate)";
    assert_false(
        omits(planned("low/t.csv", options), estimate, "on_demand", "dollars_omit_startup"));
    assert_true(
        omits(planned("bert-base", options), estimate, "on_demand", "dollars_omit_startup"));
}

static void nothing_is_bought_without_a_demand(void **state) {
    (void)state;
    const pace_plan_options options = {.prices = prices, .electricity = 0.1};
    const json_t *plan = planned(small_and_big(), options);
    const json_t *owned = option_of(plan, "big", "owned");
    assert_choice(plan, "small", "on_demand");
    assert_text(owned, "status", "no_demand");
    assert_unknown(owned, "dollars");
    assert_field(owned, "break_even_runs_per_month", 131400 / 3.95 / 12, 1e-6);
    assert_contains(verdict_of(plan), "big for $394,200 is cheaper from 2,772 runs a month");

    write_text(prices[0], "system,purchase_price\nsmall,9000\n");
    plan = planned("t.csv", options);
    assert_unknown(plan, "decision.choice");
    assert_contains(verdict_of(plan), "give --runs-per-month");
}

static void every_way_does_the_same_work(void **state) {
    (void)state;
    pace_plan_options options = {.prices = prices, .electricity = 0.1, .runs_per_month = 2772};
    assert_choice(planned(small_and_big(), options), "small", "on_demand");
    options.runs_per_month = 2773;
    assert_choice(planned("t.csv", options), "big", "owned");

    options.runs_per_month = 8760; /* which just fills one */
    assert_field(planned("t.csv", options), "decision.choice.machines", 1, 0);
    options.runs_per_month = 10000;
    const json_t *plan = planned("t.csv", options), *owned = option_of(plan, "big", "owned");
    assert_field(owned, "machines", 2, 0);
    assert_field(owned, "use", 10000 / (2 * 8760.0), 1e-12);
    assert_field(owned, "yearly_dollars", 2 * 131400 + 6000, 1e-6);
    assert_field(owned, "payback_months", 2 * 394200 / 39500.0, 1e-9);
    assert_field(option_of(plan, "small", "on_demand"), "yearly_dollars", 480000, 1e-6);
    assert_field(option_of(plan, "small", "on_demand"), "machines", 28, 0);
    assert_contains(verdict_of(plan), "Buy 2 of big for $788,400");

    options.use_percent = 40;
    assert_field(option_of(planned("t.csv", options), "big", "owned"), "machines", 3, 0);
}

/* One machine wins up to 8,760 runs a month, and two only from 10,950 on. */
static void the_demand_at_which_a_second_machine_loses_is_found(void **state) {
    (void)state;
    write_text("t.csv", "workload,system,time\nw,big,5min\n");
    write_text(prices[0], "system,dollars_per_hour,purchase_price\nbig,24,394200\n");
    const json_t *plan =
        planned("t.csv", (pace_plan_options){.prices = prices, .runs_per_month = 8000});
    assert_text(plan, "decision.weakest_assumption.input", "runs_per_month");
    assert_field(plan, "decision.weakest_assumption.factor", 8760 / 8000.0, 1e-6);
}

static void workloads_share_the_machines_that_are_bought(void **state) {
    (void)state;
    write_text("t.csv", "workload,system,time\nv,a,1h\nw,a,2h\n");
    write_text(prices[0], "system,dollars_per_hour,purchase_price\na,5,30000\n");
    const json_t *plan =
        planned("t.csv", (pace_plan_options){.prices = prices, .runs_per_month = 200});
    assert_choice(plan, "a", "owned");
    assert_field(plan, "decision.choice.yearly_dollars", 10000, 1e-6);
    assert_field(plan, "decision.choice.payback_months", 10, 1e-9);
}

static void electricity_comes_from_the_table_of_chips(void **state) {
    (void)state;
    write_text("t.csv", "workload,system,gpu,gpus,time\nw,box,NVIDIA H100-SXM5-80GB,8,1h\n");
    write_text(prices[0], "system,purchase_price\nbox,262800\n");
    const json_t *plan =
        planned("t.csv", (pace_plan_options){.prices = prices, .use_percent = 100});
    assert_field(plan, "decision.choice.dollars", 10 + 8 * 0.7 * 0.11, 1e-9);
}

static void systems_with_one_chip_and_count_are_one_choice(void **state) {
    (void)state;
    write_text("t.csv", "workload,system,gpu,gpus,time\nw,a,NVIDIA H100-SXM5-80GB,8,50min\n"
                        "w,b,NVIDIA H100 80GB HBM3,8,58min\nw,c,H100 SXM,8,62min\n"
                        "w,d,H100 SXM,8,100min\nw,half,H100 SXM,4,4h\n");
    write_text(prices[0], "system,dollars_per_chip_hour\nNVIDIA H100-SXM5-80GB,2\n"
                          "NVIDIA H100 80GB HBM3,2\nH100 SXM,2\n");
    pace_plan_options options = {.prices = prices};
    const json_t *plan = planned("t.csv", options);
    const json_t *group = option_of(plan, "8 × H100 SXM", "on_demand");
    assert_choice(plan, "8 × H100 SXM", "on_demand");
    assert_int_equal(count_of(plan, "rows"), 2);
    assert_int_equal(count_of(group, "members"), 4);
    assert_field(group, "dollars", 16, 1e-9);
    assert_field(group, "least_seconds", 3000, 0);
    assert_field(group, "most_seconds", 6000, 0);
    assert_text(plan, "decision.runner_up.label", "half");

    assert_contains(plan_text("t.csv", options, PACE_FORMAT_CSV), "a b c d");

    options.by_system = true;
    plan = planned("t.csv", options);
    assert_choice(plan, "a", "on_demand");
    assert_text(plan, "decision.runner_up.label", "half");
    const json_t *change = json_array_get(pace_json_at(plan, "decision.overturned_by"), 0);
    assert_text(change, "choice.label", "half");
    assert_field(change, "factor", 2.4, 1e-6);
}

static void own_prices_and_other_settings_are_other_choices(void **state) {
    (void)state;
    write_text("t.csv",
               "workload,system,gpu,gpus,time\nw,a,L4,1,1h\nw,b,L4,1,3h\nw,ours,L4,1,5h\n");
    write_text(prices[0], "system,dollars_per_chip_hour\nL4,1\nours,0.1\n");
    const json_t *plan = planned("t.csv", (pace_plan_options){.prices = prices});
    assert_choice(plan, "ours", "on_demand");
    assert_field(option_of(plan, "1 × L4", "on_demand"), "seconds", 7200, 0);
    assert_int_equal(count_of(planned("t.csv", (pace_plan_options){0}), "rows"), 3);

    const char *form = "{'format': 1, 'status': 'finished', 'workload': {'name': 'w'}, 'system': "
                       "{'name': '%s', 'chip': 'L4', 'chips': 1}, 'settings': {'batch': %d}, "
                       "'seconds': {'total': %d}}";
    write_quoted("sweep/1/run.json", form, "a", 8, 400);
    write_quoted("sweep/2/run.json", form, "b", 8, 600);
    write_quoted("sweep/3/run.json", form, "a", 64, 100);
    write_quoted("sweep/4/run.json", form, "b", 64, 200);
    write_text(prices[0], "system,dollars_per_chip_hour\nL4,1\n");
    plan = planned("sweep", (pace_plan_options){.prices = prices});
    assert_choice(plan, "1 × L4, batch 64", "on_demand");
    assert_field(option_of(plan, "1 × L4, batch 8", "on_demand"), "seconds", 500, 0);
    assert_unknown(plan, "decision.runner_up");
}

static void write_result(const char *round, const char *system, const char *chip, int startup,
                         int seconds) {
    static const char event[] = ":::MLLOG {'time_ms': %d000, 'key': '%s', 'value': null, "
                                "'metadata': {'status': 'success'}}\n";
    char path[128], log[512];
    snprintf(path, sizeof path, "rounds/%s/Me/systems/%s.json", round, system);
    write_quoted(path,
                 "{'submitter': 'Me', 'system_name': '%s', 'number_of_nodes': 1, "
                 "'accelerators_per_node': 8, 'accelerator_model_name': '%s'}",
                 system, chip);
    int length = snprintf(log, sizeof log, event, 1000, "init_start");
    length += snprintf(log + length, 200, event, 1000 + startup, "run_start");
    snprintf(log + length, 150, event, 1000 + startup + seconds, "run_stop");
    snprintf(path, sizeof path, "rounds/%s/Me/results/%s/bert/result_0.txt", round, system);
    write_quoted(path, "%s", log);
}

static void rounds_are_one_job_and_start_up_is_billed(void **state) {
    (void)state;
    write_result("v1.1", "ancient", "L40S", 1, 1);
    write_result("v5.0", "old", "B200", 10, 100);
    write_result("v5.0", "hopper", "H100 SXM", 100, 1700);
    write_result("v5.1", "steady", "B200", 60, 1200);
    write_result("v5.1", "quick", "MI300X", 900, 500);
    write_text(prices[0], "system,dollars_per_chip_hour\nB200,1\nH100 SXM,1\nMI300X,1\nL40S,1\n");
    pace_plan_options options = {.prices = prices};
    const json_t *plan = planned("rounds", options);
    assert_int_equal(count_of(plan, "jobs"), 1);
    assert_int_equal(count_of(plan, "rows"), 3);
    assert_text(plan, "decision.name", "mlperf/v5.1/bert");
    assert_choice(plan, "8 × B200", "on_demand");
    assert_field(plan, "decision.choice.dollars", 8 * 1260 / 3600.0, 1e-9);
    const json_t *older = option_of(plan, "8 × H100 SXM (v5.0)", "on_demand");
    assert_field(older, "seconds", 1800, 1e-9);
    assert_true(json_is_false(json_object_get(older, "dollars_omit_startup")));
    assert_contains(plan_text("rounds", options, PACE_FORMAT_JSON), "v1.1/bert is left out");
}

static void a_time_on_other_hardware_is_the_main_risk(void **state) {
    (void)state;
    write_text("t.csv", "workload,system,time\nw,laptop,90h\n");
    write_text("c.csv", CATALOG "one,L4,1,8,64,r,1,\nbig,B200,8,8,64,r,50,\n");
    const json_t *plan = planned(
        "t.csv", (pace_plan_options){.prices = LIST("c.csv"), .instances = LIST("laptop=one")});
    assert_contains(verdict_of(plan), "Risk: the time of laptop may not hold on one");
    assert_contains(verdict_of(plan),
                    "also rent B200, L4; to rank them, run paceline plan --estimate");
    assert_null(strstr(verdict_of(plan), "overturns"));

    write_text("t.csv", "workload,system,time\nw,2xL4,9h\n");
    plan = planned("t.csv", (pace_plan_options){.prices = LIST("c.csv")});
    assert_contains(verdict_of(plan), "Risk: the time is for more chips on a host than one has");
    assert_contains(verdict_of(plan), "also rent B200;");
}

static void a_group_is_rented_on_what_suits_all_its_members(void **state) {
    (void)state;
    write_text("t.csv", "workload,system,gpu,gpus,hosts,time\n"
                        "w,a,L4,8,1,50min\nw,b,L4,8,8,1h\nw,c,L4,8,1,70min\n");
    write_text("c.csv", CATALOG "one,L4,1,8,64,r,1,\neight,L4,8,64,512,r,24,\n");
    const json_t *plan = planned("t.csv", (pace_plan_options){.prices = LIST("c.csv")});
    assert_field(plan, "decision.choice.dollars", 24, 1e-9);

    write_text(prices[0], "system,chips,purchase_price\nL4,8,30000\n");
    plan = planned("t.csv", (pace_plan_options){.prices = prices, .runs_per_month = 1});
    assert_contains(verdict_of(plan), "Risk: no rental has a price");
}

static void samples_scale_only_a_run_that_states_its_own(void **state) {
    (void)state;
    write_text(prices[0], "system,dollars_per_hour\nbox,2\n");
    pace_plan_options options = {.prices = prices, .samples = 6000};
    write_text("t.csv", "workload,system,samples,seconds\nw,box,2000,600\n");
    assert_field(planned("t.csv", options), "decision.choice.seconds", 1800, 1e-9);
    write_text("t.csv", "workload,system,samples,epochs,seconds\nw,box,2000,3,600\n");
    assert_contains(verdict_of(planned("t.csv", options)), "No system has a time");

    write_quoted("bar/run.json",
                 "{'format': 1, 'kind': 'measure', 'status': 'finished', 'workload': {'name': 'w', "
                 "'unit': 'steps'}, 'samples': 100, 'steps': 100, 'samples_per_second': 1, "
                 "'seconds': {'total': 100}, 'system': {'name': 'box'}}");
    assert_contains(verdict_of(planned("bar", options)),
                    "box counted steps, not samples; leave out");
    options.samples = 0;
    assert_field(planned("bar", options), "decision.choice.seconds", 100, 0);
}

/* Of 1,000 samples, with a range from 0.8 to 1.5 times `seconds`. */
static void write_estimate(const char *chip, int chips, double seconds, const char *standing) {
    char path[64];
    snprintf(path, sizeof path, "est/%s-%d/run.json", chip, chips);
    write_quoted(
        path,
        "{'format': 1, 'kind': 'estimate', 'status': 'finished', 'workload': {'name': 'w'}, "
        "'samples': 1000, 'samples_per_second': %.17g, 'seconds': {'total': %g}, 'system': "
        "{'name': '%s', 'chip': '%s', 'chips': %d, 'hosts': 1}, 'estimate': {%s, 'command': 'try', "
        "'seconds_low': %g, 'seconds_high': %g, 'samples_per_second_low': %.17g, "
        "'samples_per_second_high': %.17g}}",
        1000 / seconds, seconds, chip, chip, chips, standing, 0.8 * seconds, 1.5 * seconds,
        1000 / seconds / 1.5, 1000 / seconds / 0.8);
}

static void overlapping_estimates_make_a_shortlist(void **state) {
    (void)state;
    const char *sound = "'calibrated': true, 'fits': true";
    write_estimate("L4", 1, 3600, sound);
    write_estimate("L4", 2, 2000, sound);
    write_estimate("L40S", 1, 1800, sound);
    write_estimate("B200", 1, 900, sound);
    write_estimate("T4", 1, 60, "'calibrated': true, 'fits': false");
    write_estimate("Gaudi 2", 1, 60, "'calibrated': false, 'fits': true");
    write_text(prices[0],
               "system,dollars_per_chip_hour\nL4,1.2\nL40S,3\nB200,12\nT4,1\nGaudi 2,1\n");
    pace_plan_options options = {.prices = prices};
    const json_t *plan = planned("est", options), *list = pace_json_at(plan, "decision.shortlist");
    assert_choice(plan, "1 × L4 (estimate)", "on_demand");
    assert_int_equal(json_array_size(list),
                     2); /* the B200 costs at least $2.40, and the L4 $1.80 at most */
    assert_text(json_array_get(list, 1), "label", "1 × L40S (estimate)");
    assert_contains(verdict_of(plan), "for $0.70 (10 minutes each, with set-up): try ");
    assert_text(option_of(plan, "1 × T4 (estimate)", "on_demand"), "status", "short_of_memory");
    assert_contains(verdict_of(plan), "Uncalibrated: Gaudi 2.");

    options.samples = 2000;
    options.deadline = "5999s"; /* two L4s take 4,000 s, and up to 6,000 */
    plan = planned("est", options);
    assert_choice(plan, "1 × L40S (estimate)", "on_demand");
    assert_near(end_of(option_of(plan, "1 × L40S (estimate)", "on_demand"), "dollars_interval", 0),
                2.4, 1e-9);

    write_quoted(
        "est/measured/run.json",
        "{'format': 1, 'status': 'finished', 'workload': {'name': 'w'}, 'samples': 1000, "
        "'seconds': {'total': 1000}, 'system': {'name': 'box', 'chip': 'NVIDIA L4', 'chips': 1}}");
    plan = planned("est", (pace_plan_options){.prices = prices});
    assert_null(find_option(plan, "1 × L4 (estimate)", "on_demand"));
    assert_choice(plan, "box", "on_demand");
    assert_field(plan, "decision.choice.seconds", 1000, 0);
    assert_int_equal(count_of(json_object_get(plan, "decision"), "shortlist"), 0);
}

static void the_priced_accelerators_are_estimated(void **state) {
    (void)state;
    write_text("c.csv", CATALOG "one,L4,1,8,64,r,1,\nfour,L40S,4,8,256,r,9,\n");
    write_text(prices[0], "system,dollars_per_hour\nH200,4\n");
    pace_plan_options options = {
        .prices = LIST("c.csv", "p.csv"), .estimate = true, .samples = 5e6};
    const json_t *plan = planned("bert-base", options);
    assert_text(option_of(plan, "4 × L40S (estimate)", "on_demand"), "instance", "four");
    assert_field(option_of(plan, "1 × H200 (estimate)", "on_demand"), "dollars_per_hour", 4, 0);
    assert_int_equal(count_of(plan, "passed_over"), 0);
    for (pace_format format = 0; format <= PACE_FORMAT_HTML; format++)
        assert_contains(plan_text("bert-base", options, format), "1 × H200 (estimate)");

    write_text("t.csv", "workload,system,gpu,gpus,time\nw,box,L4,1,10h\n");
    options.samples = 0;
    plan = planned("t.csv", options);
    assert_int_equal(count_of(plan, "jobs"), 1);
    assert_null(find_option(plan, "1 × L4 (estimate)", "on_demand"));
    assert_true(pace_json_number_at(option_of(plan, "1 × H200 (estimate)", "on_demand"),
                                    "seconds") < 18000);

    assert_plan_gives("t.csv", (pace_plan_options){.estimate = true}, PACE_ERROR_USAGE,
                      "data fetch prices");
    assert_plan_gives("bert-base", (pace_plan_options){0}, PACE_ERROR_INPUT, "add --estimate");
    const pace_job_options job = {sizeof job, .batch = 8};
    assert_plan_gives("t.csv", (pace_plan_options){.job = &job}, PACE_ERROR_USAGE,
                      "--batch describes");
}

static void a_listing_on_a_marketplace_is_the_first_risk(void **state) {
    (void)state;
    write_text("t.csv", "workload,system,gpu,gpus,time\nw,a,L4,1,10h\nw,b,L40S,1,4h\n");
    write_text("v.csv", CATALOG "1x-L4-8-64,L4,1,8,64,\"Paris, FR, EU\",0.5,\n");
    write_text("g.csv", CATALOG "g2-standard-8,L4,1,8,64,r,1,\n");
    write_text("a.csv", CATALOG "g6e.xlarge,L40S,1,8,64,r,2,\n");
    pace_plan_options options = {.prices = LIST("v.csv", "g.csv", "a.csv")};
    const json_t *plan = planned("t.csv", options);
    assert_contains(verdict_of(plan), "on demand from Vast, as 1x-L4-8-64");
    assert_contains(verdict_of(plan), "Risk: Vast is a marketplace");
    assert_contains(verdict_of(plan),
                    "the best is renting b on demand from AWS: 4 h 0 min and $8.00");
    assert_text(option_of(plan, "a", "on_demand"), "cloud", "Vast");

    options.deadline = "20h";
    options.clouds = LIST("GCP, aws");
    plan = planned("t.csv", options);
    assert_choice(plan, "b", "on_demand");
    assert_field(option_of(plan, "a", "on_demand"), "dollars", 10, 1e-9);
    assert_null(strstr(verdict_of(plan), "marketplace"));

    options.clouds = LIST("gcp,vast");
    assert_contains(verdict_of(planned("t.csv", options)),
                    "renting a on demand from GCP: 10 h 0 min and $10.00");
    options.clouds = LIST("aws,gpc");
    assert_plan_gives("t.csv", options, PACE_ERROR_USAGE, "\"gpc\"; they are of vast, gcp, aws");
}

/* One machine does 8,760 runs a month, and pays for itself with 5,475. */
static void the_break_even_holds_at_the_stated_demand(void **state) {
    (void)state;
    write_text("t.csv", "workload,system,time\nw,big,5min\n");
    write_text(prices[0], "system,dollars_per_hour,purchase_price\nbig,24,394200\n");
    const double cases[][2] = {{5000, 5475},   {8000, 5475},   {9000, 10950},
                               {12000, 10950}, {18000, 10950}, {90000, 10950}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const json_t *plan =
            planned("t.csv", (pace_plan_options){.prices = prices, .runs_per_month = cases[i][0]});
        const json_t *owned = option_of(plan, "big", "owned");
        const bool wins = cases[i][0] > cases[i][1];
        assert_field(owned, "break_even_runs_per_month", cases[i][1], 1e-6);
        assert_choice(plan, "big", wins ? "owned" : "on_demand");
        assert_int_equal(json_is_null(json_object_get(owned, "payback_months")), !wins);
    }
    const char *text = plan_text(
        "t.csv", (pace_plan_options){.prices = prices, .runs_per_month = 9000}, PACE_FORMAT_TEXT);
    assert_contains(text, "2 of big for $394,200 each are cheaper from 10,950 runs a month");
    assert_contains(text, "not in its life");
}

static double chips_chosen(const json_t *plan) {
    return pace_json_number_at(
        option_of(plan, pace_json_text_at(plan, "decision.choice.label"), "on_demand"), "chips");
}

/* Four cost as much as one, so they are always the cheapest. */
static void several_chips_must_be_worth_their_code(void **state) {
    (void)state;
    write_text("c.csv",
               CATALOG "one,L4,1,8,64,r,1,\nfour,L4,4,8,256,r,1.01,\nbig,B200,1,8,256,r,500,\n");
    const pace_plan_options usual = {.prices = LIST("c.csv"), .estimate = true, .samples = 5e6};
    const json_t *plan = planned("bert-base", usual);
    assert_near(chips_chosen(plan), 1, 0);
    assert_contains(verdict_of(plan), "More chips: renting 4 × L4");
    assert_null(strstr(verdict_of(plan), "Needs"));

    const pace_forecast_options one = {sizeof one, .sizes = "1"},
                                four = {sizeof four, .sizes = "4"};
    pace_plan_options asked[] = {usual, usual, usual, usual, usual, usual};
    asked[0].samples = 5e8;
    asked[1].runs_per_month = 100;
    asked[2].deadline = "3h";
    asked[3].budget = 20;
    asked[4].people = 0.01;
    asked[5].forecast = &four;
    for (size_t i = 0; i < PACE_COUNT(asked); i++) {
        plan = planned("bert-base", asked[i]);
        assert_choice(plan, "4 × L4 (estimate)", "on_demand");
        assert_contains(verdict_of(plan), "code (DDP), and 4 times the global batch (128)");
        assert_contains(verdict_of(plan), "-- torchrun --nproc-per-node 4 YOUR_TRAINING_SCRIPT");
    }

    asked->forecast = &one;
    asked->chips = LIST("L4");
    plan = planned("bert-base", *asked);
    assert_int_equal(count_of(plan, "rows"), 1);
    assert_choice(plan, "1 × L4 (estimate)", "on_demand");
    asked->estimate = false;
    assert_plan_gives("t.csv", *asked, PACE_ERROR_USAGE, "--on describes");
}

static void measured_on_names_the_chip_for_its_price(void **state) {
    (void)state;
    write_text("c.csv", CATALOG "one,L4,1,8,64,r,0.25,\nbig,B200,1,8,256,r,500,\n");
    write_text("t.csv", "workload,system,time\nw,desk,10h\n");
    const pace_job_options job = {sizeof job, .measured_on = "L4"};
    const json_t *plan = planned(
        "t.csv", (pace_plan_options){.prices = LIST("c.csv"), .estimate = true, .job = &job});
    assert_choice(plan, "desk", "on_demand");
    assert_field(plan, "decision.choice.dollars", 2.5, 1e-9);
}

static void only_what_can_be_estimated_is_promised(void **state) {
    (void)state;
    write_result("v4.0", "hopper", "H200", 100, 1700);
    write_text(
        "c.csv", CATALOG
        "a,H200,8,8,64,r,30,\nb,B200,8,8,64,r,50,\nc,L4,8,8,64,r,5,\nd,Gaudi2,8,8,64,r,5,\n");
    pace_plan_options options = {.prices = LIST("c.csv")};
    assert_contains(verdict_of(planned("rounds/v4.0", options)),
                    "ranks only the B200 (left out: 1 with less memory than the published results "
                    "had, 1 uncalibrated)");
    options.estimate = true;
    const json_t *plan = planned("rounds/v4.0", options);
    assert_int_equal(count_of(plan, "rows"), 2);
    assert_contains(verdict_of(plan), "Left out: Published results");
    options.chips = LIST("L4");
    assert_non_null(find_option(planned("rounds/v4.0", options), "8 × L4 (estimate)", "on_demand"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_bought_without_a_demand),
        cmocka_unit_test(a_cost_that_is_too_low_is_marked),
        cmocka_unit_test(every_way_does_the_same_work),
        cmocka_unit_test(the_demand_at_which_a_second_machine_loses_is_found),
        cmocka_unit_test(workloads_share_the_machines_that_are_bought),
        cmocka_unit_test(electricity_comes_from_the_table_of_chips),
        cmocka_unit_test(systems_with_one_chip_and_count_are_one_choice),
        cmocka_unit_test(own_prices_and_other_settings_are_other_choices),
        cmocka_unit_test(rounds_are_one_job_and_start_up_is_billed),
        cmocka_unit_test(a_time_on_other_hardware_is_the_main_risk),
        cmocka_unit_test(a_group_is_rented_on_what_suits_all_its_members),
        cmocka_unit_test(samples_scale_only_a_run_that_states_its_own),
        cmocka_unit_test(overlapping_estimates_make_a_shortlist),
        cmocka_unit_test(the_priced_accelerators_are_estimated),
        cmocka_unit_test(a_listing_on_a_marketplace_is_the_first_risk),
        cmocka_unit_test(the_break_even_holds_at_the_stated_demand),
        cmocka_unit_test(several_chips_must_be_worth_their_code),
        cmocka_unit_test(measured_on_names_the_chip_for_its_price),
        cmocka_unit_test(only_what_can_be_estimated_is_promised),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

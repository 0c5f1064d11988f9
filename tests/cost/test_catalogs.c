/* Matching systems to the instances of catalogs: made-up ones, and the public ones. */
#include "planning.h"

#include "cost/prices.h"
#include "cost/rental.h"
#include "support/notes.h"

#define HEADER \
    "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,GpuInfo,Region," \
    "AvailabilityZone,Price,SpotPrice\n"
#define TIMES "workload,system,gpu,gpus,hosts,time\n"

static const json_t *on_demand(const json_t *plan, const char *label) {
    return option_of(plan, label, "on_demand");
}

static void assert_rented(const json_t *option, const char *instance, double count, double rate) {
    assert_text(option, "instance", instance);
    assert_field(option, "instances", count, 0);
    assert_field(option, "dollars_per_hour", rate, 1e-6);
}

static void whole_instances_are_rented(void **state) {
    (void)state;
    write_text("sky-2030-04.csv", HEADER "half,X1,0.5,2,8,,north,,0.1,\n"
                                         "one,X1,1,4,16,,north,,1,1.5\n"
                                         "one,X1,1.0,4,16,,south,,0,\n"
                                         "one,X1,1,4,16,,west,,,\n"
                                         "eight,X1,8.0,32,128,,north,,10,3\n"
                                         "eight,X1,8,32,128,,east,,9,4\n");
    write_text("t.csv", TIMES "w,a,X1,1,1,10s\nw,b,X1,6,1,1h\nw,c,X1,24,3,1h\n"
                              "w,d,X10,1,1,1s\n");
    pace_plan_options options = {.prices = LIST("sky-2030-04.csv"), .interrupt_every = "12h"};
    const json_t *plan = planned("t.csv", options), *a = on_demand(plan, "a");
    assert_rented(a, "one", 1, 1);
    assert_field(a, "dollars", 1.0 / 60, 1e-12); /* the minimum */
    assert_text(a, "source", "sky-2030-04.csv");
    assert_text(a, "date", "2030-04");
    assert_text(a, "region", "north");
    assert_true(json_is_true(json_object_get(a, "assumed")));
    assert_rented(on_demand(plan, "b"), "eight", 1, 9);
    assert_text(on_demand(plan, "b"), "remark", "pays for 8 chips to use 6");
    assert_rented(on_demand(plan, "c"), "eight", 3, 27);
    assert_rented(option_of(plan, "c", "spot"), "eight", 3, 9);
    assert_field(option_of(plan, "c", "spot"), "checkpoint_every_seconds", 1314.5, 0.1);
    assert_unknown(on_demand(plan, "d"), "dollars");
    const char *text = plan_text("t.csv", options, PACE_FORMAT_TEXT);
    assert_contains(text, "dearer than on demand");
    assert_contains(text, "assumed: matched by chip and count");

    options.regions = LIST("north");
    options.instances = LIST("d=EIGHT");
    plan = planned("t.csv", options);
    assert_rented(on_demand(plan, "b"), "eight", 1, 10);
    assert_text(on_demand(plan, "d"), "priced_by", "instance");
    assert_text(on_demand(plan, "d"), "remark",
                "it has X1, not the chip that was measured; pays for 8 chips to use 1");
    options.regions = LIST("nor");
    assert_plan_gives("t.csv", options, PACE_ERROR_USAGE, "no region or zone \"nor\"");
    options.regions = NULL;
    options.instances = LIST("d=nine");
    assert_plan_gives("t.csv", options, PACE_ERROR_USAGE, "there is no \"nine\"");
    options.instances = LIST("e=one");
    assert_plan_gives("t.csv", options, PACE_ERROR_USAGE, "no result is of");
    assert_refused(LIST("t.csv"), (pace_compare_options){.prices = "sky-2030-04.csv"},
                   PACE_ERROR_USAGE, "paceline plan");
}

static void an_accelerator_and_its_host_come_from_one_zone(void **state) {
    (void)state;
    write_text("g.csv", HEADER "a3-highgpu-8g,,,208,1872,,r,r-a,1,1\n,H100,8,,,,r,r-a,50,\n"
                               "a3-highgpu-8g,,,208,1872,,r,r-b,20,2\n,H100,8,,,,r,r-b,20,5\n"
                               "a3-highgpu-8g,,,208,1872,,r,r-c,0,0\n,H100,8,,,,r,r-c,2,1\n"
                               ",H100,8,,,,r,r-d,1,1\n,T4,1,,,,r,r-d,1,1\n"
                               ",V100,1,,,,r,r-a,2,\nn1-standard-8,,,8,30,,r,r-a,0.4,\n"
                               "n1-standard-2,,,2,7.5,,r,r-a,0.1,\n");
    write_text("t.csv", TIMES "w,h,H100,8,1,1h\nw,t,T4,1,1,1h\nw,v,V100,1,1,1h\nw,small,,,,1h\n"
                              "w,a3-highgpu-8g,,,,1h\n");
    const json_t *plan =
        planned("t.csv", (pace_plan_options){.prices = LIST("g.csv"),
                                             .instances = LIST("small=n1-standard-2+V100:1")});
    assert_rented(on_demand(plan, "h"), "a3-highgpu-8g", 1, 40);
    assert_text(on_demand(plan, "h"), "region", "r-b");
    assert_unknown(on_demand(plan, "h"), "date");
    assert_rented(option_of(plan, "h", "spot"), "a3-highgpu-8g", 1, 7);
    assert_rented(on_demand(plan, "a3-highgpu-8g"), "a3-highgpu-8g", 1, 40);
    assert_rented(on_demand(plan, "v"), "n1-standard-8+V100:1", 1, 2.4);
    assert_rented(on_demand(plan, "small"), "n1-standard-2+V100:1", 1, 2.1);
    assert_contains(pace_json_text_at(on_demand(plan, "small"), "remark"),
                    "the result does not say what it ran on");
    assert_unknown(on_demand(plan, "t"), "dollars");
    assert_text(on_demand(plan, "t"), "remark", "the catalog has no price for its host");
}

static void write_run(const char *path, const char *system, const char *more) {
    write_quoted(path,
                 "{'format': 1, 'status': 'finished', 'workload': {'name': 'w'}, "
                 "'seconds': {'total': 3600}, 'system': %s, %s}",
                 system, more);
}

static void memory_picks_the_instance_or_rules_it_out(void **state) {
    (void)state;
    write_text("m.csv", HEADER "t3.large,,,4,64,,r,,0.01,\nt2a-standard-4,,,4,64,,r,,0.02,\n"
                               "two,,,2,64,,r,,0.05,\nlean,,,4,8,,r,,0.1,\nroomy,,,4,32,,r,,0.2,\n"
                               "g16,V100,1,8,256,{'SizeInMiB': 16384},r,,2,\n"
                               "g32,V100-32GB,1,8,8,,r,,3,\n");
    write_run(
        "runs/cpu/run.json", "{'name': 'cpu', 'chip': 'Zen', 'chips': 1, 'hosts': 1, 'threads': 2}",
        "'peak_bytes': 1e10, 'machine': {'processor': 'Zen', 'cores': 8, 'hardware_threads': 16}");
    write_run("runs/gpu/run.json", "{'name': 'gpu', 'chip': 'V100', 'chips': 1, 'hosts': 1}",
              "'peak_bytes': 1e9, 'gpus': [{'peak_bytes': 2e10}], 'machine': {'processor': 'Zen'}");
    pace_plan_options options = {.prices = LIST("m.csv")};
    const json_t *plan = planned("runs", options);
    assert_rented(on_demand(plan, "cpu"), "roomy", 1, 0.2);
    assert_text(on_demand(plan, "cpu"), "priced_by", "cores");
    assert_rented(on_demand(plan, "gpu"), "g32", 1, 3);
    assert_contains(pace_json_text_at(plan, "decision.verdict"), "assumes that roomy is as fast");

    options.instances = LIST("cpu=lean");
    plan = planned("runs", options);
    assert_text(on_demand(plan, "cpu"), "remark",
                "8.0 GiB of host memory, and the run needs 9.3 GiB");
    assert_choice(plan, "gpu", "on_demand");
    options.instances = LIST("cpu=lean", "gpu=g16");
    assert_contains(plan_text("runs", options, PACE_FORMAT_TEXT),
                    "ruled out: 16.0 GiB of accelerator memory");
    assert_plan_gives("runs", options, PACE_MISSED, "too little memory");
    options.memory_gib = 4;
    assert_choice(planned("runs", options), "cpu", "on_demand");
}

static void copies_share_a_machine_but_not_the_wait(void **state) {
    (void)state;
    write_text("c.csv", HEADER "two,,,2,64,,r,,1,\neight,,,8,64,,r,,4,\n");
    write_run("four/run.json", "{'name': 'cpu', 'chip': 'Zen', 'chips': 1, 'threads': 2}",
              "'settings': {'jobs': 4}, 'machine': {'processor': 'Zen', 'cores': 16, "
              "'hardware_threads': 16}");
    const json_t *option = on_demand(
        planned("four", (pace_plan_options){.prices = LIST("c.csv"), .people = 1}), "cpu, jobs 4");
    assert_rented(option, "eight", 1, 4);
    assert_field(option, "dollars", 1, 1e-9);
    assert_field(option, "waiting_dollars", 100, 1e-9);
    assert_field(option, "runs_a_day", 32, 1e-9);
}

static void each_workloads_instance_is_named(void **state) {
    (void)state;
    write_text("c.csv", HEADER "one,X1,1,4,16,,r,,1,\neight,X1,8,4,16,,r,,8,\n");
    write_text("t.csv", TIMES "u,a,X1,1,1,1h\nv,a,X1,8,1,1h\nw,a,X1,1,1,1h\n");
    const json_t *plan = planned("t.csv", (pace_plan_options){.prices = LIST("c.csv")});
    assert_contains(pace_json_text_at(plan, "decision.verdict"), "as one or eight by workload");
}

static void a_bad_catalog_is_refused_at_its_cell(void **state) {
    (void)state;
    const pace_plan_options options = {.prices = LIST("bad.csv")};
    write_text("t.csv", TIMES "w,a,X1,1,1,10\n");
    write_text("bad.csv", HEADER "one,X1,1,4,16,,north,,1,\none,X1,1,4,16,,south,,-1,\n");
    assert_plan_gives("t.csv", options, PACE_ERROR_INPUT,
                      "bad.csv:3: column \"Price\": \"-1\" is negative");
    write_text("bad.csv", HEADER "one,X1,,4,16,,north,,1,\n");
    assert_plan_gives("t.csv", options, PACE_ERROR_INPUT, "has no AcceleratorCount");
    write_text("bad.csv", "InstanceType,vCPUs,Region\none,4,north\n");
    assert_plan_gives("t.csv", options, PACE_ERROR_INPUT, "without a column \"Price\"");
}

static const json_t *with_public(const char *catalog, const char *region) {
    const char *path = public_data(catalog);
    if (!path)
        skip();
    write_text("t.csv",
               TIMES "w,dgx1,Tesla V100-SXM2-16GB,8,1,61s\nw,dgx2,Tesla V100-SXM3-32GB,16,1,1h\n"
                     "w,h100,NVIDIA H100-SXM5-80GB,8,1,1h\nw,sxm,NVIDIA H100-SXM5-80GB,1,1,1h\n"
                     "w,a100,NVIDIA A100-SXM4-80GB,8,1,1h\nw,pod,tpu-v3,1024,,1h\n"
                     "w,v6e,TPU v6e,256,,1h\nw,nvml,NVIDIA H100 80GB HBM3,1,1,1h\n");
    return planned("t.csv", (pace_plan_options){.prices = LIST(path),
                                                .regions = region ? LIST(region) : NULL,
                                                .by_system = true});
}

static void reads_the_older_aws_catalog(void **state) {
    (void)state;
    const json_t *plan = with_public("prices/aws-2021-11.csv.gz", NULL);
    assert_rented(on_demand(plan, "dgx1"), "p3.16xlarge", 1, 24.48);
    assert_field(on_demand(plan, "dgx1"), "dollars", 24.48 * 61 / 3600, 1e-9);
    assert_text(on_demand(plan, "dgx1"), "date", "2021-11");
    assert_rented(on_demand(plan, "dgx2"), "p3dn.24xlarge", 2, 2 * 31.212);
    assert_unknown(on_demand(plan, "a100"), "dollars"); /* it lists only the one with 40 GB */
    assert_null(find_option(plan, "dgx1", "spot"));

    write_run("one/run.json", "{'name': 'cpu', 'chip': 'Zen', 'chips': 1, 'threads': 1}",
              "'machine': {'processor': 'Zen'}");
    plan = planned("one",
                   (pace_plan_options){.prices = LIST(public_data("prices/aws-2021-11.csv.gz"))});
    assert_rented(on_demand(plan, "cpu"), "c5a.large", 1, 0.077); /* and not an m1.small */
}

static void reads_lambdas_catalog(void **state) {
    (void)state;
    const json_t *plan = with_public("prices/lambda-2026-05.csv", NULL);
    assert_field(on_demand(plan, "dgx1"), "dollars", 6.32 * 2 / 60, 1e-9);
    assert_rented(on_demand(plan, "sxm"), "gpu_1x_h100_sxm5", 1, 4.29);
    assert_rented(on_demand(plan, "nvml"), "gpu_1x_h100_sxm5", 1, 4.29);
    assert_rented(on_demand(plan, "a100"), "gpu_8x_a100_80gb_sxm4", 1, 22.32);
}

static void reads_gcps_catalogs(void **state) {
    (void)state;
    const json_t *plan = with_public("prices/gcp-2022-07.csv", NULL);
    assert_rented(on_demand(plan, "pod"), "tpu-v3-2048", 1, 2048);
    assert_unknown(on_demand(plan, "dgx1"), "dollars"); /* it lists no hosts */
    plan = with_public("prices/gcp-2026-05.csv.gz", "us-central1-a,asia-east1-c");
    assert_rented(on_demand(plan, "h100"), "a3-highgpu-8g", 1, 9.46006 + 33.60609);
    assert_text(on_demand(plan, "h100"), "region", "us-central1-a");
    assert_rented(on_demand(plan, "v6e"), "tpu-v6e-256", 1, 691.2);
    assert_field(option_of(plan, "v6e", "spot"), "dollars_per_hour", 32 * 4.11533, 1e-3);
}

static void a_placeholder_is_no_price(void **state) {
    (void)state;
    write_text("g.csv", HEADER ",tpu-v6e-8,1,,,,r,r-a,700.0,700.0\n");
    write_text("t.csv", TIMES "w,v6e,TPU v6e,8,1,1h\n");
    assert_unknown(on_demand(planned("t.csv", (pace_plan_options){.prices = LIST("g.csv")}), "v6e"),
                   "dollars");
}

static void a_catalog_among_the_results_is_an_error(void **state) {
    (void)state;
    static const char message[] = "second.csv is a cloud's price catalog, not results; give it to "
                                  "paceline plan, and repeat --prices before each file";
    write_text("first.csv", HEADER "one,X1,1,4,16,,north,,1,\n");
    write_text("second.csv", HEADER "two,X1,1,4,16,,south,,0.5,\n");
    write_text("notes.csv", "who,said\nann,hello\n");
    write_text("t.csv", TIMES "w,a,X1,1,1,1h\n");
    const pace_plan_options options = {.size = sizeof options, .prices = LIST("first.csv")};
    pace_plan *plan = NULL;
    pace_error error = {""};
    assert_fails(pace_plan_make(&plan, LIST("t.csv", "second.csv"), &options, &error),
                 PACE_ERROR_USAGE, message);
    assert_refused(LIST("second.csv", "t.csv"), (pace_compare_options){0}, PACE_ERROR_USAGE,
                   message);
    assert_fails(pace_plan_make(&plan, LIST("t.csv", "notes.csv"), &options, &error),
                 PACE_ERROR_INPUT, "notes.csv");
}

/* The rest goes to the matching directly, with rows in the form that each cloud's fetcher writes.
 */
static pace_prices prices;
static heard_notes heard;

static void read_prices(const char *const *files, const char *region) {
    pace_prices_free(&prices);
    prices = (pace_prices){0};
    const pace_compare_options compare = {sizeof compare, .monitor = listen_for_notes(&heard)};
    const pace_plan_options options = {.prices = files, .regions = region ? LIST(region) : NULL};
    pace_error error;
    assert_ok(pace_prices_read(&prices, &compare, &options, &error));
}

static void read_catalog(const char *rows) {
    read_prices(LIST(write_text("c.csv", rows)), NULL);
}

static pace_needs chips_of(const char *chip, double chips, double hosts) {
    return (pace_needs){.chip = chip, .chips = chips, .hosts = hosts, .machines = fmax(1, hosts)};
}

static pace_rate rent(pace_needs needs) {
    return pace_rental_find(&prices.offers, &needs, NULL, false, &prices.pool);
}

static pace_rate rent_estimate(const char *chip, double chips) {
    pace_needs needs = chips_of(chip, chips, 1);
    needs.estimated = true;
    return rent(needs);
}

static void assert_rate(pace_rate rate, const char *instance, double dollars, const char *other) {
    assert_string_equal(rate.instance, instance);
    assert_near(fmax(0, rate.dollars), fmax(0, dollars), 1e-9);
    assert_int_equal(rate.other_chip, other != NULL);
    assert_contains(rate.remark, other ? other : "");
}

#define GPUS(size, total) \
    "\"{'Gpus': [{'MemoryInfo': {'SizeInMiB': " #size "}}], 'TotalGpuMemoryInMiB': " #total "}\""

static void a_variant_stands_in_only_if_it_is_no_slower(void **state) {
    (void)state;
    read_catalog(HEADER "plain,H100,1,8,64,,r,,1,\nh100_sxm,H100,1,8,64,,r,,3,\n"
                        "plain8,H100,8,8,64,,r,,8,\nbig,A100-SXM4-80GB,1,8,64,,r,,2,\n"
                        "card,V100-PCIE-16GB,1,8,64,,r,,1,\nti,RTX4060Ti,1,8,64,,r,,1,\n"
                        "desk,RTX4090,1,8,64,,r,,1,\nodd,X1,1,8,64,,r,,1,\n"
                        "lying,L4,1,8,64," GPUS(8192, 8192) ",r,,1,\nfree,T4,1,8,64,,r,,,\n");
    assert_rate(rent_estimate("H100 SXM", 1), "h100_sxm", 3, NULL);
    assert_rate(rent_estimate("H100 SXM", 8), "", NAN, NULL);
    assert_rate(rent_estimate("H100 PCIe", 8), "plain8", 8, "does not say which H100");
    assert_rate(rent(chips_of("NVIDIA H100 80GB HBM3", 1, 1)), "h100_sxm", 3, NULL);
    assert_rate(rent(chips_of("NVIDIA H100 80GB HBM3", 8, 1)), "plain8", 8, "may be a slower one");
    assert_rate(rent(chips_of("A100-SXM4-40GB", 1, 1)), "big", 2, "not the A100 SXM 40GB");
    assert_rate(rent(chips_of("A100", 1, 1)), "big", 2, "does not say which A100 it ran on");
    const char *const unmatched[] = {"Tesla V100-SXM2-16GB",
                                     "GeForce RTX 4060",
                                     "L4",
                                     "Acme X1",
                                     "RTX 4090 Laptop GPU",
                                     "NVIDIA A100-SXM4-80GB MIG 1g.10gb"};
    for (size_t i = 0; i < PACE_COUNT(unmatched); i++)
        assert_rate(rent(chips_of(unmatched[i], 1, 1)), "", NAN, NULL);
    assert_contains(rent(chips_of("NVIDIA A100-SXM4-80GB MIG 1g.10gb", 1, 1)).remark, "MIG");

    char listed[512] = "";
    for (int64_t i = 0; i < prices.offers.rentable.count; i++) {
        const pace_rentable *one = prices.offers.rentable.items[i];
        snprintf(listed + strlen(listed), 40, "%s:%g,", one->chip->name, one->chips);
    }
    assert_contains(listed, "A100 SXM 80GB:1,H100 PCIe:1,H100 PCIe:8,H100 SXM:1,RTX 4060 Ti");
    assert_null(strstr(listed, "T4"));
    assert_string_equal(pace_list_join(&prices.pool, prices.offers.unknown, ","), "X1,L4");
}

static void each_cloud_states_memory_in_its_own_way(void **state) {
    (void)state;
    const struct {
        const char *rows, *chip;
        double chips, gib, dollars;
    } cases[] = {
        {HEADER "2x-small,A100,2,32,64," GPUS(81920, 81920) ",\"Town, US, NA\",,1,0\n"
                                                            "2x-large,A100,2,32,64," GPUS(
                                                                163840,
                                                                163840) ",\"Ville, FR, EU\",,2,0\n",
         "A100-SXM4-80GB", 2, 80, 2},
        {HEADER "gpu_2x_a100,A100,2,60,400," GPUS(40960, 40960) ",us-east-1,,4,\n",
         "A100-PCIE-40GB", 2, 40, 4},
        {HEADER "2x_L40S_SECURE,L40S,2,32,64," GPUS(48, 96) ",US,US-CA-1,2,\n", "L40S", 2, 45, 2},
        {HEADER "gpu-h200-sxm_8gpu-128vcpu-1600gb,H200,8,128,1600," GPUS(0, 0) ",eu-west1,,28,\n",
         "H200", 8, 140.4, 28},
        {HEADER "BM.GPU4.8,A100,8,128,2048," GPUS(40960, 327680) ",eu-paris-1,,24.4,\n",
         "A100-SXM4-40GB", 8, 40, 24.4},
        {HEADER
         "g6f.large,L4,0.0,2,8," GPUS(2861, 0) ",us-east-1,,0.2,\n"
                                               "g6f.4xlarge,L4,0.5,16,64," GPUS(
                                                   11444, 0) ",us-east-1,,0.5,\n"
                                                             "g6.xlarge,L4,1.0,4,16," GPUS(
                                                                 22888, 22888) ",us-east-1,,0.8,\n",
         "NVIDIA L4", 1, 22.5, 0.8},
        {HEADER "Standard_NC24s_v3,V100,4,24,448,V100,eastus,,12,\n"
                "Standard_ND40rs_v2,V100-32GB,8,40,672,V100-32GB,eastus,,22,\n",
         "Tesla V100-PCIE-32GB", 4, 32, 22},
        {HEADER "Standard_ND96isr_H200_v5,,,96,1850,,eastus,,84.8,\n", "H200", 8, 140.4, 84.8},
        {HEADER "Standard_NC8ads_A10_v4,A10,1,8,100,A10,eastus,,1.1,\n"
                "Standard_NC16ads_A10_v4,A10,1,16,200,A10,eastus,,2.2,\n",
         "A10", 1, 22.5, 2.2},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        read_catalog(cases[i].rows);
        pace_needs needs = chips_of(cases[i].chip, cases[i].chips, 1);
        needs.chip_bytes = 0.97 * cases[i].gib * PACE_GIB;
        const pace_rate rate = rent(needs);
        require(rate.dollars == cases[i].dollars && !*rate.shortage, "%zu: %s at %g; %s", i,
                rate.instance, rate.dollars, rate.shortage);
        needs.chip_bytes = 1.03 * cases[i].gib * PACE_GIB;
        assert_contains(rent(needs).shortage, "accelerator memory");
    }
}

static void gcp_includes_some_hosts_in_their_accelerators_price(void **state) {
    (void)state;
    read_catalog(HEADER "a4-highgpu-8g,,,224,3968,,r,r-a,0.0,0.0\n,B200,8,,,,r,r-a,64.44,32.6\n"
                        "tpu7x-standard-4t,,,224,960,,r,r-a,0.0,0.0\n,tpu7x,4,,,,r,r-a,48,16\n"
                        "g4-standard-6,,,6,22,,r,r-a,0.4,\ng4-standard-48,,,48,180,,r,r-a,3.4,\n"
                        ",RTXPRO6000,1,,,,r,r-a,1.1,\n,tpu-v6e-8,1,,,,r,r-a,21.6,\n"
                        ",tpu-v4-6144,1,,,,r,r-a,6144,\n,tpu-v4-4096,1,,,,r,r-a,4096,\n");
    assert_rate(rent(chips_of("B200", 8, 1)), "a4-highgpu-8g", 64.44, NULL);
    assert_rate(rent(chips_of("TPU7x", 8, 2)), "tpu7x-standard-4t", 96, NULL);
    assert_rate(rent_estimate("RTX PRO 6000 Server", 1), "g4-standard-48", 4.5, NULL);
    assert_rate(rent(chips_of("TPU-trillium", 8, NAN)), "tpu-v6e-8", 21.6, NULL);
    assert_rate(rent(chips_of("TPU-v4", 4096, NAN)), "tpu-v4-4096", 8192, NULL);
}

static void a_cpu_run_gets_whole_cores_of_its_architecture(void **state) {
    (void)state;
    read_catalog(HEADER "Standard_B2pts_v2,,,2,1,,r,,0.005,\nStandard_B2ts_v2,,,2,1,,r,,0.01,\n"
                        "Standard_E2-1ds_v5,,,2,8,,r,,0.02,\nStandard_A2_v2,,,2,4,,r,,0.02,\n"
                        "c7i-flex.large,,,2,4,,r,,0.03,\nm1.large,,,2,8,,r,,0.03,\n"
                        "Standard_D2pls_v5,,,2,4,,r,,0.068,\nStandard_D2as_v5,,,2,8,,r,,0.086,\n"
                        "VM.Standard.A1.Flex$_2_8,,,2,8,,r,,0.07,\n");
    pace_needs needs = {.chip = "", .hosts = 1, .machines = 1, .processor = true, .vcpus = 2};
    assert_rate(rent(needs), "Standard_D2as_v5", 0.086, NULL);
    needs.arm = true;
    assert_rate(rent(needs), "Standard_D2pls_v5", 0.068, NULL);
}

static void clouds_differ_in_billing_and_in_clusters(void **state) {
    (void)state;
    write_text("all/1.csv", HEADER "8x-H200-32-65536,H200,8,32,64,,\", US, NA\",,20,0\n");
    write_text("all/2.csv", HEADER "8x_H200-SXM_SECURE,H200-SXM,8,32,64,,US,,25,\n");
    write_text("all/3.csv", HEADER "gpu-h200-sxm_8gpu-128vcpu-1600gb,H200,8,128,1600,,r,,28,\n");
    write_text("all/4.csv", HEADER "BM.GPU.L40S.4,L40S,4,224,1024,,r,,14,\n");
    write_text("all/notes.txt", "no table");
    read_prices(LIST("all"), NULL);
    assert_rate(rent(chips_of("H200", 8, 1)), "8x-H200-32-65536", 20, NULL);
    assert_string_equal(rent(chips_of("H200", 8, 1)).origin.region, "US");
    const pace_rate cluster = rent(chips_of("H200", 16, 2));
    assert_rate(cluster, "gpu-h200-sxm_8gpu-128vcpu-1600gb", 56, NULL);
    assert_near(pace_billed_seconds(cluster.billing, 61), 61, 0);
    assert_near(pace_billed_seconds(rent(chips_of("L40S", 4, 1)).billing, 61), 3600, 0);
}

static void a_country_holds_every_clouds_regions(void **state) {
    (void)state;
    write_text("c.csv", HEADER "a,,,2,8,,us-east-1,,1,\nb,,,2,8,,eastus2,,1,\n"
                               "c,,,2,8,,southcentralus,,1,\nd,,,2,8,,\"Texas, US, NA\",,1,\n"
                               "e,,,2,8,,US,US-CA-1,1,\nf,,,2,8,,australiaeast,,1,\n"
                               "g,,,2,8,,\"Ontario, CA, NA\",,1,\nh,,,2,8,,westeurope,,1,\n"
                               "i,,,2,8,,europe-west4,,1,\nj,,,2,8,,eastus,,1,\n");
    const char *const cases[][2] = {{"us", "abcdej"}, {"US", "abcdej"},
                                    {"europe", "hi"}, {"eastus, australia", "fj"},
                                    {"ca", "g"},      {"Texas, US, NA", "d"}};
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        read_prices(LIST("c.csv"), cases[i][0]);
        char kept[16] = "";
        for (int64_t j = 0; j < prices.offers.all.count; j++)
            kept[j] = *((const pace_offer *)prices.offers.all.items[j])->instance;
        assert_string_equal(kept, cases[i][1]);
    }
}

static void of_two_catalogs_of_a_cloud_the_newer_counts(void **state) {
    (void)state;
    write_text("old-2021-11.csv", HEADER "g6.xlarge,L4,1,4,16,,r,,0.5,\n");
    write_text("new-2026-05.csv", HEADER "g6.xlarge,L4,1,4,16,,r,,0.8,\n");
    write_text("new-2020-01.csv", HEADER "1x_L4_SECURE,L4,1,4,16,,r,,0.7,\n");
    read_prices(LIST("old-2021-11.csv", "new-2026-05.csv"), NULL);
    assert_rate(rent(chips_of("L4", 1, 1)), "g6.xlarge", 0.8, NULL);
    assert_contains(heard.text, "old-2021-11.csv is left out: new-2026-05.csv is a newer");
    read_prices(LIST("new-2026-05.csv", "new-2020-01.csv", "old-2021-11.csv"), NULL);
    assert_rate(rent(chips_of("L4", 1, 1)), "1x_L4_SECURE", 0.7, NULL);

    write_text("sky-2030-01.csv", HEADER "one,L4,1,4,16,,r,,1,\n");
    write_text("sky-2030-02.csv", HEADER "one,L4,1,4,16,,r,,2,\n");
    read_prices(LIST("sky-2030-01.csv", "sky-2030-02.csv"), NULL);
    assert_rate(rent(chips_of("L4", 1, 1)), "one", 2, NULL);
    read_catalog("InstanceType,AcceleratorName,AcceleratorCount,Price,Date\n"
                 "one,L4,1,1,2030-01-01\none,L4,1,3,2030-03-01\none,L4,1,2,2030-02-01\n");
    assert_rate(rent(chips_of("L4", 1, 1)), "one", 3, NULL);
}

static void a_system_may_be_named_after_its_chips(void **state) {
    (void)state;
    write_text("c.csv", HEADER "one,L4,1,4,16,,r,,1,\neight,L4,8,4,16,,r,,9,\n");
    write_text("t.csv", "workload,system,time\nw,L4,1h\nw,8xL4,1h\nw,16 × NVIDIA L4,1h\n"
                        "w,L4 cluster,1h\nw,DGX L4,1h\nw,box,1h\nw,our-cluster,1h\n");
    const json_t *plan =
        planned("t.csv", (pace_plan_options){.prices = LIST("c.csv"),
                                             .instances = LIST("box=eight", "our-cluster=eight")});
    assert_rented(on_demand(plan, "L4"), "one", 1, 1);
    assert_rented(on_demand(plan, "8xL4"), "eight", 1, 9);
    assert_rented(on_demand(plan, "16 × NVIDIA L4"), "eight", 2, 18);
    assert_rented(on_demand(plan, "box"), "eight", 1, 9);
    assert_unknown(on_demand(plan, "L4 cluster"), "dollars");
    assert_unknown(on_demand(plan, "DGX L4"), "dollars");
    assert_unknown(on_demand(plan, "our-cluster"), "dollars");
}

static void a_published_result_of_unknown_size_is_unpriced(void **state) {
    (void)state;
    read_catalog(HEADER "eight,V100,8,4,16,,r,,9,\n");
    pace_needs needs = chips_of("V100", NAN, NAN);
    needs.system = &(pace_system){.name = "theirs", .hardware = "many V100s"};
    const pace_rate rate = pace_rental_find(&prices.offers, &needs, "eight", false, &prices.pool);
    assert_true(isnan(rate.dollars));
    assert_contains(rate.remark, "how many machines");
    assert_true(isnan(rent(needs).dollars));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_instances_are_rented),
        cmocka_unit_test(an_accelerator_and_its_host_come_from_one_zone),
        cmocka_unit_test(memory_picks_the_instance_or_rules_it_out),
        cmocka_unit_test(a_bad_catalog_is_refused_at_its_cell),
        cmocka_unit_test(a_placeholder_is_no_price),
        cmocka_unit_test(a_catalog_among_the_results_is_an_error),
        cmocka_unit_test(reads_the_older_aws_catalog),
        cmocka_unit_test(reads_lambdas_catalog),
        cmocka_unit_test(reads_gcps_catalogs),
        cmocka_unit_test(copies_share_a_machine_but_not_the_wait),
        cmocka_unit_test(each_workloads_instance_is_named),
        cmocka_unit_test(a_variant_stands_in_only_if_it_is_no_slower),
        cmocka_unit_test(each_cloud_states_memory_in_its_own_way),
        cmocka_unit_test(gcp_includes_some_hosts_in_their_accelerators_price),
        cmocka_unit_test(a_cpu_run_gets_whole_cores_of_its_architecture),
        cmocka_unit_test(clouds_differ_in_billing_and_in_clusters),
        cmocka_unit_test(a_country_holds_every_clouds_regions),
        cmocka_unit_test(of_two_catalogs_of_a_cloud_the_newer_counts),
        cmocka_unit_test(a_system_may_be_named_after_its_chips),
        cmocka_unit_test(a_published_result_of_unknown_size_is_unpriced),
    };
    const int failures = cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
    pace_prices_free(&prices);
    return failures;
}

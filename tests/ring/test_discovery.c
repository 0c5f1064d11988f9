/* The probe's reasoning, on simulated networks whose links are shared fairly among flows. */
#include "networks.h"

#include "base/random.h"
#include "ring/topology/discover.h"

enum { MAX_HOSTS = 256, MAX_NODES = 4 * MAX_HOSTS };

typedef struct simulation {
    pace_tree truth;
    double noise; /* the most by which a flow is slowed; one in fifty is halved besides */
    pace_random random;
    int rounds;
    int stalled_round; /* from 1; in it every flow all but stops */
    bool busy;         /* every round says that it was disturbed */
} simulation;

/* Lists the links between two hosts. Parents come before their children. */
static int path_between(const pace_tree *tree, int a, int b, int *links) {
    int ends[] = {tree->nodes[tree->leaves[a]].parent, tree->nodes[tree->leaves[b]].parent};
    int count = 0;
    while (ends[0] != ends[1]) {
        int *lower = &ends[ends[1] > ends[0]];
        links[count++] = *lower;
        *lower = tree->nodes[*lower].parent;
    }
    return count;
}

/* Flows rise together, and each stops when one of its links is full. Pairs load both ways alike. */
static void share_links(const pace_tree *tree, const int *partners, pace_flow *flows) {
    double used[MAX_NODES] = {0};
    bool full[MAX_HOSTS] = {0};
    for (double rise = 0; rise < INFINITY;) {
        int users[MAX_NODES] = {0}, links[2 * PACE_MAX_TIERS];
        for (int host = 0; host < tree->nodes[0].hosts; host++) {
            if (partners[host] < host || full[host])
                continue;
            flows[host].rate = flows[partners[host]].rate = flows[host].rate + rise;
            const int count = path_between(tree, host, partners[host], links);
            for (int i = 0; i < count; i++)
                full[host] |= used[links[i]] > 0.999999 * tree->nodes[links[i]].rate;
            for (int i = 0; i < count && !full[host]; i++)
                users[links[i]]++;
        }
        rise = INFINITY;
        for (int link = 0; link < tree->count; link++)
            rise = users[link] ? fmin(rise, (tree->nodes[link].rate - used[link]) / users[link])
                               : rise;
        for (int link = 0; link < tree->count; link++)
            used[link] += users[link] ? rise * users[link] : 0;
    }
}

static bool simulate(void *context, const int *partners, bool precise, pace_flow *flows) {
    (void)precise;
    simulation *world = context;
    const int hosts = world->truth.nodes[0].hosts;
    for (int host = 0; host < hosts; host++) {
        assert_true(partners[host] < 0 || partners[partners[host]] == host);
        flows[host] = (pace_flow){0, 1e-5};
    }
    share_links(&world->truth, partners, flows);
    for (int host = 0; host < hosts && world->noise > 0; host++) {
        const double draw = pace_random_unit(pace_random_next(&world->random));
        flows[host].rate *= draw < 0.02 ? 0.5 : 1 - world->noise * draw;
    }
    world->rounds++;
    for (int host = 0; host < hosts && world->rounds == world->stalled_round; host++)
        flows[host].rate /= 20;
    return !world->busy;
}

/* Host i is in rack i modulo `racks`, so neighbours in rank are never neighbours in fact. */
static pace_tree racks_of(int hosts, int racks, double uplink) {
    static char text[1 << 14];
    FILE *out = fmemopen(text, sizeof text, "w");
    fprintf(out, "NodeName=h[0-%d] Uplink=1GB/s", hosts - 1);
    for (int rack = 0; rack < racks; rack++) {
        fprintf(out, "\nSwitchName=r%d Uplink=%gGB/s Nodes=", rack, uplink);
        for (int host = rack; host < hosts; host += racks)
            fprintf(out, "h%d,", host);
    }
    fclose(out);
    return stated_tree(hosts, 1, text);
}

/* Frees the truth, and gives the rounds taken. */
static int assert_found_in(simulation world) {
    pace_tree tree = flat_tree(world.truth.nodes[0].hosts, 1);
    pace_error error;
    bool in_doubt = false;
    assert_ok(pace_discover(&tree, (pace_prober){simulate, &world}, &in_doubt, &error));
    assert_int_equal(in_doubt, world.busy);
    char *found = strdup(shape_of(&tree));
    assert_string_equal(found, shape_of(&world.truth));
    free(found);
    pace_tree_free(&tree);
    pace_tree_free(&world.truth);
    return world.rounds;
}

static int assert_found(pace_tree truth, double noise, uint64_t seed) {
    return assert_found_in((simulation){truth, noise, {seed}});
}

static void racks_are_found_behind_slow_uplinks(void **state) {
    (void)state;
    static const int sizes[][2] = {{3, 2}, {4, 2},  {5, 2},  {7, 3},
                                   {9, 3}, {16, 4}, {31, 4}, {64, 8}};
    for (size_t i = 0; i < PACE_COUNT(sizes); i++)
        for (uint64_t seed = 0; seed < 5; seed++)
            assert_found(racks_of(sizes[i][0], sizes[i][1], 0.25), seed ? 0.1 : 0, seed);
}

static void an_uplink_as_fast_as_a_host_is_found_by_sharing(void **state) {
    (void)state;
    static const int sizes[][2] = {{4, 2}, {6, 2}, {8, 2}, {12, 3}, {16, 4}, {64, 4}};
    for (size_t i = 0; i < PACE_COUNT(sizes); i++)
        for (uint64_t seed = 0; seed < 5; seed++)
            assert_found(racks_of(sizes[i][0], sizes[i][1], 1), seed ? 0.1 : 0, seed);
}

static void noise_makes_no_racks_and_a_slow_host_is_set_apart(void **state) {
    (void)state;
    for (int hosts = 3; hosts <= 24; hosts++)
        assert_found(racks_of(hosts, 1, 1), 0.2, (uint64_t)hosts);
    pace_tree truth = racks_of(8, 1, 1);
    truth.nodes[3].rate /= 10;
    simulation world = {truth};
    pace_tree tree = flat_tree(8, 1);
    pace_error error;
    bool in_doubt = false;
    assert_ok(pace_discover(&tree, (pace_prober){simulate, &world}, &in_doubt, &error));
    assert_int_equal(in_doubt, world.busy);
    assert_string_equal(shape_of(&tree), "((h0 h1 h3 h4 h5 h6 h7) h2)");
    pace_tree_free(&tree);
    pace_tree_free(&truth);
}

static void one_stalled_round_changes_nothing(void **state) {
    (void)state;
    static const int sizes[][2] = {{4, 1}, {4, 2}, {5, 2}, {8, 2}, {9, 3}, {16, 4}};
    for (size_t i = 0; i < PACE_COUNT(sizes); i++)
        for (int round = 1, rounds = 1; round <= rounds; round++)
            rounds = assert_found_in(
                (simulation){racks_of(sizes[i][0], sizes[i][1], 0.25), .stalled_round = round});
}

static void disturbed_rounds_leave_it_in_doubt(void **state) {
    (void)state;
    assert_found_in((simulation){racks_of(5, 2, 0.25), .busy = true});
}

/* Rates that scatter over a factor of two, as on a busy machine that does not show as one. */
static void a_hidden_rack_is_never_missed_in_silence(void **state) {
    (void)state;
    int doubts = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        simulation world = {racks_of(5, 2, 0.25), 0.5, {seed}};
        pace_tree tree = flat_tree(5, 1);
        pace_error error;
        bool in_doubt = false;
        assert_ok(pace_discover(&tree, (pace_prober){simulate, &world}, &in_doubt, &error));
        assert_true(in_doubt || tree.nodes[0].height > 2);
        doubts += in_doubt;
        pace_tree_free(&tree);
        pace_tree_free(&world.truth);
    }
    assert_in_range(doubts, 1, 100);
}

static void tiers_above_racks_are_found(void **state) {
    (void)state;
    assert_found(stated_tree(12, 1,
                             "NodeName=h[0-11] Uplink=1GB/s\n"
                             "SwitchName=a Nodes=h[0,4,8] Uplink=500MB/s\n"
                             "SwitchName=b Nodes=h[1,5,9] Uplink=500MB/s\n"
                             "SwitchName=c Nodes=h[2,6,10] Uplink=500MB/s\n"
                             "SwitchName=d Nodes=h[3,7,11] Uplink=500MB/s\n"
                             "SwitchName=left Switches=a,d Uplink=100MB/s\n"
                             "SwitchName=right Switches=b,c Uplink=100MB/s\n"),
                 0.05, 1);
}

static void rounds_grow_far_slower_than_pairs(void **state) {
    (void)state;
    const int few = assert_found(racks_of(16, 4, 1), 0, 0);    /* 120 pairs */
    const int many = assert_found(racks_of(256, 16, 4), 0, 0); /* 32,640 */
    assert_in_range(many, few, 5 * few);
}

static void every_link_is_gauged(void **state) {
    (void)state;
    simulation world = {racks_of(9, 3, 0.25)};
    pace_tree tree = racks_of(9, 3, 77);
    pace_error error;
    bool in_doubt = false;
    assert_ok(pace_measure_links(&tree, (pace_prober){simulate, &world}, &in_doubt, &error));
    assert_false(in_doubt);
    for (int i = 1; i < tree.count; i++)
        assert_near(tree.nodes[i].rate, world.truth.nodes[i].rate, 1e3);
    assert_near(tree.nodes[0].latency, 1e-5, 0);
    world.busy = true;
    assert_ok(pace_measure_links(&tree, (pace_prober){simulate, &world}, &in_doubt, &error));
    assert_true(in_doubt);
    pace_tree_free(&tree);
    pace_tree_free(&world.truth);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racks_are_found_behind_slow_uplinks),
        cmocka_unit_test(an_uplink_as_fast_as_a_host_is_found_by_sharing),
        cmocka_unit_test(noise_makes_no_racks_and_a_slow_host_is_set_apart),
        cmocka_unit_test(one_stalled_round_changes_nothing),
        cmocka_unit_test(disturbed_rounds_leave_it_in_doubt),
        cmocka_unit_test(a_hidden_rack_is_never_missed_in_silence),
        cmocka_unit_test(tiers_above_racks_are_found),
        cmocka_unit_test(rounds_grow_far_slower_than_pairs),
        cmocka_unit_test(every_link_is_gauged),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

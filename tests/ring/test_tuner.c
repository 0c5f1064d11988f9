/* Routes, plans and the time model, with no message sent. */
#include "networks.h"

#include "ring/topology/route.h"
#include "ring/topology/tuner.h"

enum { MIB = 1 << 20 };

/* Two racks of two hosts, as on the test network, without its headers. */
static const char racks[] = "NodeName=h[0-3] Uplink=400Mbit/s Latency=0.2us RankLink=10GB/s\n"
                            "SwitchName=a Nodes=h[0-1] Uplink=100Mbit/s Latency=20us\n"
                            "SwitchName=b Nodes=h[2-3] Uplink=100Mbit/s Latency=20us\n"
                            "SwitchName=top Switches=a,b Latency=30us\n";

static bool lies_below(const pace_tree *tree, int rank, int node) {
    int at = tree->leaves[rank];
    while (at > node)
        at = tree->nodes[at].parent;
    return at == node;
}

/* How many buffers go up the link above `node` in an allreduce. */
static double load_above(const pace_tree *tree, int node, int64_t chunks) {
    double crossings = 0;
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        for (int rank = 0; rank < tree->nodes[0].ranks; rank++) {
            if (!lies_below(tree, rank, node))
                continue;
            pace_route route;
            pace_route_find(&route, tree, (pace_chunk_key){chunk, -1}, rank, false);
            crossings += route.target >= 0 && !lies_below(tree, route.target, node);
            for (int i = 0; i < route.sink_count; i++)
                crossings += !lies_below(tree, route.sinks[i], node);
        }
    }
    return crossings / (double)chunks;
}

static void links_carry_the_least_that_they_can(void **state) {
    (void)state;
    pace_tree tree = stated_tree(12, 2,
                                 "SwitchName=a Nodes=h[0,3,6,9]\nSwitchName=b Nodes=h[1,4,7,10]\n"
                                 "SwitchName=c Nodes=h[2,5,8,11]\n");
    for (int node = 1; node < tree.count; node++) {
        const int peers = tree.nodes[0].ranks / tree.nodes[node].ranks;
        assert_near(load_above(&tree, node, 24), 2.0 * (peers - 1) / peers, 1e-12);
    }
    pace_tree_free(&tree);
}

static void the_bound_is_that_of_the_fullest_link(void **state) {
    (void)state;
    pace_tree tree = stated_tree(4, 2, racks),
              flat = stated_tree(4, 2, "NodeName=h[0-3] Uplink=400Mbit/s");
    assert_near(pace_model_bound(&tree, 8 * MIB), 8 * MIB / 12.5e6, 1e-9);
    assert_near(pace_model_bound(&flat, 8 * MIB), 1.5 * 8 * MIB / 50e6, 1e-9);
    tree.nodes[1].rate = 0;
    assert_true(isnan(pace_model_bound(&tree, MIB)));
    pace_tree_free(&tree);
    pace_tree_free(&flat);
}

static void the_model_runs_from_latency_to_the_bound(void **state) {
    (void)state;
    pace_tree tree = stated_tree(4, 2, racks);
    pace_tuner tuner;
    pace_error error;
    assert_ok(pace_tuner_init(&tuner, &tree, &error));
    assert_near(pace_tuner_predict(&tuner, &tree, true, 0), 20e-6 + 30e-6 + 2 * 0.2e-6, 1e-12);
    for (int64_t bytes = 4; bytes <= 1024 * MIB; bytes *= 4) {
        const double time = pace_tuner_predict(&tuner, &tree, true, bytes);
        assert_true(time >= pace_model_bound(&tree, bytes));
        assert_true(bytes < 16 * MIB || time < 1.03 * pace_model_bound(&tree, bytes));
    }
    pace_tuner_free(&tuner);
    pace_tree_free(&tree);
}

static void rates_do_not_change_the_plan(void **state) {
    (void)state;
    pace_tree trees[] = {stated_tree(4, 2, racks),
                         stated_tree(4, 2,
                                     "SwitchName=a Nodes=h0,h1 Uplink=1TB/s Latency=1s\n"
                                     "SwitchName=b Nodes=h2,h3")};
    pace_tuner planners[2];
    pace_error error;
    for (int i = 0; i < 2; i++)
        assert_ok(pace_tuner_init(&planners[i], &trees[i], &error));
    for (int64_t bytes = 1; bytes < 1000 * MIB; bytes *= 3) {
        const pace_choice a = pace_tuner_choose(&planners[0], bytes);
        const pace_choice b = pace_tuner_choose(&planners[1], bytes);
        assert_int_equal(a.chunk_bytes, b.chunk_bytes);
        assert_int_equal(a.layout ? a.layout - planners[0].layouts : -1,
                         b.layout ? b.layout - planners[1].layouts : -1);
        assert_true(bytes > 100 || !a.layout);
    }
    for (int i = 0; i < 2; i++) {
        pace_tuner_free(&planners[i]);
        pace_tree_free(&trees[i]);
    }
}

static void every_cut_fits_the_slots(void **state) {
    (void)state;
    for (int hosts = 1; hosts < 300; hosts = hosts * 3 / 2 + 1) {
        pace_tree tree = flat_tree(hosts, 1 + hosts % 7 * 9);
        pace_tuner tuner;
        pace_error error;
        assert_ok(pace_tuner_init(&tuner, &tree, &error));
        for (int64_t bytes = 1; bytes < (int64_t)1 << 36; bytes = bytes * 5 / 2 + 1) {
            const pace_choice choices[] = {pace_tuner_choose(&tuner, bytes),
                                           pace_tuner_choose_broadcast(&tuner, bytes)};
            for (int i = 0; i < 2 && choices[i].layout; i++) {
                const pace_chunking cut = pace_tuner_chunking(&tuner, choices[i], bytes, 1);
                assert_in_range(cut.window * cut.chunk_bytes, 1, tuner.slot_bytes);
                assert_in_range(cut.chunks * cut.chunk_bytes - bytes, 0, cut.chunk_bytes - 1);
            }
        }
        pace_tuner_free(&tuner);
        pace_tree_free(&tree);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_carry_the_least_that_they_can),
        cmocka_unit_test(the_bound_is_that_of_the_fullest_link),
        cmocka_unit_test(the_model_runs_from_latency_to_the_bound),
        cmocka_unit_test(rates_do_not_change_the_plan),
        cmocka_unit_test(every_cut_fits_the_slots),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

#include "ring/topology/discover.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "ring/topology/clustering.h"

#include <math.h>
#include <stdlib.h>

enum { CONFIRMING_ROUNDS = 2, MEASURING_ROUNDS = 2, ATTEMPTS = 2 };

/* Pairs across groups must be below this share of pairs within them, or there are no groups. */
static const double clearly_slower = 0.8;

/* Rounds between the nodes of a tree, each of which stands for the hosts below it. */
typedef struct testbed {
    pace_tree *tree;
    pace_prober prober;
    pace_pool *pool;
    int hosts;
    int *numbers;      /* by rank: its host's number, if it is the first rank there */
    int *partners;     /* by host */
    pace_flow *flows;  /* by host */
    int *left, *right; /* room for two nodes' hosts */
    int *pairing;      /* by child of the top */
    double host_rate;  /* the best of any host */
    int disturbed_rounds;
} testbed;

static pace_status open_testbed(testbed *bed, pace_tree *tree, pace_prober prober, pace_pool *pool,
                                pace_error *error) {
    *bed = (testbed){tree, prober, pool, .hosts = tree->nodes[0].hosts};
    bed->numbers = pace_pool_take(pool, bed->tree->nodes[0].ranks, sizeof(int));
    bed->flows = pace_pool_take(pool, bed->hosts, sizeof *bed->flows);
    int **lists[] = {&bed->partners, &bed->left, &bed->right, &bed->pairing};
    for (size_t i = 0; i < PACE_COUNT(lists); i++)
        *lists[i] = pace_pool_take(pool, bed->hosts, sizeof(int));
    if (pool->exhausted)
        return PACE_OUT_OF_MEMORY(error);
    for (int rank = 0, host = 0; rank < tree->nodes[0].ranks; rank++)
        bed->numbers[rank] = pace_tree_host(tree, rank)->rank == rank ? host++ : -1;
    return PACE_OK;
}

static int list_hosts(const testbed *bed, int node, int *hosts) {
    const int count = pace_tree_list(bed->tree, node, PACE_NODE_HOST, hosts);
    for (int i = 0; i < count; i++)
        hosts[i] = bed->numbers[bed->tree->nodes[hosts[i]].rank];
    return count;
}

static void clear_pairs(testbed *bed) {
    for (int host = 0; host < bed->hosts; host++)
        bed->partners[host] = -1;
}

static void pair_nodes(testbed *bed, int a, int b) {
    const int64_t width = pace_min(list_hosts(bed, a, bed->left), list_hosts(bed, b, bed->right));
    for (int i = 0; i < width; i++) {
        bed->partners[bed->left[i]] = bed->right[i];
        bed->partners[bed->right[i]] = bed->left[i];
    }
}

/* What came into all of a node's hosts in the last round, and their least latency. */
static pace_flow flow_into(testbed *bed, int node) {
    pace_flow sum = {0, INFINITY};
    for (int i = 0, count = list_hosts(bed, node, bed->left); i < count; i++) {
        if (bed->partners[bed->left[i]] < 0)
            continue;
        sum.rate += bed->flows[bed->left[i]].rate;
        sum.latency = fmin(sum.latency, bed->flows[bed->left[i]].latency);
    }
    return sum;
}

/* Times the pairs of the root's children that `pairing` holds, and records their rates. */
static void run_pairing(testbed *bed, pace_clustering *clustering) {
    const pace_node *nodes = bed->tree->nodes;
    const int first = nodes[0].first;
    clear_pairs(bed);
    for (int i = 0; i < nodes[0].count; i++)
        if (bed->pairing[i] > i)
            pair_nodes(bed, first + i, first + bed->pairing[i]);
    bed->disturbed_rounds +=
        !bed->prober.round(bed->prober.context, bed->partners, false, bed->flows);
    for (int i = 0; i < nodes[0].count; i++) {
        const int other = bed->pairing[i];
        if (other <= i)
            continue;
        const double rate =
            (flow_into(bed, first + i).rate + flow_into(bed, first + other).rate) / 2;
        const int64_t width = pace_min(nodes[first + i].hosts, nodes[first + other].hosts);
        bed->host_rate = fmax(bed->host_rate, rate / (double)width);
        pace_clustering_record(clustering, i, other, rate,
                               nodes[0].height > 2 ? bed->host_rate * (double)width : INFINITY);
    }
}

/* The mean fraction of full bandwidth that pairs get, when all are within groups or all across
 * them. */
static double typical_share(testbed *bed, pace_clustering *clustering, bool across) {
    pace_clustering_pair_by_group(clustering, bed->pairing, across);
    run_pairing(bed, clustering);
    return pace_clustering_last_share(clustering);
}

/* Noise only ever slows a round, so the best of each kind is compared. */
static bool confirm(testbed *bed, pace_clustering *clustering) {
    if (clustering->group_count == clustering->units)
        return false;
    double within = 0, across = 0;
    for (int i = 0; i < CONFIRMING_ROUNDS; i++) {
        within = fmax(within, typical_share(bed, clustering, false));
        across = fmax(across, typical_share(bed, clustering, true));
    }
    return across < clearly_slower * within;
}

/* Switches without a bottleneck between them are parts of one that noise split, and are merged. */
static pace_status add_tier(pace_tree *tree, const pace_clustering *clustering, pace_error *error) {
    const int first_added = tree->count;
    for (int group = 0; group < clustering->group_count; group++)
        pace_tree_add(tree, (pace_node){PACE_NODE_SWITCH, 0});
    for (int i = 0; i < clustering->units && !tree->exhausted; i++) {
        pace_node *unit = &tree->nodes[tree->nodes[0].first + i];
        unit->parent = first_added + clustering->groups[i];
        if (unit->kind == PACE_NODE_SWITCH &&
            pace_clustering_is_uncongested(clustering, clustering->groups[i]))
            for (int child = unit->first; child < unit->first + unit->count; child++)
                tree->nodes[child].parent = unit->parent;
    }
    return pace_tree_normalise(tree, error);
}

static void name_switches(pace_tree *tree) {
    static const char *const kinds[] = {"rack", "pod", "hall"};
    int counts[PACE_MAX_TIERS] = {0};
    for (pace_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++) {
        const int tier = node->height - 2;
        if (tier >= (int)PACE_COUNT(kinds))
            snprintf(node->name, sizeof node->name, "tier%d-%d", tier + 1, ++counts[tier]);
        else if (tier >= 0)
            snprintf(node->name, sizeof node->name, "%s%d", kinds[tier], ++counts[tier]);
    }
}

typedef enum finding { NO_TIER, TIER, CONTRADICTION } finding;

/* Clusters the root's children, and adds the tier of switches that they form. */
static pace_status seek_tier(testbed *bed, finding *found, pace_error *error) {
    pace_clustering clustering;
    PACE_TRY(pace_clustering_init(&clustering, bed->pool, bed->tree->nodes[0].count,
                                  2 * CONFIRMING_ROUNDS, error));
    while (pace_clustering_next(&clustering, bed->pairing))
        run_pairing(bed, &clustering);
    *found = clustering.group_count == 1 ? NO_TIER
             : confirm(bed, &clustering) ? TIER
                                         : CONTRADICTION;
    return *found == TIER ? add_tier(bed->tree, &clustering, error) : PACE_OK;
}

pace_status pace_discover(pace_tree *tree, pace_prober prober, bool *in_doubt, pace_error *error) {
    PACE_CLEANUP(pace_pool_free) pace_pool pool = {0};
    testbed bed;
    PACE_TRY(open_testbed(&bed, tree, prober, &pool, error));
    finding found = TIER;
    for (int attempt = 0; found != NO_TIER && attempt < ATTEMPTS && tree->nodes[0].count > 2 &&
                          tree->nodes[0].height < PACE_MAX_TIERS;) {
        PACE_TRY(seek_tier(&bed, &found, error));
        attempt = found == TIER ? 0 : attempt + 1;
    }
    *in_doubt = found == CONTRADICTION || bed.disturbed_rounds > 1;
    name_switches(tree);
    return PACE_OK;
}

/* The children of all switches of one height stream to their neighbours: `shift` says which. */
static void measure_round(testbed *bed, int height, int shift) {
    pace_node *nodes = bed->tree->nodes, *end = nodes + bed->tree->count;
    clear_pairs(bed);
    for (const pace_node *node = nodes; node < end; node++)
        for (int i = shift; node->height == height && i + 1 < node->count + shift; i += 2)
            pair_nodes(bed, node->first + i, node->first + (i + 1) % node->count);
    bed->disturbed_rounds +=
        !bed->prober.round(bed->prober.context, bed->partners, true, bed->flows);
    for (pace_node *node = nodes + 1; node < end; node++) {
        pace_node *parent = &nodes[node->parent];
        if (parent->height != height)
            continue;
        const pace_flow flow = flow_into(bed, (int)(node - nodes));
        node->rate = fmax(shift > 0 ? node->rate : 0, flow.rate);
        if (flow.latency < parent->latency || (shift == 0 && node == nodes + parent->first))
            parent->latency = flow.latency;
    }
}

pace_status pace_measure_links(pace_tree *tree, pace_prober prober, bool *in_doubt,
                               pace_error *error) {
    PACE_CLEANUP(pace_pool_free) pace_pool pool = {0};
    testbed bed;
    PACE_TRY(open_testbed(&bed, tree, prober, &pool, error));
    for (int height = 2; height <= tree->nodes[0].height; height++)
        for (int shift = 0; shift < MEASURING_ROUNDS; shift++)
            measure_round(&bed, height, shift);
    *in_doubt |= bed.disturbed_rounds > 0;
    return PACE_OK;
}

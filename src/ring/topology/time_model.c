#include "ring/topology/time_model.h"

#include "base/memory.h"

#include <math.h>

/* The reference links. Only their ratios matter: 10 Gbit/s Ethernet and 100 Gbit/s InfiniBand both
 * move about 25 kB in one latency, and a quarter of that in the time that a message costs. */
static const double reference_rate = 1.25e9, reference_latency = 20e-6, reference_overhead = 5e-6;
static const double memory_rate = 10e9, memory_latency = 0.15e-6;

/* Unlike fmax, this keeps NaN. */
static double longer(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

static double latency_of(pace_model_network network, const pace_node *node) {
    if (!network.reference)
        return node->latency;
    return node->kind == PACE_NODE_HOST ? memory_latency : reference_latency;
}

/* The time that a message takes on the link above `node`. */
static double link_time(pace_model_network network, const pace_node *node, int64_t bytes) {
    const bool rank = node->kind == PACE_NODE_RANK;
    if (node->kind == PACE_NODE_VIRTUAL || (rank && network.tree->nodes[node->parent].count == 1))
        return 0;
    if (!network.reference)
        return node->rate > 0 ? (double)bytes / node->rate : NAN;
    if (rank)
        return (double)bytes / memory_rate + memory_latency;
    return (double)bytes / reference_rate + (node->kind == PACE_NODE_HOST) * reference_overhead;
}

/* The time for `messages` to leave `node`, spread evenly over the hosts below it. */
static double leaving_time(pace_model_network network, const pace_node *node, int64_t messages,
                           int64_t bytes) {
    double time = (double)messages * link_time(network, node, bytes);
    for (int i = 0; node->kind > PACE_NODE_HOST && i < node->count; i++)
        time = longer(time, leaving_time(network, &network.tree->nodes[node->first + i],
                                         pace_ceil_div(messages, node->count), bytes));
    return time;
}

static double slowest_child(pace_model_network network, const pace_node *node, int64_t messages,
                            int64_t bytes) {
    double time = 0;
    for (int i = 0; i < node->count; i++)
        time = longer(
            time, leaving_time(network, &network.tree->nodes[node->first + i], messages, bytes));
    return time;
}

/* Recursive doubling: in each round that crosses a tier, every host below sends the whole. */
static double doubling_time(pace_model_network network, const pace_node *node, int64_t bytes) {
    double below = 0;
    int widest = 1;
    for (int i = 0; node->kind > PACE_NODE_HOST && i < node->count; i++) {
        const pace_node *child = &network.tree->nodes[node->first + i];
        below = longer(below, doubling_time(network, child, bytes));
        widest = (int)pace_max(widest, child->hosts);
    }
    const double latency = latency_of(network, node);
    if (node->kind > PACE_NODE_HOST) {
        const int rounds = ilogb(node->hosts) - ilogb(widest);
        const bool folded = node->parent < 0 && (node->hosts & (node->hosts - 1)) != 0;
        return below +
               (rounds + 2 * folded) * (latency + slowest_child(network, node, widest, bytes));
    }
    const double copy = slowest_child(network, node, 1, bytes);
    if (node->count == 1)
        return 0;
    if (!network.shared)
        return node->count * latency + 2 * (node->count - 1) * copy;
    return node->count * copy + latency + (node->parent >= 0) * (copy + latency);
}

double pace_model_short(pace_model_network network, int64_t bytes) {
    return doubling_time(network, network.tree->nodes, bytes);
}

/* The time for `chunks` to go up and down the tiers from `node` on, one tier after another. */
static double tiers_time(pace_model_network network, const pace_node *node, int64_t chunks,
                         int64_t bytes) {
    double below = 0;
    for (int i = 0; node->kind > PACE_NODE_HOST && i < node->count; i++)
        below = longer(below,
                       tiers_time(network, &network.tree->nodes[node->first + i], chunks, bytes));
    const double hop = slowest_child(network, node, pace_ceil_div(chunks, node->count), bytes);
    const bool one_way = network.shared && node->kind == PACE_NODE_HOST;
    return below + (node->count - 1) * (2 * hop + (one_way ? 1 : 2) * latency_of(network, node));
}

/* The time that the busiest link needs for each chunk. A link serves its own ring, and for the
 * chunks that end below it, the rings above. */
static double busiest_link(pace_model_network network, int64_t bytes) {
    const pace_node *nodes = network.tree->nodes;
    double time = 0;
    for (int link = 1; link < network.tree->count; link++) {
        double messages = 0, share = 1;
        for (int i = nodes[link].parent; i >= 0; i = nodes[i].parent) {
            messages += share * 2 * (nodes[i].count - 1) / nodes[i].count;
            share = nodes[link].kind == PACE_NODE_RANK ? 0 : share / nodes[i].count;
        }
        time = longer(time, messages * link_time(network, &nodes[link], bytes));
    }
    return time;
}

double pace_model_rings(pace_model_network network, pace_chunking chunking) {
    const pace_node *top = network.tree->nodes;
    const int64_t first = pace_min(chunking.chunks, chunking.window);
    const double pace = longer(busiest_link(network, chunking.chunk_bytes),
                               tiers_time(network, top, 1, chunking.chunk_bytes) / chunking.window);
    return tiers_time(network, top, first, chunking.chunk_bytes) +
           (double)(chunking.chunks - first) * pace;
}

/* Every group must take in the whole buffer, and G groups send 2(G - 1) buffers in all. */
double pace_model_bound(const pace_tree *tree, int64_t bytes) {
    double time = tree->nodes[0].hosts > 1 ? 0 : NAN;
    for (int height = 1; height < tree->nodes[0].height; height++) {
        double groups = 0, rates = 0;
        for (const pace_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++) {
            if (node->height > height || tree->nodes[node->parent].height <= height)
                continue;
            time = longer(time, node->rate > 0 ? (double)bytes / node->rate : NAN);
            rates += node->rate;
            groups++;
        }
        time = longer(time, 2 * (groups - 1) * (double)bytes / rates);
    }
    return time;
}

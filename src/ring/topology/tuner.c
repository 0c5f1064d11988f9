#include "ring/topology/tuner.h"

#include "base/memory.h"
#include "ring/topology/route.h"

#include <math.h>

/* A chunk between hosts stays below TCP's eager limit in Open MPI: a larger message begins with a
 * handshake that waits behind the link's queue, which cost 7% to 20% on the test network. One host
 * keeps its chunks in flight within the cores' own caches. */
enum {
    CHAIN = PACE_LAYOUTS - 1,
    MIN_CHUNK = 256,
    MAX_CHUNK = 32 << 10,
    NETWORK_IN_FLIGHT = 1 << 20,
    HOST_IN_FLIGHT = 256 << 10,
};

/* The sum of the rings' sizes on the longest way up from below `node`. */
static int path_length(const pace_tree *tree, const pace_node *node) {
    int below = 0;
    for (int i = 0; i < node->count; i++)
        below = (int)pace_max(below, path_length(tree, &tree->nodes[node->first + i]));
    return below + node->count;
}

static int64_t flight_bytes(const pace_tuner *tuner) {
    return tuner->layouts[0].tree.nodes[0].hosts == 1 ? HOST_IN_FLIGHT : NETWORK_IN_FLIGHT;
}

static void size_window(pace_layout *layout) {
    const pace_tree *tree = &layout->tree;
    int64_t balance = tree->nodes[0].period <= PACE_MAX_WINDOW ? tree->nodes[0].period : 1;
    for (int node = 0; node < tree->count; node++) {
        const int size = (int)pace_max(tree->nodes[node].count, 1);
        const int64_t multiple = pace_lcm(balance, size);
        layout->widest = (int)pace_max(layout->widest, size);
        balance = multiple <= PACE_MAX_WINDOW ? multiple : balance;
    }
    layout->balance = (int)balance;
    const int64_t busy = pace_max(2 * path_length(tree, tree->nodes), tree->nodes[0].period);
    layout->window =
        (int)pace_min(pace_round_up(busy, balance), PACE_MAX_WINDOW / balance * balance);
}

pace_status pace_tuner_init(pace_tuner *tuner, const pace_tree *tree, pace_error *error) {
    static const int widths[PACE_LAYOUTS] = {16, 4, 2, 0};
    *tuner = (pace_tuner){0};
    for (int i = 0; i < PACE_LAYOUTS; i++) {
        pace_layout *layout = &tuner->layouts[i];
        PACE_TRY(pace_tree_regroup(&layout->tree, tree, widths[i], error));
        size_window(layout);
        tuner->slot_bytes = pace_max(pace_max(tuner->slot_bytes, flight_bytes(tuner)),
                                     (int64_t)layout->window * MAX_CHUNK);
    }
    return PACE_OK;
}

void pace_tuner_free(pace_tuner *tuner) {
    for (int i = 0; i < PACE_LAYOUTS; i++)
        pace_tree_free(&tuner->layouts[i].tree);
}

pace_chunking pace_tuner_chunking(const pace_tuner *tuner, pace_choice choice, int64_t bytes,
                                  int blocks) {
    const pace_layout *layout = choice.layout;
    int64_t parts = pace_ceil_div(bytes, choice.chunk_bytes);
    if (blocks == 1 && 2 * parts > layout->widest)
        parts =
            pace_round_up(parts, 4 * parts >= layout->balance ? layout->balance : layout->widest);
    pace_chunking chunking = {.chunk_bytes =
                                  pace_round_up(pace_ceil_div(bytes, parts), PACE_CACHE_LINE)};
    chunking.chunks = pace_ceil_div(bytes, chunking.chunk_bytes) * blocks;
    const int64_t flight = pace_min(flight_bytes(tuner) / chunking.chunk_bytes, PACE_MAX_WINDOW);
    const int64_t window = pace_max(layout->window, flight / layout->balance * layout->balance);
    chunking.window = (int)pace_min(window, chunking.chunks);
    return chunking;
}

static double time_of(const pace_tuner *tuner, pace_model_network network, pace_choice choice,
                      int64_t bytes) {
    if (!choice.layout)
        return pace_model_short(network, bytes);
    const double agreeing = pace_model_short(network, 0);
    network.tree = &choice.layout->tree;
    return agreeing + pace_model_rings(network, pace_tuner_chunking(tuner, choice, bytes, 1));
}

static int size_class(int64_t bytes) {
    return bytes <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)bytes - 1);
}

/* On the short path every host of a rack sends the whole buffer up the one uplink, which may be far
 * slower than the reference's. */
static int64_t most_short_bytes(const pace_tree *tree) {
    return tree->nodes[0].height > 2 ? PACE_SHORT_BYTES / 4 : PACE_SHORT_BYTES;
}

/* Among near equals, wide rings and large chunks win: they send the fewest messages. */
static pace_choice best_choice(const pace_tuner *tuner, int64_t bytes) {
    const pace_model_network network = {&tuner->layouts[0].tree, true, true};
    pace_choice best = {NULL, PACE_SHORT_BYTES};
    double least =
        bytes <= most_short_bytes(network.tree) ? time_of(tuner, network, best, bytes) : INFINITY;
    for (const pace_layout *layout = tuner->layouts; layout < tuner->layouts + CHAIN; layout++) {
        for (int64_t size = MAX_CHUNK; size >= MIN_CHUNK; size /= 2) {
            const double time = time_of(tuner, network, (pace_choice){layout, size}, bytes);
            if (time < 0.97 * least) {
                least = time;
                best = (pace_choice){layout, size};
            }
        }
    }
    return best;
}

static pace_choice choice_for(const pace_tuner *tuner, int size_class) {
    return best_choice(tuner, (int64_t)1 << pace_min(size_class, 40));
}

pace_choice pace_tuner_choose(pace_tuner *tuner, int64_t bytes) {
    pace_choice *choice = &tuner->choices[size_class(bytes)];
    if (choice->chunk_bytes == 0)
        *choice = choice_for(tuner, size_class(bytes));
    return *choice;
}

/* In a tree the root sends the buffer once for each tier; along a chain, once. A chain pays when
 * there are enough chunks to fill it. */
pace_choice pace_tuner_choose_broadcast(pace_tuner *tuner, int64_t bytes) {
    const pace_layout *chain = &tuner->layouts[CHAIN];
    const pace_choice choice = pace_tuner_choose(tuner, bytes);
    const int64_t chunk = bytes / (4 * chain->widest);
    if (!choice.layout || chunk < PACE_SHORT_BYTES / 2)
        return choice;
    return (pace_choice){chain, pace_min(pace_round_up(chunk, PACE_CACHE_LINE), MAX_CHUNK)};
}

double pace_tuner_predict(const pace_tuner *tuner, const pace_tree *tree, bool shared,
                          int64_t bytes) {
    return time_of(tuner, (pace_model_network){tree, shared, false},
                   choice_for(tuner, size_class(bytes)), bytes);
}

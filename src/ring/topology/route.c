#include "ring/topology/route.h"

#include "base/memory.h"

#include <stdlib.h>

int64_t pace_lcm(int64_t a, int64_t b) {
    int64_t divisor = a;
    for (int64_t rest = b; rest > 0;) {
        const int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return pace_times(a / divisor, b);
}

/* The child at which the chunk ends. It advances with every chunk, and skips one whenever it would
 * fall in step with the tiers below, so that a period has every combination once. Balancing links
 * matters more than balancing ranks, so a host's ring skips last. */
static int last_child(const pace_tree *tree, int node, pace_chunk_key chunk) {
    const pace_node *at = &tree->nodes[node];
    for (int i = chunk.pinned < 0 ? 0 : tree->leaves[chunk.pinned]; i > node;
         i = tree->nodes[i].parent)
        if (tree->nodes[i].parent == node)
            return i - at->first;
    const int64_t others =
        at->kind == PACE_NODE_HOST ? tree->nodes[0].period : at->period / at->count;
    if (others <= 1)
        return (int)(chunk.index % at->count);
    const int64_t index = chunk.index % (others * at->count);
    return (int)((index + index / pace_lcm(others, at->count)) % at->count);
}

/* The rank that holds the chunk for one child of `parent`; the number wraps around the ring. */
static int carrier(const pace_tree *tree, const pace_node *parent, int child, pace_chunk_key key) {
    int node = parent->first + (child + parent->count) % parent->count;
    while (tree->nodes[node].kind != PACE_NODE_RANK)
        node = tree->nodes[node].first + last_child(tree, node, key);
    return tree->nodes[node].rank;
}

void pace_route_find(pace_route *route, const pace_tree *tree, pace_chunk_key chunk, int rank,
                     bool shared) {
    route->turn = route->source_count = route->sink_count = 0;
    route->target = route->upstream = -1;
    for (int node = tree->leaves[rank]; node > 0; node = tree->nodes[node].parent) {
        const pace_node *ring = &tree->nodes[tree->nodes[node].parent];
        const int size = ring->count, place = node - ring->first;
        const int last = last_child(tree, tree->nodes[node].parent, chunk);
        const int turn = (place - last - 1 + size) % size;
        if (shared && ring->kind == PACE_NODE_HOST) {
            route->turn = turn;
            if (place != last)
                return;
            continue;
        }
        const int before = carrier(tree, ring, place - 1, chunk);
        const int after = carrier(tree, ring, place + 1, chunk);
        if (turn > 0) {
            int weight = 0;
            for (int i = 1; i <= turn; i++)
                weight += tree->nodes[ring->first + (last + i) % size].ranks;
            route->sources[route->source_count].rank = before;
            route->sources[route->source_count++].weight = weight;
        }
        if ((place + 1) % size != last)
            route->sinks[route->sink_count++] = after;
        if (place != last) {
            route->target = after;
            route->upstream = before;
            return;
        }
    }
}

typedef struct rank_place {
    double place;
    int rank;
} rank_place;

static int by_place(const void *left, const void *right) {
    const rank_place *a = left, *b = right;
    return a->place != b->place ? (a->place > b->place ? 1 : -1) : a->rank - b->rank;
}

/* A rank's place is its path from the top, read backward as a fraction. */
pace_status pace_route_interleave(int *order, const pace_tree *tree, pace_error *error) {
    const int ranks = tree->nodes[0].ranks;
    rank_place *places = pace_allocate(ranks, sizeof *places, "the ranks' order", error);
    if (!places)
        return PACE_ERROR_MEMORY;
    for (int rank = 0; rank < ranks; rank++) {
        double unit = 1;
        places[rank].rank = rank;
        for (int node = tree->leaves[rank]; node > 0; node = tree->nodes[node].parent) {
            const pace_node *ring = &tree->nodes[tree->nodes[node].parent];
            unit /= ring->count;
            places[rank].place += unit * (node - ring->first);
        }
    }
    qsort(places, (size_t)ranks, sizeof *places, by_place);
    for (int i = 0; i < ranks; i++)
        order[i] = places[i].rank;
    free(places);
    return PACE_OK;
}

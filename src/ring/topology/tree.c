#include "ring/topology/tree.h"

#include "base/cleanup.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char use[] = "the network's tree";

int pace_tree_add(pace_tree *tree, pace_node node) {
    if (pace_reserve(&tree->nodes, &tree->capacity, tree->count + 1, sizeof node, use, NULL)) {
        tree->exhausted = true;
        return -1;
    }
    tree->nodes[tree->count] = node;
    return tree->count++;
}

void pace_tree_free(pace_tree *tree) {
    free(tree->nodes);
    free(tree->leaves);
    *tree = (pace_tree){0};
}

/* Counts the ranks, hosts and children with ranks of every node, and finds its lowest rank. */
static void tally(pace_tree *tree) {
    pace_node *nodes = tree->nodes;
    for (int i = 0; i < tree->count; i++)
        nodes[i].count = nodes[i].ranks = nodes[i].hosts = 0;
    for (int leaf = 0; leaf < tree->count; leaf++) {
        if (nodes[leaf].kind != PACE_NODE_RANK || nodes[leaf].rank < 0)
            continue;
        const bool new_host = nodes[nodes[leaf].parent].ranks == 0;
        for (int i = leaf; i >= 0; i = nodes[i].parent) {
            if (nodes[i].ranks == 0 || nodes[leaf].rank < nodes[i].rank)
                nodes[i].rank = nodes[leaf].rank;
            if (nodes[i].ranks++ == 0 && nodes[i].parent >= 0)
                nodes[nodes[i].parent].count++;
            nodes[i].hosts += new_host && i != leaf;
        }
    }
}

static bool is_needed(const pace_node *node) {
    return node->ranks > 0 && (node->kind <= PACE_NODE_HOST || node->count > 1);
}

/* Links in a row are as fast as the slowest. */
static void bypass_needless(pace_tree *tree) {
    for (pace_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        while (is_needed(node) && node->parent >= 0 && !is_needed(&tree->nodes[node->parent])) {
            const pace_node *passed = &tree->nodes[node->parent];
            node->rate = passed->rate > 0 ? fmin(node->rate, passed->rate) : node->rate;
            node->parent = passed->parent;
        }
    }
}

typedef struct sibling_key {
    int parent, rank, node;
} sibling_key;

static int by_parent_and_rank(const void *left, const void *right) {
    const sibling_key *a = left, *b = right;
    return a->parent != b->parent ? a->parent - b->parent : a->rank - b->rank;
}

/* Copies the needed nodes to `settled`, breadth first, and returns their number. */
static int lay_out(pace_node *settled, pace_tree *tree, sibling_key *places) {
    int needed = 0;
    for (int i = 0; i < tree->count; i++)
        if (is_needed(&tree->nodes[i]))
            places[needed++] = (sibling_key){tree->nodes[i].parent, tree->nodes[i].rank, i};
    qsort(places, (size_t)needed, sizeof *places, by_parent_and_rank);
    for (int i = needed - 1; i > 0; i--)
        tree->nodes[places[i].parent].first = i;
    settled[0] = tree->nodes[places[0].node];
    settled[0].rate = 0;
    for (int i = 0, end = 1; i < end; i++) {
        const sibling_key *children = places + settled[i].first;
        settled[i].first = end;
        for (int child = 0; child < settled[i].count; child++, end++) {
            settled[end] = tree->nodes[children[child].node];
            settled[end].parent = i;
        }
    }
    return needed;
}

static void measure_upward(pace_tree *tree) {
    for (int i = tree->count - 1; i >= 0; i--) {
        pace_node *node = &tree->nodes[i];
        node->height = 0;
        node->period = 1;
        for (int child = node->first; child < node->first + node->count; child++) {
            const pace_node *below = &tree->nodes[child];
            node->height = (int)pace_max(node->height, below->height + 1);
            if (node->kind > PACE_NODE_HOST)
                node->period =
                    pace_max(node->period, pace_min(below->period * node->count, INT32_MAX));
        }
        if (node->kind == PACE_NODE_RANK)
            tree->leaves[node->rank] = i;
    }
}

pace_status pace_tree_normalise(pace_tree *tree, pace_error *error) {
    const int top = pace_tree_add(tree, (pace_node){PACE_NODE_SWITCH, -1, .name = "top"});
    PACE_AUTO_FREE pace_node *settled = pace_allocate(tree->count, sizeof *settled, use, error);
    PACE_AUTO_FREE sibling_key *places = pace_allocate(tree->count, sizeof *places, use, error);
    free(tree->leaves);
    tree->leaves = pace_allocate(tree->count, sizeof *tree->leaves, use, error);
    if (tree->exhausted || !settled || !places || !tree->leaves)
        return PACE_OUT_OF_MEMORY(error);
    for (int i = 0; i < top; i++) {
        tree->nodes[i].parent = tree->nodes[i].parent < 0 ? top : tree->nodes[i].parent;
        tree->nodes[i].first = 0;
    }
    tally(tree);
    bypass_needless(tree);
    tree->capacity = tree->count = lay_out(settled, tree, places);
    free(tree->nodes);
    tree->nodes = PACE_STEAL(settled);
    measure_upward(tree);
    return PACE_OK;
}

static void copy_nodes(pace_tree *out, const pace_tree *tree) {
    *out = (pace_tree){0};
    for (int i = 0; i < tree->count; i++)
        pace_tree_add(out, tree->nodes[i]);
}

pace_status pace_tree_subset(pace_tree *out, const pace_tree *tree, const int *ranks, int count,
                             pace_error *error) {
    copy_nodes(out, tree);
    for (int i = 0; ranks && i < out->count; i++)
        out->nodes[i].rank = -1;
    for (int i = 0; ranks && i < count && !out->exhausted; i++)
        out->nodes[tree->leaves[ranks[i]]].rank = i;
    return pace_tree_normalise(out, error);
}

/* Attaches `count` neighbouring nodes to `parent`, through virtual nodes if they are too many. */
static void hang(pace_tree *tree, int parent, int first, int count, int widest) {
    const int bundles = (int)pace_min(widest, pace_ceil_div(count, widest));
    for (int i = 0; bundles == 1 && i < count; i++)
        tree->nodes[first + i].parent = parent;
    for (int i = 0; bundles > 1 && i < bundles && !tree->exhausted; i++) {
        const int from = count * i / bundles, to = count * (i + 1) / bundles;
        const pace_node bundle = {PACE_NODE_VIRTUAL, parent,
                                  .latency = tree->nodes[parent].latency};
        const int added = pace_tree_add(tree, bundle);
        if (added >= 0)
            hang(tree, added, first + from, to - from, widest);
    }
}

/* The result is laid out by hand, since normalising would order the hosts by rank. */
static pace_status flatten(pace_tree *out, const pace_tree *tree, pace_error *error) {
    PACE_TRY(pace_tree_subset(out, tree, NULL, 0, error));
    const int hosts = tree->nodes[0].hosts;
    if (hosts == 1)
        return PACE_OK;
    PACE_AUTO_FREE int *order = pace_allocate(hosts, sizeof *order, use, error);
    if (!order)
        return PACE_ERROR_MEMORY;
    pace_tree_list(tree, 0, PACE_NODE_HOST, order);
    out->nodes[0].count = hosts;
    out->count = 1 + hosts;
    for (int i = 0; i < hosts; i++) {
        const pace_node *host = &tree->nodes[order[i]];
        out->nodes[1 + i] = *host;
        out->nodes[1 + i].parent = 0;
        out->nodes[1 + i].first = out->count;
        for (int child = 0; child < host->count; child++) {
            out->nodes[out->count] = tree->nodes[host->first + child];
            out->nodes[out->count++].parent = 1 + i;
        }
    }
    measure_upward(out);
    return PACE_OK;
}

pace_status pace_tree_regroup(pace_tree *out, const pace_tree *tree, int widest,
                              pace_error *error) {
    if (widest == 0)
        return flatten(out, tree, error);
    copy_nodes(out, tree);
    for (int i = 0; i < tree->count && !out->exhausted; i++)
        if (tree->nodes[i].kind == PACE_NODE_SWITCH)
            hang(out, i, tree->nodes[i].first, tree->nodes[i].count, widest);
    return pace_tree_normalise(out, error);
}

int pace_tree_list(const pace_tree *tree, int node, pace_node_kind kind, int *found) {
    const pace_node *at = &tree->nodes[node];
    if (at->kind == kind) {
        *found = node;
        return 1;
    }
    int count = 0;
    for (int child = at->first; child < at->first + at->count; child++)
        count += pace_tree_list(tree, child, kind, found + count);
    return count;
}

void pace_name_set(char *name, const char *text, size_t length) {
    snprintf(name, PACE_NAME_SIZE, "%.*s", (int)length, text);
    pace_text_make_printable(name);
    for (char *at = name; (at = strpbrk(at, " \"'\\,;[]=#"));)
        *at = '_';
}

void pace_ranks_print(FILE *out, const int *ranks, int count) {
    enum { MAX_RUNS = 12 };
    fputs(count == 1 ? "rank " : "ranks ", out);
    for (int i = 0, end = 0, runs = 0; i < count; i = end, runs++) {
        if (runs == MAX_RUNS) {
            fprintf(out, " and %d more", count - i);
            return;
        }
        for (end = i + 1; end < count && ranks[end] == ranks[end - 1] + 1;)
            end++;
        fprintf(out, "%s%d", i > 0 ? ", " : "", ranks[i]);
        if (end - i > 1)
            fprintf(out, "-%d", ranks[end - 1]);
    }
}

/* The file "topology", for a job on the hosts h0, h1 and so on. */
#include "fuzz/fuzz.h"

#include "ring/topology/file.h"
#include "ring/topology/tuner.h"
#include "ring/topology/view.h"

enum { MAX_HOSTS = 20, SLOTS = 2 };

static bool read_tree(pace_tree *tree, const char *path) {
    *tree = (pace_tree){0};
    for (int host = 0; host < 1 + option_number("more", 0, MAX_HOSTS - 1); host++) {
        pace_node node = {PACE_NODE_HOST, -1};
        snprintf(node.name, sizeof node.name, "h%d", host);
        const int added = pace_tree_add(tree, node);
        for (int slot = 0; slot < SLOTS; slot++)
            pace_tree_add(tree, (pace_node){PACE_NODE_RANK, added, host * SLOTS + slot});
    }
    expect(pace_tree_normalise(tree, NULL) == PACE_OK);
    const int ranks = tree->nodes->ranks;
    if (!accepts(pace_tree_read(tree, path, &fuzz_error)))
        return false;
    expect(tree->nodes->ranks == ranks && tree->nodes->height <= PACE_MAX_DEPTH);
    for (int i = 1; i < tree->count; i++) {
        const pace_node *node = &tree->nodes[i];
        expect(node->parent >= 0 && node->parent < i && is_printable(node->name));
        expect(node->rate >= 0 && node->latency >= 0 && isfinite(node->rate + node->latency));
    }
    return true;
}

static const char *written(const pace_tree *tree, const char *path,
                           void (*write)(FILE *out, const pace_tree *tree)) {
    FILE *out = fopen(path, "we");
    if (!out)
        return NULL;
    write(out, tree);
    fclose(out);
    return contents_of(path).text;
}

static void draw(FILE *out, const pace_tree *tree) {
    int ranks[MAX_HOSTS * SLOTS];
    pace_tree_draw(out, tree, ranks);
}

/* What `ring probe --save` writes gives the same shape again. */
static void check_views(const pace_tree *tree) {
    if (!written(tree, "view", draw))
        return;
    expect(is_json(written(tree, "view", pace_tree_write_json)));
    written(tree, "view", pace_tree_write);
    pace_tree again;
    expect(read_tree(&again, "view") && again.count == tree->count);
    for (int i = 0; i < tree->count; i++)
        expect(again.nodes[i].parent == tree->nodes[i].parent &&
               again.nodes[i].rank == tree->nodes[i].rank);
    pace_tree_free(&again);
}

static void check_plan(const pace_tree *tree) {
    pace_tuner tuner;
    if (accepts(pace_tuner_init(&tuner, tree, &fuzz_error)))
        expect(!(pace_tuner_predict(&tuner, tree, true, 1 << 20) < 0));
    pace_tuner_free(&tuner);
}

void fuzz_topology(void) {
    pace_tree tree;
    if (read_tree(&tree, "topology")) {
        check_views(&tree);
        if (option("plan"))
            check_plan(&tree);
    }
    pace_tree_free(&tree);
    const int hosts = (int)option_number("first", 0, MAX_HOSTS);
    if (hosts > 0 && accepts(pace_tree_read_first(&tree, "topology", hosts, &fuzz_error)))
        expect(tree.nodes->hosts == hosts && tree.nodes->ranks == hosts);
    pace_tree_free(&tree);
}

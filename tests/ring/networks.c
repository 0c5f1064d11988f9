#include "networks.h"

#include "ring/topology/file.h"

pace_tree flat_tree(int hosts, int slots) {
    pace_tree tree = {0};
    pace_error error;
    for (int host = 0; host < hosts; host++) {
        pace_node node = {PACE_NODE_HOST, -1};
        snprintf(node.name, sizeof node.name, "h%d", host);
        const int added = pace_tree_add(&tree, node);
        for (int slot = 0; slot < slots; slot++)
            pace_tree_add(&tree, (pace_node){PACE_NODE_RANK, added, host * slots + slot});
    }
    assert_ok(pace_tree_normalise(&tree, &error));
    return tree;
}

pace_tree stated_tree(int hosts, int slots, const char *text) {
    pace_tree tree = flat_tree(hosts, slots);
    pace_error error;
    assert_ok(pace_tree_read(&tree, write_text("topology.conf", text), &error));
    return tree;
}

static void write_shape(FILE *out, const pace_tree *tree, const pace_node *node) {
    fputs(node->kind == PACE_NODE_HOST ? node->name : "(", out);
    for (int i = 0; node->kind > PACE_NODE_HOST && i < node->count; i++) {
        write_shape(out, tree, &tree->nodes[node->first + i]);
        fputc(i + 1 < node->count ? ' ' : ')', out);
    }
}

const char *shape_of(const pace_tree *tree) {
    static char text[1 << 14];
    FILE *out = fmemopen(text, sizeof text, "w");
    write_shape(out, tree, tree->nodes);
    fclose(out);
    return text;
}

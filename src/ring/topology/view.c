#include "ring/topology/view.h"

#include "base/format.h"
#include "base/memory.h"
#include "ring/topology/file.h"

#include <string.h>

static pace_short_text rate_label(double rate, const char *gap) {
    const double bits = 8 * rate;
    const bool giga = bits >= 999.5e6;
    pace_short_text label;
    snprintf(label.text, sizeof label.text, "%.*g%s%cbit/s", bits >= 999.5e9 ? 6 : 3,
             bits / (giga ? 1e9 : 1e6), gap, giga ? 'G' : 'M');
    return label;
}

static pace_short_text latency_label(double seconds, const char *gap) {
    const bool milli = seconds >= 999.5e-6;
    pace_short_text label;
    snprintf(label.text, sizeof label.text, "%.3g%s%s", seconds * (milli ? 1e3 : 1e6), gap,
             milli  ? "ms"
             : *gap ? "µs"
                    : "us");
    return label;
}

typedef struct drawing {
    FILE *out;
    const pace_tree *tree;
    int *ranks;
    int width; /* of the column of names */
    bool any_rate;
    bool last[PACE_MAX_DEPTH]; /* whether the node at each depth is its parent's last */
} drawing;

static int name_width(const pace_tree *tree, const pace_node *node) {
    int width = 0;
    for (int i = 0; node->kind > PACE_NODE_HOST && i < node->count; i++)
        width = (int)pace_max(width, 3 + name_width(tree, &tree->nodes[node->first + i]));
    return (int)pace_max(width, (int64_t)strlen(node->name));
}

static void draw_contents(const drawing *page, const pace_node *node) {
    const pace_node *children = &page->tree->nodes[node->first];
    if (node->kind == PACE_NODE_HOST) {
        for (int i = 0; i < node->count; i++)
            page->ranks[i] = children[i].rank;
        pace_ranks_print(page->out, page->ranks, node->count);
    } else {
        fprintf(page->out, "%d hosts", node->hosts);
    }
    if (node->count > 1 && node->latency > 0)
        fprintf(page->out, ", %s apart", latency_label(node->latency, " ").text);
    if (node->count > 1 && node->kind == PACE_NODE_HOST && children->rate > 0)
        fprintf(page->out, ", %s each", rate_label(children->rate, " ").text);
    fputc('\n', page->out);
}

static void draw(drawing *page, const pace_node *node, int depth) {
    for (int i = 1; i <= depth; i++)
        fputs(i < depth ? (page->last[i] ? "   " : "│  ") : (page->last[i] ? "└─ " : "├─ "),
              page->out);
    fprintf(page->out, "%-*s  ", page->width - 3 * depth, node->name);
    if (page->any_rate)
        fprintf(page->out, "%11s  ", node->rate > 0 ? rate_label(node->rate, " ").text : "");
    draw_contents(page, node);
    for (int i = 0; node->kind > PACE_NODE_HOST && i < node->count; i++) {
        page->last[depth + 1] = i == node->count - 1;
        draw(page, &page->tree->nodes[node->first + i], depth + 1);
    }
}

void pace_tree_draw(FILE *out, const pace_tree *tree, int *ranks) {
    drawing page = {out, tree, .width = name_width(tree, tree->nodes)};
    page.ranks = ranks;
    for (int i = 0; i < tree->count; i++)
        page.any_rate |= tree->nodes[i].kind > PACE_NODE_RANK && tree->nodes[i].rate > 0;
    if (page.any_rate)
        fprintf(out, "%*s  %11s\n", page.width, "", "link upward");
    draw(&page, tree->nodes, 0);
}

static void write_children(FILE *out, const pace_tree *tree, const pace_node *node,
                           pace_node_kind kind, const char *key) {
    for (int i = node->first; i < node->first + node->count; i++) {
        if (tree->nodes[i].kind != kind)
            continue;
        fprintf(out, "%s%s", key, tree->nodes[i].name);
        key = ",";
    }
}

/* The top is made up when a file has several, and then its name may be taken. */
static void write_top_name(FILE *out, const pace_tree *tree) {
    size_t longest = 0;
    bool taken = false;
    for (int i = 1; i < tree->count; i++) {
        taken |= strcasecmp(tree->nodes[i].name, tree->nodes[0].name) == 0;
        longest = (size_t)pace_max((int64_t)longest, (int64_t)strlen(tree->nodes[i].name));
    }
    fputs(tree->nodes[0].name, out);
    for (size_t length = strlen(tree->nodes[0].name); taken && length <= longest; length++)
        fputc('_', out);
}

void pace_tree_write(FILE *out, const pace_tree *tree) {
    fprintf(out, "# A network for Paceline. Only its shape decides the order of sums.\nFormat=%d\n",
            PACE_TOPOLOGY_FORMAT);
    for (const pace_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        if (node->kind == PACE_NODE_RANK)
            continue;
        fputs(node->kind == PACE_NODE_HOST ? "NodeName=" : "SwitchName=", out);
        if (node == tree->nodes)
            write_top_name(out, tree);
        else
            fputs(node->name, out);
        write_children(out, tree, node, PACE_NODE_SWITCH, " Switches=");
        write_children(out, tree, node, PACE_NODE_HOST, " Nodes=");
        if (node->rate > 0)
            fprintf(out, " Uplink=%s", rate_label(node->rate, "").text);
        if (node->latency > 0)
            fprintf(out, " Latency=%s", latency_label(node->latency, "").text);
        if (node->kind == PACE_NODE_HOST && tree->nodes[node->first].rate > 0)
            fprintf(out, " RankLink=%s", rate_label(tree->nodes[node->first].rate, "").text);
        fputc('\n', out);
    }
}

static void write_figure(FILE *out, const char *key, double value) {
    if (value > 0)
        fprintf(out, ", \"%s\": %.6g", key, value);
    else
        fprintf(out, ", \"%s\": null", key);
}

static void write_node(FILE *out, const pace_tree *tree, const pace_node *node) {
    const bool host = node->kind == PACE_NODE_HOST;
    fprintf(out, "{\"name\": \"%s\", \"kind\": \"%s\"", node->name, host ? "host" : "switch");
    write_figure(out, "bytes_per_second", node->rate);
    write_figure(out, "latency_seconds", node->latency);
    if (host)
        write_figure(out, "rank_bytes_per_second", tree->nodes[node->first].rate);
    fprintf(out, ", \"%s\": [", host ? "ranks" : "children");
    for (int i = 0; i < node->count; i++) {
        fputs(i > 0 ? ", " : "", out);
        if (host)
            fprintf(out, "%d", tree->nodes[node->first + i].rank);
        else
            write_node(out, tree, &tree->nodes[node->first + i]);
    }
    fputs("]}", out);
}

void pace_tree_write_json(FILE *out, const pace_tree *tree) {
    write_node(out, tree, tree->nodes);
}

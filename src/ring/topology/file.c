#include "ring/topology/file.h"

#include "base/units.h"
#include "ring/topology/conf.h"
#include "ring/topology/hostlist.h"

#include <string.h>

/* A host's parent until some line names it; -1 then hangs it from the top. */
enum { UNNAMED = -2 };

typedef struct reader {
    pace_tree *tree;
    int first_switch;
    int parent;                      /* the switch of the line being read */
    double rate, latency, rank_rate; /* on that line; 0 where it has none */
    int wanted, hosts;               /* for pace_tree_read_first: to add, and added so far */
} reader;

static pace_status read_quantity(double *value, const pace_conf_line *line, const char *key,
                                 pace_unit_kind kind, pace_error *error) {
    return pace_quantity_read(value, kind, pace_conf_find(line, key), key, error);
}

/* A name with its domain is also the name without. */
static bool is_same_host(const char *a, const char *b) {
    if (!strchr(a, '.') == !strchr(b, '.'))
        return strcasecmp(a, b) == 0;
    return strcspn(a, ".") == strcspn(b, ".") && strncasecmp(a, b, strcspn(a, ".")) == 0;
}

static int find_switch(const reader *state, const char *name) {
    for (int i = state->first_switch; i < state->tree->count; i++)
        if (strcasecmp(state->tree->nodes[i].name, name) == 0)
            return i;
    return -1;
}

static pace_status visit_host(void *context, const char *name, pace_error *error) {
    const reader *state = context;
    pace_node *nodes = state->tree->nodes;
    for (pace_node *host = nodes; host < nodes + state->first_switch; host++) {
        if (host->kind != PACE_NODE_HOST || !is_same_host(host->name, name))
            continue;
        if (state->parent >= 0 && host->parent >= 0 && host->parent != state->parent)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "host %s is under both %s and %s; keep one",
                             name, nodes[host->parent].name, nodes[state->parent].name);
        host->parent = state->parent > host->parent ? state->parent : host->parent;
        if (state->parent >= 0)
            continue;
        host->rate = state->rate > 0 ? state->rate : host->rate;
        host->latency = state->latency > 0 ? state->latency : host->latency;
        for (int i = 0; i < host->count && state->rank_rate > 0; i++)
            nodes[host->first + i].rate = state->rank_rate;
    }
    return PACE_OK;
}

/* A fat tree lists a switch under each of its spines. The first stands for all. */
static pace_status visit_switch(void *context, const char *name, pace_error *error) {
    const reader *state = context;
    pace_node *nodes = state->tree->nodes;
    const int child = find_switch(state, name);
    if (child < 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "no line has SwitchName=%s", name);
    for (int above = state->parent; above >= 0; above = nodes[above].parent)
        if (above == child)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "switch %s would lie below itself", name);
    nodes[child].parent = nodes[child].parent < 0 ? state->parent : nodes[child].parent;
    return PACE_OK;
}

static pace_status check_keys(const pace_conf_line *line, pace_error *error) {
    static const char *const known[] = {"Format",    "SwitchName", "BlockName",      "NodeName",
                                        "Nodes",     "Switches",   "Uplink",         "Latency",
                                        "RankLink",  "LinkSpeed",  "Level",          "BlockSizes",
                                        "BlockSize", "BlockIndex", "AggregatedBlock"};
    const char *format = pace_conf_find(line, "Format");
    if (format && strcmp(format, "1") != 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "the format is \"%.20s\", and this release reads %d; upgrade Paceline",
                         format, PACE_TOPOLOGY_FORMAT);
    for (const pace_conf_entry *at = line->settings; at < line->settings + line->count; at++) {
        size_t i = 0;
        while (i < PACE_COUNT(known) && strcasecmp(at->key, known[i]) != 0)
            i++;
        if (i == PACE_COUNT(known))
            return PACE_FAIL(
                error, PACE_ERROR_INPUT,
                "there is no key \"%.60s\"; a line has SwitchName with Nodes or Switches, "
                "or NodeName, and may have Uplink and Latency",
                at->key);
        if (pace_conf_find(line, at->key) != at->value)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "%s stands twice on the line", at->key);
    }
    return PACE_OK;
}

static bool switch_name(char *name, const pace_conf_line *line) {
    const char *text = pace_conf_find(line, "SwitchName");
    text = text ? text : pace_conf_find(line, "BlockName");
    pace_name_set(name, text ? text : "", text ? strlen(text) : 0);
    return *name;
}

static pace_status declare(reader *state, const pace_conf_line *line, pace_error *error) {
    PACE_TRY(check_keys(line, error));
    if (pace_conf_find(line, "AggregatedBlock")) /* it repeats the hosts of several blocks */
        return PACE_OK;
    pace_node node = {PACE_NODE_SWITCH, -1};
    if (!switch_name(node.name, line)) {
        if (pace_conf_find(line, "Nodes") || pace_conf_find(line, "Switches"))
            return PACE_FAIL(error, PACE_ERROR_INPUT, "the line lacks its SwitchName");
        return PACE_OK;
    }
    if (find_switch(state, node.name) >= 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "there are two switches named %s", node.name);
    PACE_TRY(read_quantity(&node.rate, line, "Uplink", PACE_UNIT_BANDWIDTH, error));
    PACE_TRY(read_quantity(&node.latency, line, "Latency", PACE_UNIT_LATENCY, error));
    return pace_tree_add(state->tree, node) < 0 ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

/* `scontrol show topology` repeats all hosts at every level. */
static const char *hosts_of(const pace_conf_line *line, bool is_switch) {
    const char *level = pace_conf_find(line, "Level");
    const char *hosts = pace_conf_find(line, is_switch ? "Nodes" : "NodeName");
    return hosts && (!level || strcmp(level, "0") == 0) ? hosts : "";
}

/* `scontrol show topology` writes (null) for no switches. */
static pace_status connect(reader *state, const pace_conf_line *line, pace_error *error) {
    char name[PACE_NAME_SIZE];
    state->parent = switch_name(name, line) ? find_switch(state, name) : -1;
    const char *switches = pace_conf_find(line, "Switches");
    PACE_TRY(read_quantity(&state->rate, line, "Uplink", PACE_UNIT_BANDWIDTH, error));
    PACE_TRY(read_quantity(&state->latency, line, "Latency", PACE_UNIT_LATENCY, error));
    PACE_TRY(read_quantity(&state->rank_rate, line, "RankLink", PACE_UNIT_BANDWIDTH, error));
    PACE_TRY(pace_hostlist_visit(hosts_of(line, state->parent >= 0), visit_host, state, error));
    if (switches && strcmp(switches, "(null)") != 0)
        PACE_TRY(pace_hostlist_visit(switches, visit_switch, state, error));
    return PACE_OK;
}

static pace_status check_hosts(const reader *state, const char *path, pace_error *error) {
    const pace_node *nodes = state->tree->nodes, *missing = NULL;
    int others = 0;
    for (const pace_node *host = nodes; host < nodes + state->first_switch; host++) {
        int tiers = 0;
        for (int i = host->kind == PACE_NODE_HOST ? host->parent : -1; i >= 0; i = nodes[i].parent)
            tiers++;
        if (tiers > PACE_MAX_TIERS)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has over %d tiers of switches", path,
                             PACE_MAX_TIERS);
        others += host->parent == UNNAMED && missing;
        missing = host->parent == UNNAMED && !missing ? host : missing;
    }
    if (missing && others > 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s lacks host %s (rank %d) and %d more; add them to a switch's Nodes",
                         path, missing->name, missing->rank, others);
    if (missing)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s lacks host %s (rank %d); add it to a switch's Nodes", path,
                         missing->name, missing->rank);
    return PACE_OK;
}

/* Calls `first` on every line, and then `second`. A failure's message gains the line's number. */
typedef pace_status line_reader(reader *state, const pace_conf_line *line, pace_error *error);
static pace_status read_twice(reader *state, const char *path, line_reader *first,
                              line_reader *second, pace_error *error) {
    pace_conf_file file;
    pace_status status = pace_conf_read(&file, path, error);
    for (int64_t i = 0; status == PACE_OK && i < 2 * file.count; i++) {
        const pace_conf_line *line = &file.lines[i % file.count];
        pace_error cause;
        status = (i < file.count ? first : second)(state, line, &cause);
        if (status != PACE_OK)
            pace_error_set(error, "%s:%d: %s", path, line->number, cause.message);
    }
    pace_conf_free(&file);
    return status;
}

pace_status pace_tree_read(pace_tree *tree, const char *path, pace_error *error) {
    reader state = {tree, tree->count};
    for (int i = 0; i < tree->count; i++)
        tree->nodes[i].parent =
            tree->nodes[i].kind == PACE_NODE_HOST ? UNNAMED : tree->nodes[i].parent;
    /* A switch may be used above its own line. */
    PACE_TRY(read_twice(&state, path, declare, connect, error));
    PACE_TRY(check_hosts(&state, path, error));
    return pace_tree_normalise(tree, error);
}

static pace_status add_host(void *context, const char *name, pace_error *error) {
    reader *state = context;
    (void)error;
    for (int i = 1; state->hosts < state->wanted && i < state->tree->count; i++)
        if (is_same_host(state->tree->nodes[i].name, name))
            return PACE_OK;
    if (state->hosts < state->wanted) {
        pace_node host = {PACE_NODE_HOST, 0};
        pace_name_set(host.name, name, strlen(name));
        const int parent = pace_tree_add(state->tree, host);
        pace_tree_add(state->tree, (pace_node){PACE_NODE_RANK, parent, state->hosts++});
    }
    return PACE_OK;
}

static pace_status add_racked(reader *state, const pace_conf_line *line, pace_error *error) {
    return pace_hostlist_visit(hosts_of(line, true), add_host, state, error);
}

static pace_status add_named(reader *state, const pace_conf_line *line, pace_error *error) {
    return pace_hostlist_visit(hosts_of(line, false), add_host, state, error);
}

pace_status pace_tree_read_first(pace_tree *tree, const char *path, int hosts, pace_error *error) {
    *tree = (pace_tree){0};
    pace_tree_add(tree, (pace_node){PACE_NODE_SWITCH, -1});
    reader state = {tree, .wanted = hosts};
    /* Switches come first, so that the hosts fill one rack after another. */
    PACE_TRY(read_twice(&state, path, add_racked, add_named, error));
    if (state.hosts < hosts)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has %d hosts, and %d are needed", path,
                         state.hosts, hosts);
    PACE_TRY(pace_tree_normalise(tree, error));
    return pace_tree_read(tree, path, error);
}

/* The network as a tree: switches above hosts above ranks. */
#ifndef PACE_RING_TOPOLOGY_TREE_H
#define PACE_RING_TOPOLOGY_TREE_H

#include "base/error.h"

#include <stdio.h>

enum {
    PACE_NAME_SIZE = 80,
    PACE_MAX_TIERS = 16, /* of switches */
    PACE_MAX_DEPTH = 48, /* with ranks, hosts and virtual nodes */
};

typedef enum pace_node_kind {
    PACE_NODE_RANK,
    PACE_NODE_HOST,
    PACE_NODE_SWITCH,
    PACE_NODE_VIRTUAL, /* groups some of a switch's children, to shorten its ring */
} pace_node_kind;

typedef struct pace_node {
    pace_node_kind kind;
    int parent;     /* -1 at the top */
    int rank;       /* the lowest below it */
    double rate;    /* bytes a second, each way, of the link to its parent; 0 when unknown */
    double latency; /* seconds for a message between two of its children; 0 when unknown */
    char name[PACE_NAME_SIZE];

    int first, count; /* its children. These fields are filled in by pace_tree_normalise. */
    int ranks, hosts; /* below it */
    int height;       /* 0 for a rank, 1 for a host */
    int64_t period;   /* chunks after which the routes between the hosts below it repeat */
} pace_node;

typedef struct pace_tree {
    pace_node *nodes; /* once normalised, the root is first and parents precede children */
    int count;
    int64_t capacity;
    bool exhausted; /* memory ran out while adding */
    int *leaves;    /* each rank's node */
} pace_tree;

/* Returns the new node's index. Running out of memory is reported by pace_tree_normalise. */
int pace_tree_add(pace_tree *tree, pace_node node);

/* Puts the tree in canonical form: no node without ranks, no switch with one child, one root, and
 * children in the order of their lowest ranks. */
pace_status pace_tree_normalise(pace_tree *tree, pace_error *error);

/* A copy with only the `count` given ranks, numbered in that order; all of them for NULL. */
pace_status pace_tree_subset(pace_tree *out, const pace_tree *tree, const int *ranks, int count,
                             pace_error *error);

/* A copy in which no switch has over `widest` children. With 0, one switch has all the hosts, in
 * the order in which they stood. */
pace_status pace_tree_regroup(pace_tree *out, const pace_tree *tree, int widest, pace_error *error);

/* Writes the nodes of one kind below `node`, left to right, and returns their number. */
int pace_tree_list(const pace_tree *tree, int node, pace_node_kind kind, int *found);

void pace_tree_free(pace_tree *tree);

static inline const pace_node *pace_tree_host(const pace_tree *tree, int rank) {
    return &tree->nodes[tree->nodes[tree->leaves[rank]].parent];
}

/* Copies a name, with '_' for whatever would need quoting in a topology file or in JSON. */
void pace_name_set(char *name, const char *text, size_t length);

/* Writes ascending ranks as "rank 3" or "ranks 0-2, 5". */
void pace_ranks_print(FILE *out, const int *ranks, int count);

#endif

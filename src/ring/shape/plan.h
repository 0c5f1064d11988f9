/* How a call of some size is carried out. The choice decides the order of summing, so it rests on
 * the tree's shape and on reference links, and never on a measured rate. */
#ifndef PACE_RING_SHAPE_PLAN_H
#define PACE_RING_SHAPE_PLAN_H

#include "ring/shape/model.h"

enum {
    PACE_SHORT_BYTES = 32 << 10, /* the most that the short path carries */
    PACE_MOST_WINDOW = 256,
    PACE_LINE = 64,
    PACE_LAYOUTS = 4,
};

typedef struct pace_layout {
    pace_tree tree;
    int balance; /* pieces that load all links alike */
    int widest;
    int window; /* pieces that keep every ring busy */
} pace_layout;

typedef struct pace_choice {
    const pace_layout *layout; /* NULL for the short path */
    int64_t piece_bytes;       /* at most; 0 until chosen */
} pace_choice;

typedef struct pace_planner {
    pace_layout layouts[PACE_LAYOUTS]; /* rings of up to 16, 4 and 2; and one ring of all hosts */
    pace_choice choices[64];           /* for sizes up to each power of two */
    int64_t slot_bytes;                /* the most that any window needs */
} pace_planner;

pace_status pace_planner_make(pace_planner *planner, const pace_tree *tree, pace_error *error);
void pace_planner_free(pace_planner *planner);

pace_choice pace_planner_choose(pace_planner *planner, int64_t bytes);
pace_choice pace_planner_choose_broadcast(pace_planner *planner, int64_t bytes);

/* Cuts `blocks` blocks of `bytes` each. No piece spans two blocks. */
pace_cut pace_planner_cut(const pace_planner *planner, pace_choice choice, int64_t bytes,
                          int blocks);

/* The seconds of an allreduce as planned. `tree` is the planner's, with its rates. */
double pace_planner_predict(const pace_planner *planner, const pace_tree *tree, bool shared,
                            int64_t bytes);

#endif

/* The short path, with which every call begins. Its messages are the same whatever the call, so
 * ranks that disagree still meet and find out. A small call's elements ride along.
 *
 * A host's ranks are summed in order by the first, and hosts by recursive doubling. */
#ifndef PACE_RING_ENGINE_SHORT_H
#define PACE_RING_ENGINE_SHORT_H

#include "ring/engine/island.h"
#include "ring/engine/wire.h"

typedef enum pace_progress_made { PACE_IDLE, PACE_MOVED, PACE_DONE } pace_progress_made;

/* Ranks and mailboxes are -1 where there is none. */
typedef struct pace_short_step {
    int send_to, receive_from, mailbox;
    enum { PACE_KEEP, PACE_ADOPT, PACE_APPEND, PACE_PREPEND, PACE_PUBLISH } action;
    int weight; /* the ranks summed in the letter that comes */
} pace_short_step;

typedef struct pace_short_path {
    pace_island *island;
    pace_wire *wire;
    int rank, ranks;
    pace_short_step *steps;
    int step_count;
    pace_letter *own, *incoming;

    const pace_task *task;
    uint64_t calls;
    size_t count; /* of the elements that ride along */
    const pace_letter *held;
    int weight, step, messages;
    bool posted;
} pace_short_path;

void pace_short_take_memory(pace_short_path *path, pace_arena *arena, const pace_tree *tree);
pace_status pace_short_prepare(pace_short_path *path, const pace_tree *tree, pace_error *error);

void pace_short_begin(pace_short_path *path, const pace_task *task, bool with_elements);
pace_progress_made pace_short_advance(pace_short_path *path);

/* Once done: false if the ranks disagree. Otherwise what rode along is put in the output. */
bool pace_short_end(pace_short_path *path);

#endif

/* The short path, with which every call begins. Its pattern of messages is the same for any call,
 * so ranks that made different calls still communicate, and detect the mismatch. A small call's
 * data travels in the same messages.
 *
 * A host's first rank sums the host's ranks in order, and hosts are summed by recursive
 * doubling. */
#ifndef PACE_RING_ENGINE_SHORT_H
#define PACE_RING_ENGINE_SHORT_H

#include "ring/engine/shm_group.h"
#include "ring/engine/transport.h"

typedef enum pace_progress_made { PACE_IDLE, PACE_MOVED, PACE_DONE } pace_progress_made;

/* Ranks and mailboxes are -1 where there is none. */
typedef struct pace_short_step {
    int send_to, receive_from, mailbox;
    enum { PACE_KEEP, PACE_ADOPT, PACE_APPEND, PACE_PREPEND, PACE_PUBLISH } action;
    int weight; /* how many ranks the incoming message sums */
} pace_short_step;

typedef struct pace_short_path {
    pace_shm_group *shm;
    pace_transport *transport;
    int rank, ranks;
    pace_short_step *steps;
    int step_count;
    pace_message *own, *incoming;

    const pace_task *task;
    uint64_t calls;
    size_t count; /* of the elements in the messages */
    const pace_message *held;
    int weight, step, messages;
    bool posted;
} pace_short_path;

void pace_short_take_memory(pace_short_path *path, pace_arena *arena, const pace_tree *tree);
pace_status pace_short_prepare(pace_short_path *path, const pace_tree *tree, pace_error *error);

void pace_short_begin(pace_short_path *path, const pace_task *task, bool with_elements);
pace_progress_made pace_short_advance(pace_short_path *path);

/* Call once done. Returns false if the ranks disagree, and otherwise writes a small call's
 * output. */
bool pace_short_end(pace_short_path *path);

#endif

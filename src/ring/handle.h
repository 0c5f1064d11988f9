/* What a pace_ring holds, for the files that make up the library. */
#ifndef PACE_RING_HANDLE_H
#define PACE_RING_HANDLE_H

#include "ring/engine/pipeline.h"

#include <pthread.h>

struct pace_ring_request {
    pace_ring *ring;
    pace_ring_request *next;      /* in the queue, or among the spare ones */
    pace_ring_request *next_made; /* among all that the ring allocated */
    pace_task task;
    atomic_bool done;
    pace_status status;
    pace_error error;
};

/* The options that all ranks have settled on. */
typedef struct pace_ring_settings {
    double deadline; /* 0 for none */
    bool shared, spare_cores, thread;
    const pace_ring_kernels *kernels;
} pace_ring_settings;

typedef struct pace_queue {
    pthread_mutex_t lock;    /* guards the fields below */
    pthread_mutex_t driving; /* held by the one thread that advances calls */
    pthread_cond_t changed;
    pace_ring_request *first, *last, *spare, *made;
    atomic_int waiting; /* callers who drive, so that the thread need not */
    bool has_thread, stopping;
    pthread_t thread;
} pace_queue;

/* How long nothing has moved. */
typedef struct pace_lull {
    int polls;
    double seconds;
    double last_poll, last_listen;
} pace_lull;

struct pace_ring {
    MPI_Comm comm;
    pace_task_setting place;
    pace_ring_settings settings;
    pace_tree tree;
    const char *origin; /* of the tree: "probe", "file" or "hosts" */
    int probe_rounds;
    double probe_seconds;
    bool probe_in_doubt;

    pace_planner planner;
    pace_island island;
    pace_arena arena;
    pace_wire wire;
    pace_short_path short_path;
    pace_pipeline pipeline;
    pace_queue queue;

    /* The call at the head of the queue. */
    enum { PACE_CALL_NEW, PACE_CALL_MEETING, PACE_CALL_DISPUTED, PACE_CALL_FLOWING } stage;
    pace_choice choice;
    pace_lull lull;
    int gathering;
    pace_signature *signatures; /* by rank, after a dispute */
    double *answers;            /* by rank, in a roll call */
    int *named;                 /* room for a list of ranks */

    uint64_t serial;
    pace_ring *next_open; /* in this process */
    pace_ring_request farewell;
    int leaving_key;
    bool has_attribute, has_left, dead;
    pace_error epitaph;
};

/* Makes a ring from a communicator and a tree, and takes both, even on failure. Collective. */
pace_status pace_ring_assemble(pace_ring **out, MPI_Comm comm, pace_tree *tree,
                               pace_ring_settings settings, pace_error *error);

/* A ring on `comm`, which it takes, whose ranks are these of `parent`. Collective. */
pace_status pace_ring_open_part(pace_ring **out, const pace_ring *parent, MPI_Comm comm,
                                const int *ranks, pace_error *error);

/* pace_ring_open for a program that started MPI itself and answers for its own launch. */
pace_status pace_ring_open_unchecked(pace_ring **out, const pace_ring_options *options,
                                     pace_error *error);

#endif

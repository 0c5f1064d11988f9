/* The private state of a pace_ring. */
#ifndef PACE_RING_HANDLE_H
#define PACE_RING_HANDLE_H

#include "ring/engine/pipeline.h"

#include <pthread.h>

struct pace_ring_request {
    pace_ring *ring;
    pace_ring_request *next;      /* in the queue, or in the free list */
    pace_ring_request *next_made; /* in the list of all allocated requests */
    pace_task task;
    atomic_bool done;
    pace_status status;
    pace_error error;
};

/* The options that all ranks have agreed on. */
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
    atomic_int waiting; /* callers that advance calls themselves, so the thread can sleep */
    bool has_thread, stopping;
    pthread_t thread;
} pace_queue;

/* How long the current call has made no progress. */
typedef struct pace_idle_time {
    int polls;
    double seconds;
    double last_poll, last_listen;
} pace_idle_time;

/* How the topology was found. */
typedef struct pace_probe {
    const char *origin; /* "probe", "file" or "hosts" */
    int rounds;
    double seconds;
    bool in_doubt;
} pace_probe;

struct pace_ring {
    MPI_Comm comm;
    pace_rank_info place;
    pace_ring_settings settings;
    pace_tree tree;
    pace_probe probe;

    pace_tuner tuner;
    pace_shm_group shm;
    pace_arena arena;
    pace_transport transport;
    pace_short_path short_path;
    pace_pipeline pipeline;
    pace_queue queue;

    /* The call at the head of the queue. */
    enum { PACE_CALL_NEW, PACE_CALL_SHORT_PATH, PACE_CALL_MISMATCH, PACE_CALL_PIPELINE } stage;
    pace_choice choice;
    pace_idle_time idle;
    int gathering;
    pace_signature *signatures; /* by rank, after a mismatch */
    double *answers;            /* by rank: seconds waited, after a stall */
    int *named;                 /* room for a list of ranks */

    uint64_t serial;
    pace_ring *next_open; /* in this process */
    pace_ring_request close_request;
    int finalize_key;
    bool has_attribute, is_shut_down, dead;
    pace_error fatal_error;
};

/* Makes a ring from a communicator and a tree, and takes ownership of both, even on failure.
 * Collective. If any rank passes a failed `status`, all ranks fail with it. */
pace_status pace_ring_assemble(pace_ring **out, MPI_Comm comm, pace_tree *tree,
                               pace_ring_settings settings, pace_status status, pace_error *error);

/* Makes a ring on `comm`, which it takes over, and whose ranks are these of `parent`.
 * Collective. */
pace_status pace_ring_open_part(pace_ring **out, const pace_ring *parent, MPI_Comm comm,
                                const int *ranks, pace_error *error);

/* pace_ring_open without starting MPI or checking the launcher, for the preload library. */
pace_status pace_ring_open_unchecked(pace_ring **out, pace_ring_options options, pace_error *error);

#endif

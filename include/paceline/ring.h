/* libpaceline-ring: collectives on MPI that follow the shape of the network. It needs nothing else
 * of Paceline, and this header does not need mpi.h.
 *
 * All ranks make the same calls in the same order. In every options struct, set `size` to its
 * sizeof and leave zero what should keep its default. */
#ifndef PACELINE_RING_H
#define PACELINE_RING_H

#include <paceline/status.h>

typedef struct pace_ring pace_ring;
typedef struct pace_ring_request pace_ring_request;

typedef enum pace_ring_type {
    PACE_RING_FP32 = 0,
    PACE_RING_FP64 = 1,
    PACE_RING_BF16 = 2,
    PACE_RING_FP16 = 3,
    PACE_RING_INT32 = 4,
    PACE_RING_INT64 = 5,
    PACE_RING_BYTE = 6, /* for broadcast and all-gather only */
} pace_ring_type;

/* Integer sums wrap around; integer means do not, and round toward zero. Min and max keep NaN. */
typedef enum pace_ring_op {
    PACE_RING_SUM = 0,
    PACE_RING_MEAN = 1,
    PACE_RING_MIN = 2,
    PACE_RING_MAX = 3,
} pace_ring_op;

typedef struct pace_ring_options {
    size_t size;
    const void *communicator; /* points to an MPI_Comm; default MPI_COMM_WORLD */
    const char *topology;     /* a file, read by rank 0; default $PACELINE_TOPOLOGY, else a probe */
    const char *host;         /* this rank's host; default $PACELINE_HOST, else MPI's name for it */
    double deadline;          /* seconds without progress; default $PACELINE_DEADLINE, else none */
    int expected_ranks;       /* how many ranks the caller's framework believes in */
    bool measure;             /* time every link, as pace_ring_predict needs */
    bool spare_cores;         /* sleep in long waits instead of spinning */
    bool no_thread;           /* started calls advance only in pace_ring_test and pace_ring_wait */
    bool no_shared_memory;    /* send messages within a host too; the results keep their bits */
    const pace_monitor *monitor; /* gets notes while the ring opens, on rank 0 */
} pace_ring_options;

/* All ranks of the communicator call this together, and all get the same status. If MPI is not
 * running, it is started, and then finalised when the process exits with status 0. */
PACE_API pace_status pace_ring_open(pace_ring **out, const pace_ring_options *options,
                                    pace_error *error);

/* A ring of some of `parent`'s ranks, in the order given, with its options and without another
 * probe. Only those ranks call this. */
PACE_API pace_status pace_ring_open_subset(pace_ring **out, const pace_ring *parent,
                                           const int *ranks, int count, pace_error *error);

/* Finishes started calls, and waits for the other ranks unless the ring is dead. Requests end with
 * their ring. Safe on NULL. */
PACE_API void pace_ring_close(pace_ring *ring);

/* The same for ranks that have agreed to fail. MPI is then finalised whatever the exit status, so
 * that the launcher ends no rank before all have said what they have to say. */
PACE_API void pace_ring_close_after_failure(pace_ring *ring);

PACE_API int pace_ring_rank(const pace_ring *ring);
PACE_API int pace_ring_size(const pace_ring *ring);

/* The same among the ranks of this host, for choosing a device. */
PACE_API int pace_ring_local_rank(const pace_ring *ring);
PACE_API int pace_ring_local_size(const pace_ring *ring);

/* The collectives. To work in place, give one address as both `input` and `output`.
 *
 * With PACE_ERROR_MISMATCH or PACE_ERROR_USAGE nothing was written, and the ring can be used again.
 * With PACE_ERROR_STALLED the output is undefined and the ring is dead: end the job. */

PACE_API pace_status pace_ring_allreduce(pace_ring *ring, const void *input, void *output,
                                         size_t count, pace_ring_type type, pace_ring_op op,
                                         pace_error *error);

/* `input` has `count` elements for each rank, and `output` gets this rank's. `output` may also be
 * this rank's part of `input`. */
PACE_API pace_status pace_ring_reduce_scatter(pace_ring *ring, const void *input, void *output,
                                              size_t count, pace_ring_type type, pace_ring_op op,
                                              pace_error *error);

/* `output` gets `count` elements from each rank. `input` may also be this rank's part of it. */
PACE_API pace_status pace_ring_allgather(pace_ring *ring, const void *input, void *output,
                                         size_t count, pace_ring_type type, pace_error *error);

PACE_API pace_status pace_ring_broadcast(pace_ring *ring, void *buffer, size_t count,
                                         pace_ring_type type, int root, pace_error *error);

PACE_API pace_status pace_ring_barrier(pace_ring *ring, pace_error *error);

typedef enum pace_ring_collective {
    PACE_RING_ALLREDUCE = 0,
    PACE_RING_REDUCE_SCATTER = 1,
    PACE_RING_ALLGATHER = 2,
    PACE_RING_BROADCAST = 3,
    PACE_RING_BARRIER = 4,
} pace_ring_collective;

/* Any of the calls above. */
typedef struct pace_ring_call {
    size_t size;
    pace_ring_collective collective;
    pace_ring_type type;
    pace_ring_op op;
    int root;
    const void *input; /* a broadcast has only `output` */
    void *output;
    size_t count;
    bool bf16_wire; /* an fp32 reduction among several hosts travels, and is rounded, as bf16 */
} pace_ring_call;

PACE_API pace_status pace_ring_run(pace_ring *ring, const pace_ring_call *call, pace_error *error);

/* Queues a call and returns. A thread advances it if MPI allows threads (MPI_THREAD_MULTIPLE).
 * Leave its buffers alone until pace_ring_wait, which every request needs once. */
PACE_API pace_status pace_ring_start(pace_ring_request **out, pace_ring *ring,
                                     const pace_ring_call *call, pace_error *error);

/* Whether pace_ring_wait would return at once. */
PACE_API bool pace_ring_test(pace_ring_request *request);

/* Gives the call's outcome, and frees the request. Any thread may wait, in any order. */
PACE_API pace_status pace_ring_wait(pace_ring_request *request, pace_error *error);

typedef enum pace_ring_view {
    PACE_RING_DRAWING = 0,
    PACE_RING_FILE = 1, /* what `topology` reads */
    PACE_RING_JSON = 2,
} pace_ring_view;

/* The tree of switches, hosts and ranks, with what is known of its links. Free `*text` with
 * pace_text_free. */
PACE_API pace_status pace_ring_describe(char **text, const pace_ring *ring, pace_ring_view view,
                                        pace_error *error);

/* NULL, or a line for the user if the probe's tree is in doubt. The monitor has had it too. */
PACE_API const char *pace_ring_probe_doubt(const pace_ring *ring);

/* Writes the topology file, whole or not at all. One rank calls this. Such files are edited by
 * hand, so one that exists is replaced only by the second call, with `overwrite`. With a NULL
 * `ring`, they only check that the file could be written. */
PACE_API pace_status pace_ring_save(const pace_ring *ring, const char *path, pace_error *error);
PACE_API pace_status pace_ring_export(const pace_ring *ring, const char *path, bool overwrite,
                                      pace_error *error);

/* The time model's seconds for an allreduce of `count` elements; NaN unless every link's rate is
 * known, through `measure` or the file. */
PACE_API double pace_ring_predict(const pace_ring *ring, size_t count, pace_ring_type type);

typedef struct pace_ring_spread {
    double median, least, most;
} pace_ring_spread;

/* One size of `paceline ring bench`. What is not known is NaN. */
typedef struct pace_ring_trial {
    size_t size;
    size_t count;
    pace_ring_type type;
    bool in_place;
    bool bf16_wire;
    bool without_mpi; /* do not time MPI_Allreduce */
    int rounds;       /* default: five, and more while they fit in a third of a second */

    int rounds_made;          /* results from here on */
    pace_ring_spread seconds; /* of a call, on the slowest rank */
    pace_ring_spread mpi_seconds;
    double bound_seconds; /* what the links allow; on one host, a copy of the buffer */
    double model_seconds;
    const char *path; /* "short" or "rings" */
} pace_ring_trial;

/* Times sums by the ring and by MPI_Allreduce in turn, and checks every result: a wrong one gives
 * PACE_ERROR_SYSTEM. All ranks call this together. */
PACE_API pace_status pace_ring_time(pace_ring *ring, pace_ring_trial *trial, pace_error *error);

#endif

/* The probe's traffic: pairs of hosts that stream to each other, all at the same time. */
#ifndef PACE_RING_PROBE_STREAM_H
#define PACE_RING_PROBE_STREAM_H

#include "ring/topology/discover.h"

#include <mpi.h>

typedef struct pace_stream_task {
    int partner;              /* -1 to sit out, -2 when the probe is over */
    int message_bytes, depth; /* of the window: the messages under way */
    double seconds;
} pace_stream_task;

typedef struct pace_streams {
    MPI_Comm comm; /* one rank a host; MPI_COMM_NULL after a failure to open */
    int host, hosts, rounds;
    int stretch; /* multiplies a round's length and window; doubles after a noisy round */
    double best_rate;
    char *buffers;
    pace_stream_task *orders;
} pace_streams;

/* Collective. Whatever it returns, all ranks must then call pace_streams_serve. */
pace_status pace_streams_open(pace_streams *streams, MPI_Comm comm, pace_error *error);

/* The `round` of a pace_prober, for rank 0, with the streams as its context. */
bool pace_streams_round(void *context, const int *partners, bool precise, pace_flow *flows);

/* The other ranks take part in rounds until rank 0 calls this too. It frees the streams. */
void pace_streams_serve(pace_streams *streams);

#endif

#include "ring/engine/transport.h"

void pace_transport_take_memory(pace_transport *transport, pace_arena *arena, int most_messages) {
    transport->requests = pace_arena_take(arena, most_messages, sizeof(MPI_Request));
    transport->counters = pace_arena_take(arena, most_messages, sizeof *transport->counters);
    transport->finished = pace_arena_take(arena, most_messages, sizeof *transport->finished);
}

MPI_Request *pace_transport_add(pace_transport *transport, int *counter) {
    ++*counter;
    transport->counters[transport->count] = counter;
    return &transport->requests[transport->count++];
}

void pace_isend(pace_transport *transport, const void *bytes, size_t size, int rank, int tag,
                int *counter) {
    MPI_Isend(bytes, (int)size, MPI_BYTE, rank, tag, transport->comm,
              pace_transport_add(transport, counter));
}

void pace_irecv(pace_transport *transport, void *bytes, size_t size, int rank, int tag,
                int *counter) {
    MPI_Irecv(bytes, (int)size, MPI_BYTE, rank, tag, transport->comm,
              pace_transport_add(transport, counter));
}

bool pace_transport_poll(pace_transport *transport, bool block) {
    if (transport->count == 0)
        return false;
    int finished = 0;
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; /* GCC takes MPICH's for an empty array */
    (block ? MPI_Waitsome : MPI_Testsome)(transport->count, transport->requests, &finished,
                                          transport->finished, ignored);
    if (finished <= 0)
        return false;
    for (int i = 0; i < finished; i++) {
        --*transport->counters[transport->finished[i]];
        transport->counters[transport->finished[i]] = NULL;
    }
    int kept = 0;
    for (int i = 0; i < transport->count; i++) {
        transport->requests[kept] = transport->requests[i];
        transport->counters[kept] = transport->counters[i];
        kept += transport->counters[i] != NULL;
    }
    transport->count = kept;
    return true;
}

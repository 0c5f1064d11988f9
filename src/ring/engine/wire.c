#include "ring/engine/wire.h"

void pace_wire_take_memory(pace_wire *wire, pace_arena *arena, int most_messages) {
    wire->requests = pace_arena_take(arena, most_messages, sizeof(MPI_Request));
    wire->counters = pace_arena_take(arena, most_messages, sizeof *wire->counters);
    wire->finished = pace_arena_take(arena, most_messages, sizeof *wire->finished);
}

MPI_Request *pace_wire_expect(pace_wire *wire, int *counter) {
    ++*counter;
    wire->counters[wire->count] = counter;
    return &wire->requests[wire->count++];
}

void pace_wire_send(pace_wire *wire, const void *bytes, size_t size, int rank, int tag,
                    int *counter) {
    MPI_Isend(bytes, (int)size, MPI_BYTE, rank, tag, wire->comm, pace_wire_expect(wire, counter));
}

void pace_wire_receive(pace_wire *wire, void *bytes, size_t size, int rank, int tag, int *counter) {
    MPI_Irecv(bytes, (int)size, MPI_BYTE, rank, tag, wire->comm, pace_wire_expect(wire, counter));
}

bool pace_wire_poll(pace_wire *wire, bool block) {
    if (wire->count == 0)
        return false;
    int finished = 0;
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; /* GCC takes MPICH's for an empty array */
    (block ? MPI_Waitsome : MPI_Testsome)(wire->count, wire->requests, &finished, wire->finished,
                                          ignored);
    if (finished <= 0)
        return false;
    for (int i = 0; i < finished; i++) {
        --*wire->counters[wire->finished[i]];
        wire->counters[wire->finished[i]] = NULL;
    }
    int kept = 0;
    for (int i = 0; i < wire->count; i++) {
        wire->requests[kept] = wire->requests[i];
        wire->counters[kept] = wire->counters[i];
        kept += wire->counters[i] != NULL;
    }
    wire->count = kept;
    return true;
}

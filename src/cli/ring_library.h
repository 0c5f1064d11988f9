/* libpaceline-ring, loaded when a command needs it, so that the rest runs where MPI is absent. */
#ifndef PACE_CLI_RING_LIBRARY_H
#define PACE_CLI_RING_LIBRARY_H

#include <paceline/ring.h>

typedef struct ring_library {
    __typeof__(pace_ring_open) *open;
    __typeof__(pace_ring_close) *close;
    __typeof__(pace_ring_rank) *rank;
    __typeof__(pace_ring_size) *size;
    __typeof__(pace_ring_describe) *describe;
    __typeof__(pace_ring_save) *save;
    __typeof__(pace_ring_time) *time;
} ring_library;

/* False after a complaint. */
bool ring_library_load(ring_library *library);

#endif

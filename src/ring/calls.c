/* The collectives by name, each one pace_ring_call. */
#include <paceline/ring.h>

pace_status pace_ring_allreduce(pace_ring *ring, const void *input, void *output, size_t count,
                                pace_ring_type type, pace_ring_op op, pace_error *error) {
    const pace_ring_call call = {sizeof call, PACE_RING_ALLREDUCE, type, op, 0, input, output,
                                 count};
    return pace_ring_run(ring, &call, error);
}

pace_status pace_ring_reduce_scatter(pace_ring *ring, const void *input, void *output, size_t count,
                                     pace_ring_type type, pace_ring_op op, pace_error *error) {
    const pace_ring_call call = {sizeof call, PACE_RING_REDUCE_SCATTER, type, op, 0, input, output,
                                 count};
    return pace_ring_run(ring, &call, error);
}

pace_status pace_ring_allgather(pace_ring *ring, const void *input, void *output, size_t count,
                                pace_ring_type type, pace_error *error) {
    const pace_ring_call call = {sizeof call,    PACE_RING_ALLGATHER, type,
                                 .input = input, .output = output,    .count = count};
    return pace_ring_run(ring, &call, error);
}

pace_status pace_ring_broadcast(pace_ring *ring, void *buffer, size_t count, pace_ring_type type,
                                int root, pace_error *error) {
    const pace_ring_call call = {sizeof call,  PACE_RING_BROADCAST, type,
                                 .root = root, .output = buffer,    .count = count};
    return pace_ring_run(ring, &call, error);
}

pace_status pace_ring_barrier(pace_ring *ring, pace_error *error) {
    const pace_ring_call call = {sizeof call, PACE_RING_BARRIER};
    return pace_ring_run(ring, &call, error);
}

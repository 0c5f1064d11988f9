/* The queue of calls. A caller that waits advances them; otherwise a background thread does. */
#ifndef PACE_RING_ENGINE_QUEUE_H
#define PACE_RING_ENGINE_QUEUE_H

#include "ring/handle.h"

void pace_queue_init(pace_queue *queue);

/* Queues `ring->close_request`, which tells the other ranks that there are no more calls. `reason`
 * is PACE_RING_CLOSING or PACE_RING_ENDING. */
void pace_queue_begin_closing(pace_ring *ring, uint8_t reason);

/* Finishes all calls and the close request, and stops the thread. */
void pace_queue_close(pace_ring *ring);

void pace_queue_free(pace_queue *queue);

#endif

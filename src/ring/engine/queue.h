/* Calls wait their turn here. A caller who waits drives them; otherwise a thread does. */
#ifndef PACE_RING_ENGINE_QUEUE_H
#define PACE_RING_ENGINE_QUEUE_H

#include "ring/handle.h"

void pace_queue_init(pace_queue *queue);

/* Finishes all calls, tells the other ranks that there are no more, and ends the thread. */
void pace_queue_close(pace_ring *ring);

void pace_queue_free(pace_queue *queue);

#endif

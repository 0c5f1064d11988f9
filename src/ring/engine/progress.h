/* The progress engine: advances one call through its stages, and decides how to wait. */
#ifndef PACE_RING_ENGINE_PROGRESS_H
#define PACE_RING_ENGINE_PROGRESS_H

#include "ring/handle.h"

typedef enum pace_wait_mode { PACE_UNTIL_IDLE, PACE_UNTIL_DONE } pace_wait_mode;

/* Returns whether the call is complete. Its status is then in the request. */
bool pace_call_progress(pace_ring *ring, pace_ring_request *request, pace_wait_mode wait_mode);

/* How long to sleep without progress, when the core has other work; 0 means yield and retry. */
double pace_back_off_seconds(const pace_ring *ring, pace_wait_mode wait_mode);
void pace_back_off(double seconds);

#endif

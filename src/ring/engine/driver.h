/* Takes one call through its stages, and decides how to wait. */
#ifndef PACE_RING_ENGINE_DRIVER_H
#define PACE_RING_ENGINE_DRIVER_H

#include "ring/handle.h"

typedef enum pace_manner { PACE_UNTIL_IDLE, PACE_UNTIL_DONE } pace_manner;

/* Gives whether the call is over, with its status in the request. */
bool pace_drive(pace_ring *ring, pace_ring_request *request, pace_manner manner);

/* How long to sleep when nothing moves and the core has other work; 0 to try again at once. */
double pace_rest_seconds(const pace_ring *ring, pace_manner manner);
void pace_rest(double seconds);

#endif

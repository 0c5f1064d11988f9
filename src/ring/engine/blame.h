/* Naming the ranks that disagree or have stalled. */
#ifndef PACE_RING_ENGINE_BLAME_H
#define PACE_RING_ENGINE_BLAME_H

#include "ring/handle.h"

/* Gathers what every rank called; that is done when `ring->gathering` is 0. */
void pace_dispute_begin(pace_ring *ring, const pace_signature *own);

/* The ring is dead if some rank has closed it. */
pace_status pace_dispute_end(pace_ring *ring, pace_error *error);

/* A rank whose deadline has passed tells all others how long it has waited, and each that hears
 * this does the same. Those who stay silent have stalled. The ring is dead afterwards. */
bool pace_roll_call_is_heard(const pace_ring *ring);
void pace_roll_call(pace_ring *ring);

#endif

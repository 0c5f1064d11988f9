/* Diagnostics that name the ranks which made a different call, or have stalled. */
#ifndef PACE_RING_ENGINE_DIAGNOSTICS_H
#define PACE_RING_ENGINE_DIAGNOSTICS_H

#include "ring/handle.h"

/* Starts gathering every rank's signature. That is complete when `ring->gathering` is 0. */
void pace_mismatch_begin(pace_ring *ring, const pace_signature *own);

/* Writes the message that lists who called what. The ring is dead if some rank has closed it. */
pace_status pace_mismatch_end(pace_ring *ring, pace_error *error);

/* A rank whose deadline has passed reports to all others how long it has waited, and each rank that
 * receives a report does the same. Those that stay silent have stalled. The ring is dead
 * afterwards. */
bool pace_stall_is_reported(const pace_ring *ring);
void pace_stall_diagnose(pace_ring *ring);

#endif

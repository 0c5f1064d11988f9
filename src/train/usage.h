/* What the ranks together have used: time, memory and energy. */
#ifndef PACE_TRAIN_USAGE_H
#define PACE_TRAIN_USAGE_H

#include "train/training.h"

/* All ranks call this. The calls below give what it found, which is nothing once a rank is lost. */
void pace_usage_gather(pace_training *training);

/* Over all ranks; 0 when unknown. */
int64_t pace_usage_threads(const pace_training *training);

/* The sum of the ranks' peaks, in the part of the run where it was highest; 0 when unknown. */
int64_t pace_usage_peak_bytes(const pace_training *training);

/* Unknown unless the same counters covered every machine, in every part of the run. */
void pace_usage_energy(const pace_training *training, pace_energy *energy);

/* The record's "step_seconds" and "slowest_rank". */
json_t *pace_usage_step_json(const pace_training *training);
json_t *pace_usage_slowest_json(const pace_training *training);

#endif

/* What a run used in time, memory and energy, and the one place where that is merged: over the
 * ranks of a run, and over the concurrent jobs of --jobs. */
#ifndef PACE_RUNS_USAGE_H
#define PACE_RUNS_USAGE_H

#include "runs/record.h"

enum { PACE_MAX_JOBS = 256 }; /* for --jobs */

/* Checks the value of --jobs, which is 0 if it was not given. */
pace_status pace_check_jobs(int64_t jobs, pace_error *error);

/* Sets `joules` and `energy` from a meter's reading. The record borrows from both. */
void pace_usage_set_energy(pace_record *record, const pace_energy *energy);

/* Ranks divide one run, so their threads, processor time and peak memory add up; a sum is unknown
 * if any rank's part is. `step_seconds` is their mean, and `slowest_rank` the one that the others
 * waited for. `ranks` needs only those fields, and machine.host. */
void pace_usage_merge_ranks(pace_record *record, const pace_record *ranks, int64_t count);

/* Jobs repeat one run side by side, so the record gets the worst status, the largest peak memory,
 * and the mean of their steps, samples, seconds, speeds and projection.measured_*. Several jobs
 * also fill in `jobs`, for which `solo_seconds` is the time of a run alone, or NaN. */
void pace_usage_merge_jobs(pace_record *record, const pace_record *jobs, int64_t count,
                           double solo_seconds);

#endif

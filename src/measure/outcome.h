/* The outcome of one job of a command: its status, its figures, and the reasons to doubt them. */
#ifndef PACE_MEASURE_OUTCOME_H
#define PACE_MEASURE_OUTCOME_H

#include "measure/execution.h"

/* A record with the job's status, reason, seconds, samples, throughput, peak memory, projection and
 * warnings. projection.measured_seconds is set even without a projection. The caller frees it. */
pace_record pace_job_outcome(const pace_session *session, const pace_command_job *job);

#endif

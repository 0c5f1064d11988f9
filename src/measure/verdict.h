/* What became of one copy of a command, and what there is to doubt about its figures. */
#ifndef PACE_MEASURE_VERDICT_H
#define PACE_MEASURE_VERDICT_H

#include "measure/trial.h"

/* From the best to the worst. */
typedef enum pace_outcome {
    PACE_OUTCOME_FINISHED,
    PACE_OUTCOME_REACHED,
    PACE_OUTCOME_PROJECTED,
    PACE_OUTCOME_MISSED,
    PACE_OUTCOME_INTERRUPTED,
    PACE_OUTCOME_FAILED,
} pace_outcome;

/* What is unknown is NaN. */
typedef struct pace_verdict {
    pace_outcome outcome;
    pace_error reason; /* for the last three outcomes */
    double measured_seconds;
    double seconds; /* the same, or the projection */
    double to_target;
    double samples, rate;
    double done_before; /* by the run that this one resumes */
    pace_steady steady;
} pace_verdict;

const char *pace_outcome_name(pace_outcome outcome);

pace_verdict pace_judge(const pace_session *session, const pace_copy *copy);

/* Whether an MLPerf log, and no flag, says when the run has reached its target. */
bool pace_log_decides(const pace_watch *watch);

/* Adds a line to the record's "warnings", unless it is there. */
void pace_warn(json_t *warnings, const char *format, ...) PACE_PRINTF(2);

/* Whether memory ran out while one was added. */
bool pace_warnings_are_lost(const json_t *warnings);

void pace_warn_of_copy(json_t *warnings, const pace_request *request, const pace_copy *copy,
                       const pace_verdict *verdict);

#endif

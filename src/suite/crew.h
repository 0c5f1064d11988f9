/* The copies of one workload that run at once, each in a lane: one, unless --jobs asks for more. */
#ifndef PACE_SUITE_CREW_H
#define PACE_SUITE_CREW_H

#include "suite/course.h"

#include <pthread.h>
#include <stdatomic.h>

/* What a lane has measured in the run at hand. What it has not is NaN. */
typedef struct pace_timing {
    int64_t steps;
    double samples;
    double train, total, to_target; /* seconds */
    double score;                   /* the best of its validations */
    json_t *history;
} pace_timing;

typedef struct pace_lane {
    struct pace_crew *crew;
    pace_monitor monitor;
    pthread_t thread;
    pace_status status; /* of the last phase */
    pace_error error;

    pace_runner *runner;
    pace_runner facts; /* a copy that outlives it */
    int64_t step;
    double step_seconds; /* in the last turn */
    pace_work stretches[PACE_STRETCHES];
    pace_timing timing;
} pace_lane;

typedef struct pace_crew {
    pace_course *course;
    const pace_benchmark *benchmark;
    pace_inputs inputs;
    pace_lane *lanes;
    int count;
    double solo_seconds; /* of the same workload alone; NaN unless there are several lanes */

    int64_t run; /* from 1 */
    char stage[32];
    pace_progress shown; /* the first lane's last */
    pace_status (*phase)(pace_lane *lane, pace_error *error);
    atomic_bool stopping;
    atomic_int busy; /* lanes that are still being timed */

    bool peak_is_ours;
    pace_energy energy; /* of the last metered phase */
    double stolen;      /* the share of it that a hypervisor took; NaN when unknown */
} pace_crew;

/* Free the crew also after a failure. It must not move. */
pace_status pace_crew_open(pace_crew *crew, pace_course *course, const pace_benchmark *benchmark,
                           int count, pace_error *error);
void pace_crew_free(pace_crew *crew);

/* Runs a phase in all lanes at once, the first on the calling thread. A lane that fails stops the
 * others, and gives the outcome. `stage` names the phase in reports of progress. */
pace_status pace_crew_each(pace_crew *crew, const char *stage,
                           pace_status (*phase)(pace_lane *lane, pace_error *error),
                           pace_error *error);

/* The same for one run, under the energy meter. */
pace_status pace_crew_time(pace_crew *crew,
                           pace_status (*phase)(pace_lane *lane, pace_error *error),
                           pace_error *error);

/* Both start the lane afresh. A workload to a target takes the run's number as its seed. */
pace_status pace_lane_open(pace_lane *lane, pace_error *error);
void pace_lane_close(pace_lane *lane);

/* A fraction of a second's steps, or one step, that end at `end` or before. `timing`, unless it is
 * NULL, gets them added. */
pace_status pace_lane_turn(pace_lane *lane, int64_t end, pace_timing *timing, pace_error *error);

pace_status pace_lane_validate(pace_lane *lane, pace_error *error);

/* Holds the lane's result against what is known to be right, and gives PACE_ERROR_SYSTEM if that
 * differs. It first takes any steps that the check still needs. */
pace_status pace_lane_check(pace_lane *lane, pace_error *error);

/* The record's "bench.check". */
json_t *pace_lane_check_json(const pace_lane *lane);

/* Each makes a workload's runs, and has the course keep their records. */
pace_status pace_time_rate(pace_crew *crew, pace_error *error);
pace_status pace_time_quality(pace_crew *crew, pace_error *error);
pace_status pace_time_allreduce(pace_crew *crew, pace_error *error);

/* The record of the run at hand, which has no times after a `failure`. NULL when memory runs out.
 */
json_t *pace_crew_record(const pace_crew *crew, const char *failure);

/* Has the course keep `records` if `status` is good, or else only a record of the failure: no time
 * is written before every check has passed. Takes over the list, which is NULL if memory ran out.
 */
pace_status pace_crew_conclude(pace_crew *crew, json_t *records, pace_status status,
                               pace_error *error);

/* The records' "system", for `copies` at once on so many threads in all. */
json_t *pace_system_json(const pace_course *course, int copies, int64_t threads);

#endif

/* The record of a run: what was trained, on which machine, how well and how fast. */
#ifndef PACELINE_RUN_H
#define PACELINE_RUN_H

#include <paceline/status.h>

typedef struct pace_run pace_run;

/* The record as JSON, as in the run's run.json. Borrowed from `run`. */
PACE_API const char *pace_run_json(const pace_run *run);

/* The folder that holds the run. Borrowed from `run`. */
PACE_API const char *pace_run_folder(const pace_run *run);

/* A few lines for a person to read. Free `*summary` with pace_text_free. */
PACE_API pace_status pace_run_summary(char **summary, const pace_run *run, pace_error *error);

/* Safe on NULL. */
PACE_API void pace_run_free(pace_run *run);

#endif

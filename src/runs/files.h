/* The files of a run's folder, and how each is told from a user's file of the same name. */
#ifndef PACE_RUNS_FILES_H
#define PACE_RUNS_FILES_H

#include "base/output.h"
#include "runs/folder.h"

/* For a name that runs give to one of their own files; all zero for any other. */
pace_file_kind pace_run_file_kind(const char *name);

/* What a state says of itself, in any format; NULL if there is none at `path` that can be read. */
pace_status pace_state_description(json_t **description, const char *path, pace_error *error);

#endif

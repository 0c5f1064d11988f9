/* Where a handle saves its state, and what it knows of the files there. */
#ifndef PACE_INFERENCE_TGN_SAVE_H
#define PACE_INFERENCE_TGN_SAVE_H

#include "base/file.h"

#include <paceline/live.h>

#include <sys/stat.h>

typedef struct pace_known_file {
    pace_path path;
    struct stat version; /* when the handle was opened, or last saved there; zero if absent */
} pace_known_file;

typedef struct pace_saver {
    pace_known_file from, to, model;
    bool is_named; /* whether `to` was given, rather than being `from` */
    bool overwrite;
    bool may_lose_events; /* of the state that is replaced */
    bool has_lock;        /* on the run whose state `to` is, so that no training starts there */
    int lock;
} pace_saver;

/* Call it before the state is read. Free the saver also after a failure. */
pace_status pace_saver_open(pace_saver *saver, const char *run, const pace_live_options *options,
                            pace_error *error);

/* Whether `path` is the run's weights or configuration. */
bool pace_saver_is_model(const pace_saver *saver, const char *path);

/* Refuses if the run's weights are no longer those that the handle read. */
pace_status pace_saver_check_model(const pace_saver *saver, pace_error *error);
void pace_saver_free(pace_saver *saver);

#endif

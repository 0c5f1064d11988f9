/* A TGN's run, opened to be used. */
#ifndef PACE_INFERENCE_TGN_TRAINED_H
#define PACE_INFERENCE_TGN_TRAINED_H

#include "models/tgn/settings.h"
#include "runs/run.h"

typedef struct pace_trained {
    pace_path folder;
    json_t *config;
    pace_run *record; /* NULL if the folder has none */
    pace_tgn_settings settings;
} pace_trained;

/* Of `setup` it heeds the batch and the precision. Free `trained` also after a
 * failure. */
pace_status pace_trained_open(pace_trained *trained, const char *folder, int64_t threads,
                              pace_model_setup setup, pace_error *error);
void pace_trained_free(pace_trained *trained);

/* A whole number in the record; 0 if it has none. */
int64_t pace_trained_number(const pace_trained *trained, const char *path);

#endif

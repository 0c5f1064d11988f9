/* The files of a run's folder: how each is told from a user's file of the same name, and replacing
 * them together. */
#ifndef PACE_RUNS_FILES_H
#define PACE_RUNS_FILES_H

#include "base/output.h"
#include "runs/run.h"

#define PACE_MODEL_FILE "model.safetensors"
#define PACE_CONFIG_FILE "config.json"
#define PACE_CHECKPOINT_PREFIX "checkpoint-"

/* A TGN's, as models/tgn/ names them. The compiler objects if the two ever differ. */
#define PACE_STATE_FILE "state.safetensors"
#define PACE_TRAINED_STATE_FILE "trained-state.safetensors"
#define PACE_SCORES_FILE "scores.csv"

/* Where a finished run's checkpoints wait while a new run replaces it. */
#define PACE_REPLACED_FOLDER ".replaced"

/* Sidecar files, such as a tokenizer's, have no mark of ours. So the model's metadata lists them
 * under this key, as {"format": 1, "crc32": {NAME: CHECKSUM}}. */
#define PACE_SIDECARS_KEY "paceline_files"
json_t *pace_sidecar_checksum(const char *bytes, size_t size);

/* The kind of a run's file called `name`. Any name that runs do not use themselves is a sidecar's.
 */
pace_file_kind pace_run_file_kind(const char *name);

/* Refuses to overwrite a file that no run wrote, unless it holds exactly `bytes` (which may be
 * empty). */
pace_status pace_run_file_check(const char *folder, const char *name, pace_cell bytes,
                                pace_error *error);

/* Checks, opens, and writes `bytes`. */
pace_status pace_run_file_open(pace_writer *file, const char *folder, const char *name,
                               pace_cell bytes, pace_error *error);

/* Stages run.json in the run's folder; or writes a record's at once. */
pace_status pace_run_stage(pace_writer *file, const pace_run *run, pace_error *error);
pace_status pace_record_save(const pace_record *record, const char *folder, pace_error *error);

typedef struct pace_run_files {
    const char *folder;
    pace_writer *writers; /* those without a stream are passed over */
    size_t count;
    const char *const *sidecars; /* names that an older run's may have; ends with NULL */
} pace_run_files;

/* If `status` is PACE_OK, commits the writers and removes the rest of the folder's earlier run, all
 * or nothing. Checkpoints stay, but for those set aside. All writers end. */
pace_status pace_run_files_end(pace_run_files files, pace_status status, pace_error *error);

/* The metadata of a TGN's state, in any format; NULL if no readable state is at `path`. */
pace_status pace_state_description(json_t **description, const char *path, pace_error *error);

#endif

/* A run's folder: choosing it, keeping other processes out, and the checkpoints in it. */
#ifndef PACE_RUNS_FOLDER_H
#define PACE_RUNS_FOLDER_H

#include "runs/files.h"

/* Marks a folder whose results are also among the records beside it, and so are read only when it
 * is named. */
#define PACE_RETOLD_FILE ".retold"

typedef struct pace_folder_request {
    const char *path; /* NULL for runs/NAME, runs/NAME-2 and so on: a new one, or the latest */
    const char *name;
    bool resume;
    bool overwrite;
    /* Whether a folder under runs/ is one that may be resumed or replaced; NULL for any. */
    bool (*is_ours)(const char *path, const void *context);
    const void *context;
    pace_run_kind use; /* a folder serves one command, and only that one replaces its runs */
} pace_folder_request;

typedef struct pace_folder {
    pace_path path;
    int lock;           /* a file descriptor, or -1 */
    bool holds_results; /* of a finished run, which only a finished run may replace */
} pace_folder;

/* Refuses a folder that pace_folder_claim would refuse for its content. */
pace_status pace_folder_check(const pace_folder_request *request, pace_error *error);

/* The last of runs/NAME, runs/NAME-2 and so on; the first if there is none. */
pace_status pace_folder_latest(pace_path *path, const char *name, pace_error *error);

/* Makes and locks the folder. Release it also after a failure. */
pace_status pace_folder_claim(pace_folder *folder, const pace_folder_request *request,
                              pace_error *error);
void pace_folder_release(pace_folder *folder);

/* Keeps pace_folder_claim out of the folder at `path` until `*lock` is closed, or refuses if it is
 * claimed. `*lock` is -1 if there is no such folder. */
pace_status pace_folder_share(int *lock, const char *path, pace_error *error);

/* Several runs of one call lie in subfolders that start with their place, as in "003-NAME". */
pace_status pace_folder_member(pace_path *path, const pace_folder *folder, int64_t place,
                               const char *name, pace_error *error);

/* Writes a record to `path`, which is the folder or a member. If it `replaces` the folder's other
 * records, they go once it is in place, with the members that this leaves empty. */
pace_status pace_folder_save_record(const pace_folder *folder, const char *path,
                                    const pace_record *record, bool replaces, pace_error *error);

/* The step in a checkpoint's file name; -1 for any other name. */
int64_t pace_checkpoint_step(const char *name);

pace_status pace_checkpoint_path(pace_path *path, const char *folder, int64_t step,
                                 pace_error *error);

/* The step of the latest checkpoint in the folder at `path`, before `end`; -1 when there is none.
 */
int64_t pace_checkpoint_before(const char *path, int64_t end);
static inline int64_t pace_checkpoint_latest(const char *path) {
    return pace_checkpoint_before(path, INT64_MAX);
}

/* Opens the checkpoint of `step`. It is no more open to others than the run's weights have been. */
pace_status pace_checkpoint_open(pace_writer *file, const char *folder, int64_t step,
                                 pace_error *error);

/* Removes all checkpoints but those of two steps, and half-written ones. */
pace_status pace_checkpoint_prune(const pace_folder *folder, int64_t keep, int64_t keep_too,
                                  pace_error *error);

/* Clears the way for a new run. If it replaces a finished one, the old checkpoints wait in a hidden
 * folder, and the record and model are still the old run's, until pace_run_files_end. Undoing that
 * brings the old checkpoints back in place of the new. */
pace_status pace_folder_start_afresh(const pace_folder *folder, pace_error *error);
bool pace_replacement_is_under_way(const char *path);
void pace_replacement_undo(const pace_folder *folder);

/* What scandir gives: `count` is negative after a failure. */
typedef struct pace_listing {
    struct dirent **entries;
    int count;
} pace_listing;

void pace_listing_free(pace_listing *listing);

#endif

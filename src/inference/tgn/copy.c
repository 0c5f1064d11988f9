/* Saving a whole run elsewhere, with the state as it is now. */
#include "inference/tgn/live.h"
#include "models/tgn/scores.h"
#include "runs/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

/* A run keeps two checkpoints, and a third if it was killed before it could prune. */
enum { MAX_FILES = 8 };

typedef struct run_copy {
    const char *from, *to;
    pace_writer *writers; /* [MOST_FILES] */
    size_t count;
} run_copy;

/* What is not the run's own stays behind. */
static pace_status stage_copy(run_copy *copy, const char *name, pace_error *error) {
    pace_path path;
    bool is_ours = false;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", copy->from, name));
    PACE_TRY(pace_file_is(&is_ours, path.text, pace_run_file_kind(name), error));
    if (!is_ours || copy->count == MAX_FILES)
        return PACE_OK;
    pace_writer *file = &copy->writers[copy->count++];
    PACE_TRY(pace_run_file_open(file, copy->to, name, (pace_cell){0}, error));
    char block[1 << 16];
    FILE *in = fopen(path.text, "rbe");
    for (size_t size = 0; in && (size = fread(block, 1, sizeof block, in)) > 0;)
        pace_writer_write(file, block, size);
    const int failure = !in || ferror(in) ? errno : 0;
    if (in)
        fclose(in);
    if (failure)
        return PACE_FAIL(error, failure == ENOMEM ? PACE_ERROR_MEMORY : PACE_ERROR_SYSTEM,
                         "cannot read %s: %s", path.text, strerror(failure));
    return pace_writer_flush(file, error);
}

static pace_status stage_checkpoints(run_copy *copy, pace_error *error) {
    DIR *listing = pace_replacement_is_under_way(copy->from) ? NULL : opendir(copy->from);
    pace_status status = !listing && errno == ENOMEM ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
    for (const struct dirent *entry; !status && listing && (entry = readdir(listing));)
        if (pace_checkpoint_step(entry->d_name) >= 0)
            status = stage_copy(copy, entry->d_name, error);
    if (listing)
        closedir(listing);
    return status;
}

static pace_status stage_run(run_copy *copy, pace_live *live, pace_error *error) {
    static const char *const names[] = {PACE_MODEL_FILE, PACE_CONFIG_FILE, PACE_SCORES_FILE,
                                        PACE_RECORD_FILE};
    pace_writer *state = &copy->writers[copy->count++];
    PACE_TRY(pace_run_file_open(state, copy->to, PACE_STATE_FILE, (pace_cell){0}, error));
    PACE_TRY(pace_live_write_state(live, state, error));
    for (size_t i = 0; i < PACE_COUNT(names); i++)
        PACE_TRY(stage_copy(copy, names[i], error));
    PACE_TRY(stage_checkpoints(copy, error));
    return pace_saver_check_model(&live->saver, error);
}

static pace_status replace_run(pace_live *live, const pace_folder *folder, pace_error *error) {
    run_copy copy = {live->run.folder.text, folder->path.text};
    copy.writers = pace_allocate(MAX_FILES, sizeof *copy.writers, "the run's files", error);
    pace_status status = copy.writers ? stage_run(&copy, live, error) : PACE_ERROR_MEMORY;
    const bool is_staged = status == PACE_OK;
    status = status ? status : pace_folder_start_afresh(folder, error);
    status = pace_run_files_end((pace_run_files){copy.to, copy.writers, copy.count}, status, error);
    if (is_staged && status != PACE_OK)
        pace_replacement_undo(folder);
    free(copy.writers);
    return status;
}

pace_status pace_live_save_run(pace_live *live, const char *folder, bool overwrite,
                               pace_error *error) {
    if (!live || !folder)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`live` and `folder` must not be NULL");
    if (pace_path_is_same(folder, live->run.folder.text)) {
        pace_path state;
        PACE_TRY(pace_path_format(&state, error, "%s/" PACE_STATE_FILE, folder));
        live->saver.may_lose_events |= overwrite;
        const pace_status status = pace_live_save(live, state.text, error);
        live->saver.may_lose_events = live->saver.overwrite;
        return status;
    }
    const pace_folder_request request = {folder, .overwrite = overwrite};
    pace_folder claimed;
    PACE_TRY(pace_folder_check(&request, error));
    pace_status status = pace_folder_claim(&claimed, &request, error);
    status = status ? status : replace_run(live, &claimed, error);
    pace_folder_release(&claimed);
    return status;
}

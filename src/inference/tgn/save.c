/* Saving a state or a whole run, so that neither a crash nor a second process loses one. */
#include "base/monitor.h"
#include "base/partial.h"
#include "inference/tgn/ingest.h"
#include "io/json.h"
#include "runs/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static struct stat version_of(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 ? found : (struct stat){0};
}

static bool is_same_version(struct stat one, struct stat other) {
    return one.st_ino == other.st_ino && one.st_size == other.st_size &&
           one.st_mtim.tv_sec == other.st_mtim.tv_sec &&
           one.st_mtim.tv_nsec == other.st_mtim.tv_nsec;
}

/* Training replaces its folder's state when it ends. `*lock` stays -1 for any other file. */
static pace_status lock_run_of(int *lock, const char *path, pace_error *error) {
    pace_path target;
    *lock = -1;
    PACE_TRY(pace_path_follow(&target, path, error));
    const char *state = strcmp(pace_path_name(path), PACE_STATE_FILE) == 0 ? path : target.text;
    if (strcmp(pace_path_name(state), PACE_STATE_FILE) != 0)
        return PACE_OK;
    return pace_folder_share(lock, pace_path_folder(state).text, error);
}

pace_status pace_saver_check_input(const pace_saver *saver, const char *input, pace_error *error) {
    const pace_output_file output = {saver->to.path.text, pace_run_file_kind(PACE_STATE_FILE),
                                     .is_input = true};
    return input && pace_path_is_same(input, output.path) ? pace_output_check(output, error)
                                                          : PACE_OK;
}

pace_status pace_saver_open(pace_saver *saver, const char *run, const pace_live_options *options,
                            pace_error *error) {
    PACE_TRY(options->state
                 ? pace_path_format(&saver->from.path, error, "%s", options->state)
                 : pace_path_format(&saver->from.path, error, "%s/" PACE_STATE_FILE, run));
    PACE_TRY(pace_path_format(&saver->to.path, error, "%s",
                              options->save_to ? options->save_to : saver->from.path.text));
    PACE_TRY(pace_path_format(&saver->model.path, error, "%s/" PACE_MODEL_FILE, run));
    PACE_TRY(pace_path_format(&saver->config, error, "%s/" PACE_CONFIG_FILE, run));
    saver->is_named = options->save_to != NULL;
    saver->overwrite = options->overwrite;
    if (options->will_save)
        PACE_TRY(lock_run_of(&saver->lock, saver->to.path.text, error));
    saver->model.version = version_of(saver->model.path.text);
    saver->from.version = version_of(saver->from.path.text);
    saver->to.version = version_of(saver->to.path.text);
    return pace_saver_check_input(saver, options->node_features, error);
}

bool pace_saver_is_model(const pace_saver *saver, const char *path) {
    return pace_path_is_same(path, saver->model.path.text) ||
           pace_path_is_same(path, saver->config.text);
}

/* `path` is NULL for the usual place. */
static pace_output_file output_of(const pace_saver *saver, const char *path) {
    const char *target = path ? path : saver->to.path.text;
    return (pace_output_file){target, pace_run_file_kind(PACE_STATE_FILE),
                              path || saver->is_named ? pace_named(saver->overwrite) : PACE_UNNAMED,
                              pace_saver_is_model(saver, target)};
}

static pace_status saved_meanwhile(const char *path, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                     "another process has saved %s meanwhile, so it is not replaced", path);
}

/* Whether the state has as many events as a saved one, and that one's last among them. Compacting
 * may have dropped an event from before `begin`, and then the count alone decides. */
static bool has_caught_up(const pace_live *live, const json_t *saved) {
    const pace_tgn_state *state = &live->state;
    const char *text = pace_json_text_at(saved, "last.time");
    int64_t time = 0;
    if (pace_live_events(live) < json_integer_value(json_object_get(saved, "events")))
        return false;
    if (!text || pace_state_has_event(state, json_object_get(saved, "last")))
        return true;
    return state->graph.dropped > 0 && state->events->begin < state->events->count &&
           !pace_time_parse(&time, pace_cell_of(text), (pace_time_spelling){.mark = '.'},
                            state->clock, false) &&
           time <= state->events->list[state->events->begin].time;
}

/* Refuses what not even --overwrite replaces, and tells whether saving now would lose events. */
static pace_status check_state(bool *loses_events, const pace_live *live, pace_output_file output,
                               pace_error *error) {
    bool is_state = *loses_events = false;
    PACE_TRY(pace_file_is(&is_state, output.path, output.kind, error));
    if (!is_state)
        return PACE_OK;
    const pace_known_file *known[] = {&live->saver.from, &live->saver.to};
    for (size_t i = 0; i < PACE_COUNT(known); i++)
        if (pace_path_is_same(output.path, known[i]->path.text) &&
            !is_same_version(version_of(output.path), known[i]->version))
            return saved_meanwhile(output.path, error);
    json_auto_t *description = NULL;
    PACE_TRY(pace_state_description(&description, output.path, error));
    const json_t *weights = json_object_get(description, "weights");
    *loses_events = !has_caught_up(live, description);
    if (weights && json_integer_value(weights) != live->checksum)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s is the state of another model, perhaps of this run before it was "
                         "trained again, and is not replaced; move it away, or save elsewhere",
                         output.path);
    return PACE_OK;
}

pace_status pace_live_check_saving(const pace_live *live, pace_error *error) {
    const pace_output_file output = output_of(&live->saver, NULL);
    PACE_TRY(pace_output_check(output, error));
    bool loses_events = false;
    PACE_TRY(check_state(&loses_events, live, output, error));
    if (loses_events && !live->saver.overwrite)
        pace_note(live->monitor,
                  "%s has events that this state lacks, and will be replaced only if they are "
                  "taken in again",
                  output.path);
    return PACE_OK;
}

/* Of two processes that found the same version, only one can lock it and still find it there. */
static pace_status commit_over(pace_writer *file, struct stat version, pace_error *error) {
    const char *path = file->path.text;
    if (!*file->partial.text)
        return pace_writer_commit(file, error);
    PACE_TRY(pace_writer_flush(file, error));
    /* NFS locks only what is open for writing. */
    PACE_AUTO_CLOSE int lock = open(path, O_RDWR | O_CLOEXEC);
    lock = lock >= 0 ? lock : open(path, O_RDONLY | O_CLOEXEC);
    const bool is_busy = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    const bool is_unchanged = !is_busy && is_same_version(version_of(path), version);
    file->must_be_new = version.st_ino == 0;
    return pace_writer_end(file, is_unchanged ? PACE_OK : saved_meanwhile(path, error), error);
}

/* The file has the graph as it was before the lateness window, and the events since then. */
static pace_status write_state(pace_live *live, pace_writer *file, pace_error *error) {
    pace_tgn_state *state = &live->state;
    PACE_TRY(pace_live_rewind_all(live, error));
    for (; state->pending < live->window.waiting.count; state->pending++)
        pace_events_append(state->events, &live->window.waiting, state->pending);
    const pace_status status = pace_state_write(state, live->checksum, file, error);
    state->graph.covered = state->events->count -= state->pending;
    state->pending = 0;
    PACE_TRY(pace_live_catch_up(live, status, error));
    return pace_writer_flush(file, error);
}

static pace_status copy_into(pace_writer *file, const char *path, pace_error *error) {
    char block[1 << 16];
    PACE_AUTO_FCLOSE FILE *in = fopen(path, "rbe");
    for (size_t size = 0; in && (size = fread(block, 1, sizeof block, in)) > 0;)
        pace_writer_write(file, block, size);
    const int failure = !in || ferror(in) ? errno : 0;
    if (failure)
        return PACE_FAIL(error, failure == ENOMEM ? PACE_ERROR_MEMORY : PACE_ERROR_SYSTEM,
                         "cannot read %s: %s", path, strerror(failure));
    return pace_writer_flush(file, error);
}

/* Whether the run's own state file is still as training left it, and the handle has moved on. */
static pace_status leaves_training(bool *does, pace_path *own, const pace_live *live,
                                   pace_error *error) {
    const json_t *data = live->run.record.data;
    const int64_t trained = json_integer_value(json_object_get(data, "rows")) +
                            json_integer_value(json_object_get(data, "earlier_rows"));
    json_auto_t *description = NULL;
    PACE_TRY(pace_path_format(own, error, "%s/" PACE_STATE_FILE, live->run.folder.text));
    PACE_TRY(pace_state_description(&description, own->text, error));
    *does = pace_json_number_at(description, "events") == (double)trained &&
            pace_live_events(live) > trained;
    return PACE_OK;
}

/* Training on saved events needs the state from before them. `version` is that of `path`. */
static pace_status keep_trained_state(const pace_live *live, const char *path, struct stat version,
                                      pace_error *error) {
    pace_path own;
    pace_writer file;
    bool is_first_save = false;
    PACE_TRY(leaves_training(&is_first_save, &own, live, error));
    if (!is_first_save || !pace_path_is_same(path, own.text))
        return PACE_OK;
    pace_path kept;
    PACE_TRY(pace_path_format(&kept, error, "%s/" PACE_TRAINED_STATE_FILE, live->run.folder.text));
    PACE_TRY(
        pace_run_file_check(live->run.folder.text, PACE_TRAINED_STATE_FILE, (pace_cell){0}, error));
    PACE_TRY(pace_writer_open_like(&file, kept.text, path, error));
    pace_status status = copy_into(&file, path, error);
    if (status == PACE_OK && !is_same_version(version_of(path), version))
        status = saved_meanwhile(path, error);
    return pace_writer_end(&file, status, error);
}

static pace_status save_state(pace_live *live, const char *path, bool may_lose_events,
                              pace_error *error) {
    const pace_output_file output = output_of(&live->saver, path);
    PACE_AUTO_CLOSE int lock = -1;
    PACE_TRY(lock_run_of(&lock, output.path, error));
    const struct stat before = version_of(output.path);
    pace_writer file;
    bool loses_events = false;
    PACE_TRY(check_state(&loses_events, live, output, error));
    if (loses_events && !may_lose_events && !live->saver.overwrite)
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "%s has events that the new state lacks, and is not replaced; go on from it "
            "with --state, save elsewhere, or add --overwrite to lose them",
            output.path);
    PACE_TRY(keep_trained_state(live, output.path, before, error));
    PACE_TRY(pace_output_open(&file, output, error));
    const pace_status status = write_state(live, &file, error);
    if (status != PACE_OK)
        return pace_writer_end(&file, status, error);
    const struct stat after = version_of(file.partial.text);
    PACE_TRY(commit_over(&file, before, error));
    pace_known_file *known[] = {&live->saver.from, &live->saver.to};
    for (size_t i = 0; i < PACE_COUNT(known); i++)
        if (pace_path_is_same(output.path, known[i]->path.text))
            known[i]->version = after;
    return PACE_OK;
}

pace_status pace_live_save(pace_live *live, const char *path, pace_error *error) {
    if (!live)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`live` must not be NULL");
    return save_state(live, path, false, error);
}

typedef struct run_copy {
    const char *from, *to;
    pace_writer *writers;
    int64_t count, capacity;
} run_copy;

/* `*file` is valid until the next call. */
static pace_status add_file(pace_writer **file, run_copy *copy, const char *name,
                            pace_error *error) {
    PACE_TRY(pace_reserve(&copy->writers, &copy->capacity, copy->count + 1, sizeof *copy->writers,
                          "the run's files", error));
    *file = &copy->writers[copy->count++];
    **file = (pace_writer){0};
    return pace_run_file_open(*file, copy->to, name, (pace_cell){0}, error);
}

/* What is not the run's own stays behind. */
static pace_status stage_copy(run_copy *copy, const char *name, pace_error *error) {
    pace_path path;
    bool is_ours = false;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", copy->from, name));
    PACE_TRY(pace_file_is(&is_ours, path.text, pace_run_file_kind(name), error));
    if (!is_ours)
        return PACE_OK;
    pace_writer *file = NULL;
    PACE_TRY(add_file(&file, copy, name, error));
    return copy_into(file, path.text, error);
}

/* All are copied: resuming needs the newest, and evaluating needs the best, which may be any. */
static pace_status stage_checkpoints(run_copy *copy, pace_error *error) {
    if (pace_replacement_is_under_way(copy->from))
        return PACE_OK;
    PACE_AUTO_CLOSEDIR DIR *listing = opendir(copy->from);
    if (!listing)
        return errno == ENOMEM ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (pace_checkpoint_step(entry->d_name) >= 0)
            PACE_TRY(stage_copy(copy, entry->d_name, error));
    return PACE_OK;
}

static pace_status stage_trained_state(run_copy *copy, const pace_live *live, pace_error *error) {
    pace_path own;
    pace_writer *file = NULL;
    bool is_first_save = false;
    PACE_TRY(leaves_training(&is_first_save, &own, live, error));
    if (!is_first_save)
        return stage_copy(copy, PACE_TRAINED_STATE_FILE, error);
    PACE_TRY(add_file(&file, copy, PACE_TRAINED_STATE_FILE, error));
    return copy_into(file, own.text, error);
}

static pace_status stage_run(run_copy *copy, pace_live *live, pace_error *error) {
    static const char *const names[] = {PACE_MODEL_FILE, PACE_CONFIG_FILE, PACE_SCORES_FILE,
                                        PACE_RECORD_FILE};
    pace_writer *state = NULL;
    PACE_TRY(add_file(&state, copy, PACE_STATE_FILE, error));
    PACE_TRY(write_state(live, state, error));
    for (size_t i = 0; i < PACE_COUNT(names); i++)
        PACE_TRY(stage_copy(copy, names[i], error));
    PACE_TRY(stage_trained_state(copy, live, error));
    PACE_TRY(stage_checkpoints(copy, error));
    const pace_known_file *model = &live->saver.model;
    if (is_same_version(version_of(model->path.text), model->version))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                     "%s has changed since it was loaded, so the run cannot be copied",
                     model->path.text);
}

static pace_status replace_run(pace_live *live, const pace_folder *folder, pace_error *error) {
    run_copy copy = {live->run.folder.text, folder->path.text};
    pace_status status = stage_run(&copy, live, error);
    const bool is_staged = status == PACE_OK;
    status = status ? status : pace_folder_start_afresh(folder, error);
    status = pace_run_files_end((pace_run_files){copy.to, copy.writers, (size_t)copy.count}, status,
                                error);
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
        return save_state(live, state.text, overwrite, error);
    }
    const pace_folder_request request = {folder, .overwrite = overwrite};
    PACE_CLEANUP(pace_folder_release) pace_folder claimed = {.lock = -1};
    PACE_TRY(pace_folder_check(&request, error));
    PACE_TRY(pace_folder_claim(&claimed, &request, error));
    return replace_run(live, &claimed, error);
}

#include "runs/folder.h"

#include "base/commit.h"
#include "base/memory.h"
#include "base/partial.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHECKPOINT_SUFFIX ".safetensors"

/* Checkpoints pass through this folder on their way to PACE_REPLACED_FOLDER and back. Whatever a
 * kill leaves in it belongs beside the record, so old and new checkpoints are never mistaken. */
#define MOVING_FOLDER ".paceline-moving"

void pace_listing_free(pace_listing *listing) {
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
}

static int64_t step_in_name(const char *name, const char *suffix) {
    const size_t prefix = strlen(PACE_CHECKPOINT_PREFIX);
    if (strncmp(name, PACE_CHECKPOINT_PREFIX, prefix) != 0 || name[prefix] < '0' ||
        name[prefix] > '9')
        return -1;
    char *end = NULL;
    const int64_t step = strtoll(name + prefix, &end, 10);
    return strcmp(end, suffix) == 0 ? step : -1;
}

int64_t pace_checkpoint_step(const char *name) {
    return step_in_name(name, CHECKPOINT_SUFFIX);
}

pace_status pace_checkpoint_path(pace_path *path, const char *folder, int64_t step,
                                 pace_error *error) {
    return pace_path_format(path, error, "%s/" PACE_CHECKPOINT_PREFIX "%lld" CHECKPOINT_SUFFIX,
                            folder, (long long)step);
}

int64_t pace_checkpoint_before(const char *path, int64_t end) {
    int64_t latest = -1;
    PACE_AUTO_CLOSEDIR DIR *listing = opendir(path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const int64_t step = pace_checkpoint_step(entry->d_name);
        if (step > latest && step < end && pace_folder_holds(path, entry->d_name))
            latest = step;
    }
    return latest;
}

pace_status pace_checkpoint_open(pace_writer *file, const char *folder, int64_t step,
                                 pace_error *error) {
    pace_path path, like;
    PACE_TRY(pace_checkpoint_path(&path, folder, step, error));
    PACE_TRY(pace_checkpoint_path(&like, folder, pace_checkpoint_latest(folder), error));
    if (pace_folder_holds(folder, PACE_MODEL_FILE))
        PACE_TRY(pace_path_format(&like, error, "%s/" PACE_MODEL_FILE, folder));
    PACE_TRY(pace_run_file_check(folder, pace_path_name(path.text), (pace_cell){0}, error));
    return pace_writer_open_like(file, path.text, like.text, error);
}

pace_status pace_checkpoint_prune(const pace_folder *folder, int64_t keep, int64_t keep_too,
                                  pace_error *error) {
    PACE_CLEANUP(pace_listing_free) pace_listing listing = {0};
    listing.count = scandir(folder->path.text, &listing.entries, NULL, versionsort);
    if (listing.count < 0 && errno == ENOMEM)
        return PACE_OUT_OF_MEMORY(error);
    pace_status status = PACE_OK;
    /* Latest first: if this is cut short, what is left is still a checkpoint with its best. */
    for (int i = listing.count - 1; i >= 0 && status == PACE_OK; i--) {
        const char *name = listing.entries[i]->d_name;
        const int64_t step = pace_checkpoint_step(name);
        const bool goes =
            (step >= 0 && step != keep && step != keep_too) ||
            step_in_name(name, CHECKPOINT_SUFFIX ".partial") >= 0; /* older releases' */
        pace_path path;
        if (goes && pace_path_format(&path, NULL, "%s/%s", folder->path.text, name) == PACE_OK)
            status =
                pace_output_remove(path.text, pace_run_file_kind(PACE_CHECKPOINT_PREFIX), error);
    }
    pace_partials_sweep(folder->path.text, 0);
    return status;
}

/* Moves the checkpoints between two open folders. False, with errno, if one stayed behind. */
static bool move_checkpoints(int from, int to) {
    struct dirent **entries = NULL;
    int count = scandirat(from, ".", &entries, NULL, versionsort), failure = count < 0 ? errno : 0;
    for (; count > 0; count--) {
        const char *name = entries[count - 1]->d_name;
        if (pace_checkpoint_step(name) >= 0 && renameat(from, name, to, name) != 0)
            failure = errno;
        free(entries[count - 1]);
    }
    free(entries);
    errno = failure;
    return !failure;
}

bool pace_replacement_is_under_way(const char *path) {
    return pace_folder_holds(path, PACE_REPLACED_FOLDER);
}

static int open_moving_folder(const pace_folder *folder) {
    return openat(folder->lock, MOVING_FOLDER, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static pace_status bring_checkpoints_back(const pace_folder *folder, pace_error *error) {
    const int moving = open_moving_folder(folder);
    if (moving < 0)
        return PACE_OK;
    const int failure = move_checkpoints(moving, folder->lock) ? 0 : errno;
    close(moving);
    unlinkat(folder->lock, MOVING_FOLDER, AT_REMOVEDIR);
    return failure ? pace_cannot_write(folder->path.text, failure, error) : PACE_OK;
}

static pace_status set_checkpoints_aside(const pace_folder *folder, pace_error *error) {
    const int moving =
        mkdirat(folder->lock, MOVING_FOLDER, 0777) == 0 ? open_moving_folder(folder) : -1;
    const bool moved =
        moving >= 0 && move_checkpoints(folder->lock, moving) &&
        renameat(folder->lock, MOVING_FOLDER, folder->lock, PACE_REPLACED_FOLDER) == 0;
    const int failure = errno;
    if (moving >= 0)
        close(moving);
    if (moved)
        return PACE_OK;
    bring_checkpoints_back(folder, NULL);
    return pace_cannot_write(folder->path.text, failure, error);
}

pace_status pace_folder_start_afresh(const pace_folder *folder, pace_error *error) {
    pace_path record;
    PACE_TRY(pace_path_format(&record, error, "%s/" PACE_RECORD_FILE, folder->path.text));
    if (!folder->holds_results)
        PACE_TRY(pace_output_remove(record.text, pace_run_file_kind(PACE_RECORD_FILE), error));
    else if (!pace_replacement_is_under_way(folder->path.text))
        PACE_TRY(set_checkpoints_aside(folder, error));
    return pace_checkpoint_prune(folder, -1, -1, error);
}

void pace_replacement_undo(const pace_folder *folder) {
    /* A commit that has begun is the new run's. */
    if (!pace_folder_holds(folder->path.text, PACE_JOURNAL_FILE) &&
        pace_replacement_is_under_way(folder->path.text) &&
        pace_checkpoint_prune(folder, -1, -1, NULL) == PACE_OK &&
        renameat(folder->lock, PACE_REPLACED_FOLDER, folder->lock, MOVING_FOLDER) == 0)
        bring_checkpoints_back(folder, NULL);
}

pace_status pace_folder_member(pace_path *path, const pace_folder *folder, int64_t place,
                               const char *name, pace_error *error) {
    return pace_path_format(path, error, "%s/%03lld-%s", folder->path.text, (long long)place, name);
}

/* Adds the record in `folder`, if it can be read, with the folder as its source.path. A member's
 * counts only if `measure`, `bench` or `estimate` wrote it. */
static pace_status add_record(pace_records *records, const char *folder, bool is_member,
                              pace_error *error) {
    pace_record record;
    PACE_TRY(pace_only_memory(pace_record_load(&record, folder, NULL), error));
    record.source.path = pace_pool_format(&record.pool, "%s", folder);
    if (record.stored && (!is_member || record.command.place > 0 || record.bench.place > 0 ||
                          record.estimate.place > 0))
        return pace_records_take(records, &record, error);
    pace_record_free(&record);
    return PACE_OK;
}

/* The records of the folder and of its members. The caller frees them, also after a failure. */
static pace_status read_records(pace_records *records, const char *folder, pace_error *error) {
    if (pace_folder_holds(folder, PACE_RECORD_FILE))
        PACE_TRY(add_record(records, folder, false, error));
    PACE_AUTO_CLOSEDIR DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOMEM ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const size_t digits = strspn(entry->d_name, "0123456789");
        pace_path member;
        if (digits >= 3 && entry->d_name[digits] == '-' &&
            pace_path_format(&member, NULL, "%s/%s", folder, entry->d_name) == PACE_OK)
            PACE_TRY(add_record(records, member.text, true, error));
    }
    return PACE_OK;
}

pace_status pace_folder_save_record(const pace_folder *folder, const char *path,
                                    const pace_record *record, bool replaces, pace_error *error) {
    PACE_TRY(pace_folder_make(path, error));
    PACE_TRY(pace_record_save(record, path, error));
    PACE_CLEANUP(pace_records_free) pace_records others = {0};
    const pace_status status = replaces ? read_records(&others, folder->path.text, error) : PACE_OK;
    for (int64_t i = 0; i < others.count; i++) {
        const char *other = others.items[i].source.path;
        pace_path file;
        if (!pace_path_is_same(other, path) &&
            pace_path_format(&file, NULL, "%s/" PACE_RECORD_FILE, other) == PACE_OK &&
            unlink(file.text) == 0 && strcmp(other, folder->path.text) != 0)
            rmdir(other);
    }
    return status;
}

/* With `alone`, the folder may hold nothing but checkpoints. */
static pace_status check_checkpoints(const char *path, bool alone, pace_error *error) {
    PACE_AUTO_CLOSEDIR DIR *listing = opendir(path);
    if (!listing)
        return errno == ENOMEM ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (pace_checkpoint_step(name) >= 0)
            PACE_TRY(pace_run_file_check(path, name, (pace_cell){0}, error));
        else if (alone && name[0] != '.')
            return PACE_FAIL(error, PACE_ERROR_USAGE,
                             "%s/%s exists, and no run put it there; move it away, or write "
                             "elsewhere",
                             path, name);
    }
    return PACE_OK;
}

/* Training writes the files of these names, or would take them for its own. */
static pace_status check_training_files(const char *path, pace_error *error) {
    pace_path aside;
    PACE_TRY(pace_run_file_check(path, PACE_MODEL_FILE, (pace_cell){0}, error));
    PACE_TRY(pace_run_file_check(path, PACE_CONFIG_FILE, (pace_cell){0}, error));
    PACE_TRY(check_checkpoints(path, false, error));
    PACE_TRY(pace_path_format(&aside, error, "%s/" PACE_REPLACED_FOLDER, path));
    if (pace_path_is_file(aside.text))
        return pace_output_check((pace_output_file){aside.text, {"a folder"}}, error);
    return check_checkpoints(aside.text, true, error);
}

/* Other programs leave checkpoints of the same names, and those may be what is measured. */
static pace_status holds_training(bool *found, const char *path, pace_error *error) {
    pace_path latest;
    PACE_TRY(pace_checkpoint_path(&latest, path, pace_checkpoint_latest(path), error));
    return pace_file_is(found, latest.text, pace_run_file_kind(PACE_CHECKPOINT_PREFIX), error);
}

static pace_status check_content(bool *is_finished, const char *path,
                                 const pace_folder_request *request, pace_error *error) {
    const bool trains = request->use == PACE_KIND_TRAIN;
    bool is_others = false;
    PACE_TRY(pace_folder_recover(path, error));
    PACE_TRY(pace_run_file_check(path, PACE_RECORD_FILE, (pace_cell){0}, error));
    PACE_TRY(trains ? check_training_files(path, error) : holds_training(&is_others, path, error));
    PACE_CLEANUP(pace_records_free) pace_records records = {0};
    PACE_TRY(read_records(&records, path, error));
    /* A record that cannot be read is a newer release's, and may well be finished. */
    *is_finished = records.count == 0 && pace_folder_holds(path, PACE_RECORD_FILE);
    for (int64_t i = 0; i < records.count; i++) {
        *is_finished |= pace_record_is_finished(&records.items[i]);
        is_others |= records.items[i].kind != request->use;
    }
    if (is_others)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s holds a run of another command; choose another --out", path);
    const bool checkpoint =
        trains && (pace_checkpoint_latest(path) >= 0 || pace_folder_holds(path, MOVING_FOLDER));
    if (request->overwrite ||
        (request->resume && (checkpoint || pace_replacement_is_under_way(path))))
        return PACE_OK;
    if (*is_finished)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s holds a finished run%s; choose another --out, or add --overwrite",
                         path, request->resume ? " but no checkpoint to resume from" : "");
    if (checkpoint)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s holds an unfinished run; add --resume to go on, or --overwrite", path);
    if (trains && pace_folder_holds(path, PACE_MODEL_FILE))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s holds a model; choose another --out, or add --overwrite", path);
    return PACE_OK;
}

pace_status pace_folder_check(const pace_folder_request *request, pace_error *error) {
    if (request->resume && request->overwrite)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "choose one of --resume and --overwrite");
    if (request->path && !*request->path)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--out is empty");
    bool is_finished = false;
    return request->path ? check_content(&is_finished, request->path, request, error) : PACE_OK;
}

/* PACE_ERROR_USAGE means that the folder is taken. */
static pace_status claim_path(pace_folder *folder, const pace_folder_request *request,
                              pace_error *error) {
    const char *path = folder->path.text;
    PACE_TRY(pace_folder_make(path, error));
    folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0 || access(path, W_OK) != 0)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write to %s: %s", path, strerror(errno));
    /* Some network file systems have no locks, which is no reason to refuse to train. */
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "another process is training or saving in %s; wait for it to end", path);
    PACE_TRY(bring_checkpoints_back(folder, error));
    return check_content(&folder->holds_results, path, request, error);
}

static pace_status numbered(pace_path *path, const char *name, int64_t number, pace_error *error) {
    if (number == 1)
        return pace_path_format(path, error, "runs/%s", name);
    return pace_path_format(path, error, "runs/%s-%lld", name, (long long)number);
}

static pace_status find_latest(int64_t *number, const char *name, pace_error *error) {
    pace_path next;
    for (*number = 1;; ++*number) {
        PACE_TRY(numbered(&next, name, *number + 1, error));
        if (!pace_path_exists(next.text))
            return PACE_OK;
    }
}

pace_status pace_folder_latest(pace_path *path, const char *name, pace_error *error) {
    int64_t number = 0;
    PACE_TRY(find_latest(&number, name, error));
    return numbered(path, name, number, error);
}

pace_status pace_folder_claim(pace_folder *folder, const pace_folder_request *request,
                              pace_error *error) {
    folder->lock = -1;
    if (request->path) {
        PACE_TRY(pace_path_format(&folder->path, error, "%s", request->path));
        return claim_path(folder, request, error);
    }
    const bool latest = request->resume || request->overwrite;
    int64_t number = 0;
    PACE_TRY(find_latest(&number, request->name, error));
    for (int64_t earlier = number; latest && earlier > 0; earlier--) {
        PACE_TRY(numbered(&folder->path, request->name, earlier, error));
        if (!request->is_ours || request->is_ours(folder->path.text, request->context))
            return claim_path(folder, request, error);
    }
    const pace_folder_request fresh = {.name = request->name, .use = request->use};
    for (;; number++) {
        PACE_TRY(numbered(&folder->path, request->name, number, error));
        const pace_status status = claim_path(folder, &fresh, error);
        if (status != PACE_ERROR_USAGE)
            return status;
        pace_folder_release(folder);
    }
}

pace_status pace_folder_share(int *lock, const char *path, pace_error *error) {
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0 || flock(*lock, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return PACE_OK;
    close(*lock);
    *lock = -1;
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "another process is training in %s, and will replace its state; wait for it "
                     "to end, or save elsewhere",
                     path);
}

void pace_folder_release(pace_folder *folder) {
    if (folder->lock >= 0)
        close(folder->lock);
    folder->lock = -1;
}

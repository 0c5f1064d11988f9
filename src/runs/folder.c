#include "runs/folder.h"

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

#define CHECKPOINT_PREFIX "checkpoint-"
#define CHECKPOINT_SUFFIX ".safetensors"
#define REPLACED_FOLDER ".replaced"

/* The step in a file name that is the prefix, a number and `suffix`; otherwise -1. */
static int64_t step_in_name(const char *name, const char *suffix) {
    const size_t prefix = strlen(CHECKPOINT_PREFIX);
    if (strncmp(name, CHECKPOINT_PREFIX, prefix) != 0 || name[prefix] < '0' || name[prefix] > '9')
        return -1;
    char *end = NULL;
    const int64_t step = strtoll(name + prefix, &end, 10);
    return strcmp(end, suffix) == 0 ? step : -1;
}

pace_status pace_checkpoint_path(pace_path *path, const char *folder, int64_t step,
                                 pace_error *error) {
    return pace_path_format(path, error, "%s/" CHECKPOINT_PREFIX "%lld" CHECKPOINT_SUFFIX, folder,
                            (long long)step);
}

int64_t pace_checkpoint_latest(const char *path) {
    int64_t latest = -1;
    DIR *listing = opendir(path);
    if (!listing)
        return latest;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const int64_t step = step_in_name(entry->d_name, CHECKPOINT_SUFFIX);
        if (step > latest && pace_folder_holds(path, entry->d_name))
            latest = step;
    }
    closedir(listing);
    return latest;
}

pace_status pace_checkpoint_prune(const pace_folder *folder, int64_t keep, int64_t keep_too,
                                  pace_error *error) {
    /* Latest first: if this is cut short, what is left is still a checkpoint with its best. */
    struct dirent **entries = NULL;
    int count = scandir(folder->path.text, &entries, NULL, versionsort);
    if (count < 0 && errno == ENOMEM)
        return PACE_OUT_OF_MEMORY(error);
    for (; count > 0; count--) {
        const char *name = entries[count - 1]->d_name;
        const int64_t step = step_in_name(name, CHECKPOINT_SUFFIX);
        if (step >= 0 && step != keep && step != keep_too)
            unlinkat(folder->lock, name, 0);
        free(entries[count - 1]);
    }
    free(entries);
    pace_partials_sweep(folder->path.text, 0);
    return PACE_OK;
}

/* Moves the checkpoints between two open folders, or with a negative `to` removes them. */
static void move_checkpoints(int from, int to) {
    struct dirent **entries = NULL;
    for (int count = scandirat(from, ".", &entries, NULL, versionsort); count > 0; count--) {
        const char *name = entries[count - 1]->d_name;
        if (step_in_name(name, CHECKPOINT_SUFFIX) >= 0 &&
            (to < 0 || renameat(from, name, to, name) != 0))
            unlinkat(from, name, 0);
        free(entries[count - 1]);
    }
    free(entries);
}

bool pace_replacement_is_under_way(const char *path) {
    return pace_folder_holds(path, REPLACED_FOLDER);
}

pace_status pace_replacement_begin(const pace_folder *folder, pace_error *error) {
    if (pace_replacement_is_under_way(folder->path.text))
        return PACE_OK;
    const int aside =
        mkdirat(folder->lock, REPLACED_FOLDER, 0777) == 0
            ? openat(folder->lock, REPLACED_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
            : -1;
    if (aside < 0)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write to %s: %s", folder->path.text,
                         strerror(errno));
    move_checkpoints(folder->lock, aside);
    close(aside);
    return PACE_OK;
}

void pace_replacement_end(const pace_folder *folder, bool keep_new) {
    const int aside = openat(folder->lock, REPLACED_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (aside < 0)
        return;
    if (!keep_new)
        pace_checkpoint_prune(folder, -1, -1, NULL);
    move_checkpoints(aside, keep_new ? -1 : folder->lock);
    close(aside);
    unlinkat(folder->lock, REPLACED_FOLDER, AT_REMOVEDIR);
}

/* A record that cannot be read counts as finished: it is not ours to replace. */
static bool holds_finished_record(const char *folder) {
    pace_run *run = NULL;
    const bool finished =
        pace_folder_holds(folder, PACE_RECORD_FILE) &&
        (pace_run_read(&run, folder, NULL) != PACE_OK || pace_run_is_finished(run));
    pace_run_free(run);
    return finished;
}

pace_status pace_folder_member(pace_path *path, const pace_folder *folder, int64_t place,
                               const char *name, pace_error *error) {
    return pace_path_format(path, error, "%s/%03lld-%s", folder->path.text, (long long)place, name);
}

/* Finds the next subfolder with a member's name and a record that `measure` or `bench` wrote. */
static bool next_member(DIR *listing, const char *folder, pace_path *member) {
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const size_t digits = strspn(entry->d_name, "0123456789");
        pace_run *run = NULL;
        const bool found =
            digits >= 3 && entry->d_name[digits] == '-' &&
            pace_path_format(member, NULL, "%s/%s", folder, entry->d_name) == PACE_OK &&
            pace_run_read(&run, member->text, NULL) == PACE_OK &&
            (pace_run_field(run, "command.place") || pace_run_field(run, "bench.place"));
        pace_run_free(run);
        if (found)
            return true;
    }
    return false;
}

static bool holds_finished_member(const char *folder) {
    DIR *listing = opendir(folder);
    bool finished = false;
    for (pace_path member; !finished && next_member(listing, folder, &member);)
        finished = holds_finished_record(member.text);
    if (listing)
        closedir(listing);
    return finished;
}

void pace_folder_clear_records(const pace_folder *folder) {
    DIR *listing = opendir(folder->path.text);
    for (pace_path member, record; next_member(listing, folder->path.text, &member);) {
        if (pace_path_format(&record, NULL, "%s/" PACE_RECORD_FILE, member.text) == PACE_OK)
            unlink(record.text);
        rmdir(member.text);
    }
    if (listing)
        closedir(listing);
    unlinkat(folder->lock, PACE_RECORD_FILE, 0);
}

static pace_status check_content(const char *path, const pace_folder_request *request,
                                 pace_error *error) {
    const bool checkpoint = pace_checkpoint_latest(path) >= 0;
    if (request->overwrite ||
        (request->resume && (checkpoint || pace_replacement_is_under_way(path))))
        return PACE_OK;
    if (holds_finished_record(path) || holds_finished_member(path))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s holds a finished run%s; choose another --out, or add --overwrite",
                         path, request->resume ? " but no checkpoint to resume from" : "");
    if (checkpoint)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s holds an unfinished run; add --resume to go on, or --overwrite", path);
    if (pace_folder_holds(path, PACE_MODEL_FILE) || pace_folder_holds(path, PACE_CONFIG_FILE))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s holds a model; choose another --out, or add --overwrite", path);
    return PACE_OK;
}

pace_status pace_folder_check(const pace_folder_request *request, pace_error *error) {
    if (request->resume && request->overwrite)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "choose one of --resume and --overwrite");
    if (request->path && !*request->path)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--out is empty");
    return request->path ? check_content(request->path, request, error) : PACE_OK;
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
    folder->holds_results = holds_finished_record(path) || holds_finished_member(path);
    return check_content(path, request, error);
}

static pace_status numbered(pace_path *path, const char *name, int64_t number, pace_error *error) {
    if (number == 1)
        return pace_path_format(path, error, "runs/%s", name);
    return pace_path_format(path, error, "runs/%s-%lld", name, (long long)number);
}

pace_status pace_folder_claim(pace_folder *folder, const pace_folder_request *request,
                              pace_error *error) {
    folder->lock = -1;
    if (request->path) {
        PACE_TRY(pace_path_format(&folder->path, error, "%s", request->path));
        return claim_path(folder, request, error);
    }
    const bool latest = request->resume || request->overwrite;
    int64_t number = 1;
    for (pace_path next;; number++) {
        PACE_TRY(numbered(&next, request->name, number + 1, error));
        if (!pace_path_exists(next.text))
            break;
    }
    for (int64_t earlier = number; latest && earlier > 0; earlier--) {
        PACE_TRY(numbered(&folder->path, request->name, earlier, error));
        if (!request->is_ours || request->is_ours(folder->path.text, request->context))
            return claim_path(folder, request, error);
    }
    const pace_folder_request fresh = {.name = request->name};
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

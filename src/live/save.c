/* Saving a state, so that neither a crash nor a second process loses one. */
#include "live/live.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static bool is_same_version(const struct stat *one, const struct stat *other) {
    return one->st_ino == other->st_ino && one->st_size == other->st_size &&
           one->st_mtim.tv_sec == other->st_mtim.tv_sec &&
           one->st_mtim.tv_nsec == other->st_mtim.tv_nsec;
}

static pace_status check_target(const pace_live *live, const char *path, pace_error *error) {
    struct stat found;
    if (stat(path, &found) != 0)
        return PACE_OK;
    bool is_state = false;
    PACE_TRY(pace_state_is_at(&is_state, path, error));
    if (!is_state)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s exists and is no whole state, so it is not replaced", path);
    if (strcmp(path, live->save_to.text) == 0 && !is_same_version(&found, &live->read_from))
        return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                         "another process has saved %s meanwhile, so it is not replaced", path);
    return PACE_OK;
}

pace_status pace_live_check_saving(const pace_live *live, pace_error *error) {
    const char *path = live->save_to.text;
    pace_path folder;
    PACE_TRY(check_target(live, path, error));
    PACE_TRY(pace_path_format(&folder, error, "%.*s.", (int)(pace_path_name(path) - path), path));
    if (access(folder.text, W_OK) != 0)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    return PACE_OK;
}

static pace_status write_state(pace_live *live, const char *path, pace_error *error) {
    pace_writer file;
    PACE_TRY(check_target(live, path, error));
    PACE_TRY(pace_writer_open(&file, path, error));
    pace_live_settle(live);
    pace_scorer_forget(&live->scorer);
    const pace_status status = pace_state_write(&live->state, live->checksum, &file, error);
    if (status != PACE_OK) {
        pace_writer_discard(&file);
        return status;
    }
    PACE_TRY(pace_writer_commit(&file, error));
    if (strcmp(path, live->save_to.text) == 0)
        stat(path, &live->read_from);
    return PACE_OK;
}

/* The lock is on the file that the writer will fill. */
pace_status pace_live_save(pace_live *live, const char *path, pace_error *error) {
    if (!live)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`live` must not be NULL");
    pace_path partial;
    path = path ? path : live->save_to.text;
    PACE_TRY(check_target(live, path, error));
    PACE_TRY(pace_path_format(&partial, error, "%s.partial", path));
    const int lock = open(partial.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    const bool is_busy = flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    const pace_status status =
        is_busy ? PACE_FAIL(error, PACE_ERROR_SYSTEM, "another process is saving %s", path)
                : write_state(live, path, error);
    close(lock);
    return status;
}

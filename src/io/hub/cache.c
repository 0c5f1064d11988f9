/* The cache on the disk, in huggingface_hub's layout and under its locks. docs/models.md draws it.
 * Every name that reaches a path here has been checked. */
#include "base/cleanup.h"
#include "io/hub/state.h"
#include "io/net/download.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

static pace_status path_of(pace_path *path, const pace_hub *hub, const char *part, const char *name,
                           pace_error *error) {
    return pace_path_format(path, error, "%s/%s/%s/%s", hub->cache.text, hub->folder, part, name);
}

static pace_status path_in_commit(pace_path *path, const pace_hub *hub, const char *part,
                                  const char *file, pace_error *error) {
    pace_path folder;
    PACE_TRY(path_of(&folder, hub, part, hub->commit, error));
    return pace_path_format(path, error, "%s/%s", folder.text, file);
}

static pace_status with_advice(pace_status status, pace_error *error) {
    if (status == PACE_ERROR_SYSTEM && error)
        pace_error_set(error, "%s; HF_HOME moves the cache", error->message);
    return status;
}

static pace_status make_folder_of(pace_path path, pace_error *error) {
    return with_advice(pace_folder_make(dirname(path.text), error), error);
}

static pace_status cannot_make(const pace_path *path, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot make %s: %s; HF_HOME moves the cache",
                     path->text, strerror(errno));
}

pace_status pace_cache_snapshot(pace_path *folder, const pace_hub *hub, pace_error *error) {
    return path_of(folder, hub, "snapshots", hub->commit, error);
}

bool pace_cache_holds(const pace_hub *hub, const char *part, const char *file) {
    pace_path path;
    return path_in_commit(&path, hub, part, file, NULL) == PACE_OK && pace_path_exists(path.text);
}

static pace_status lock(int *descriptor, const pace_hub *hub, const char *name, const char *what,
                        pace_error *error) {
    pace_path path;
    PACE_TRY(
        pace_path_format(&path, error, "%s/.locks/%s/%s.lock", hub->cache.text, hub->folder, name));
    PACE_TRY(make_folder_of(path, error));
    const pace_status status = pace_download_lock(descriptor, path.text, what, hub->monitor, error);
    return with_advice(status, error);
}

bool pace_cache_read_ref(const pace_hub *hub, char commit[PACE_COMMIT_DIGITS + 1]) {
    pace_path path;
    PACE_AUTO_FCLOSE FILE *file = path_of(&path, hub, "refs", hub->revision, NULL) == PACE_OK
                                      ? fopen(path.text, "rbe")
                                      : NULL;
    commit[file ? fread(commit, 1, PACE_COMMIT_DIGITS, file) : 0] = '\0';
    return pace_is_hash(commit, PACE_COMMIT_DIGITS);
}

void pace_cache_write_ref(const pace_hub *hub) {
    char known[PACE_COMMIT_DIGITS + 1];
    pace_path path;
    int held = -1;
    if (strcmp(hub->revision, hub->commit) == 0 ||
        (pace_cache_read_ref(hub, known) && strcmp(known, hub->commit) == 0) ||
        path_of(&path, hub, "refs", hub->revision, NULL) != PACE_OK ||
        make_folder_of(path, NULL) != PACE_OK || lock(&held, hub, "refs", NULL, NULL) != PACE_OK)
        return;
    pace_writer writer;
    if (pace_writer_open(&writer, path.text, NULL) == PACE_OK) {
        pace_writer_write(&writer, hub->commit, PACE_COMMIT_DIGITS); /* no line end may follow */
        pace_writer_commit(&writer, NULL);
    }
    close(held);
}

void pace_cache_mark_absent(const pace_hub *hub, const char *file) {
    pace_path path;
    if (path_in_commit(&path, hub, ".no_exist", file, NULL) != PACE_OK ||
        make_folder_of(path, NULL) != PACE_OK)
        return;
    const int descriptor = open(path.text, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        close(descriptor);
}

static pace_status get_blob(const pace_path *blob, const pace_remote_file *file,
                            pace_error *error) {
    struct stat info;
    if (stat(blob->text, &info) == 0 && (file->size < 0 || info.st_size == file->size))
        return PACE_OK;
    pace_path partial;
    PACE_TRY(pace_path_format(&partial, error, "%s.incomplete", blob->text));
    PACE_TRY(make_folder_of(partial, error));
    PACE_TRY(pace_remote_download(file, partial.text, error));
    return rename(partial.text, blob->text) == 0 ? PACE_OK : cannot_make(blob, error);
}

/* The link is relative, so that the cache can be moved. */
static pace_status link_blob(const pace_path *blob, const pace_remote_file *file,
                             pace_error *error) {
    pace_path link, target;
    PACE_TRY(path_in_commit(&link, file->hub, "snapshots", file->name, error));
    PACE_TRY(make_folder_of(link, error));
    PACE_TRY(pace_path_format(&target, error, "../../blobs/%s", file->etag));
    for (const char *at = file->name; (at = strchr(at, '/')); at++) {
        const pace_path below = target;
        PACE_TRY(pace_path_format(&target, error, "../%s", below.text));
    }
    if (pace_path_exists(link.text)) /* an old link has its blob again */
        return PACE_OK;
    unlink(link.text);
    if (symlink(target.text, link.text) == 0)
        return PACE_OK;
    const bool lacks_links = errno == EPERM || errno == EOPNOTSUPP;
    return lacks_links && rename(blob->text, link.text) == 0 ? PACE_OK : cannot_make(&link, error);
}

pace_status pace_cache_add(const pace_remote_file *file, pace_error *error) {
    const pace_hub *hub = file->hub;
    pace_path blob;
    PACE_AUTO_CLOSE int held = -1;
    PACE_TRY(path_of(&blob, hub, "blobs", file->etag, error));
    PACE_TRY(lock(&held, hub, file->etag, file->name, error));
    if (pace_cache_holds(hub, "snapshots", file->name)) /* the lock's last holder got it */
        return PACE_OK;
    PACE_TRY(get_blob(&blob, file, error));
    return link_blob(&blob, file, error);
}

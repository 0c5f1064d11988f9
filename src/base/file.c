#include "base/file.h"

#include "base/cleanup.h"
#include "base/memory.h"

#include <errno.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8, MAX_LINKS = 40 };

pace_status pace_path_format(pace_path *path, pace_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= (int)sizeof path->text)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "the path %.60s... is too long", path->text);
    return PACE_OK;
}

bool pace_path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool pace_path_is_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool pace_folder_holds(const char *folder, const char *name) {
    pace_path path;
    return pace_path_format(&path, NULL, "%s/%s", folder, name) == PACE_OK &&
           pace_path_exists(path.text);
}

const char *pace_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

pace_status pace_folder_make(const char *path, pace_error *error) {
    pace_path above;
    PACE_TRY(pace_path_format(&above, error, "%s/", path));
    for (char *slash = strchr(above.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        struct stat found;
        const int failure = mkdir(above.text, 0777) == 0 ? 0 : errno;
        if (failure && (stat(above.text, &found) != 0 || !S_ISDIR(found.st_mode)))
            return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot make the folder %s: %s", above.text,
                             failure == EEXIST ? "a file has that name" : strerror(failure));
        *slash = '/';
    }
    return PACE_OK;
}

bool pace_descriptor_read(int descriptor, void *bytes, int64_t size, int64_t offset) {
    for (int64_t done = 0; done < size;) {
        const ssize_t count =
            pread(descriptor, (char *)bytes + done, (size_t)(size - done), offset + done);
        if (count == 0)
            errno = ENODATA;
        if (count <= 0 && errno != EINTR)
            return false;
        done += pace_max(count, 0);
    }
    return true;
}

pace_status pace_file_read(char **bytes, size_t *size, const char *path, pace_error *error) {
    struct stat info;
    *bytes = NULL;
    PACE_AUTO_FCLOSE FILE *in = fopen(path, "rbe");
    if (!in && errno == ENOENT)
        return PACE_OK;
    *size = 0;
    if (!in || fstat(fileno(in), &info) != 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    *size = (size_t)info.st_size;
    PACE_AUTO_FREE char *content = pace_allocate(info.st_size, 1, path, error);
    if (!content)
        return PACE_ERROR_MEMORY;
    if (fread(content, 1, *size, in) != *size)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    *bytes = PACE_STEAL(content);
    return PACE_OK;
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *place) {
    (void)found, (void)kind, (void)place;
    remove(path);
    return 0;
}

void pace_remove_tree(const char *path) {
    if (remove(path) != 0 && errno != ENOENT)
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

pace_status pace_path_follow(pace_path *target, const char *path, pace_error *error) {
    /* The kernel has the first word, since it may refuse another user's link in a folder like /tmp.
     */
    struct stat found;
    if (stat(path, &found) != 0 && errno != ENOENT)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    PACE_TRY(pace_path_format(target, error, "%s", path));
    for (int links = 0; links < MAX_LINKS; links++) {
        char text[PATH_MAX];
        const ssize_t length = readlink(target->text, text, sizeof text);
        if (length <= 0)
            return PACE_OK;
        const pace_path link = *target;
        const int folder = *text == '/' ? 0 : (int)(pace_path_name(link.text) - link.text);
        PACE_TRY(pace_path_format(target, error, "%.*s%.*s", folder, link.text, (int)length, text));
    }
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(ELOOP));
}

pace_path pace_path_folder(const char *path) {
    pace_path folder = {"."};
    const int length = (int)(pace_path_name(path) - path);
    if (length > 0)
        snprintf(folder.text, sizeof folder.text, "%.*s", length - (length > 1), path);
    return folder;
}

bool pace_path_is_same(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

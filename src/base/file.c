#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

pace_status pace_file_read(char **bytes, size_t *size, const char *path, pace_error *error) {
    struct stat info;
    *bytes = NULL;
    FILE *in = fopen(path, "rbe");
    if (!in && errno == ENOENT)
        return PACE_OK;
    const bool opened = in && fstat(fileno(in), &info) == 0;
    *size = opened ? (size_t)info.st_size : 0;
    *bytes = opened ? pace_allocate(info.st_size, 1, path, error) : NULL;
    pace_status status = opened && !*bytes ? PACE_ERROR_MEMORY : PACE_OK;
    if (!opened || (*bytes && fread(*bytes, 1, *size, in) != *size))
        status = PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (in)
        fclose(in);
    return status;
}

static pace_status cannot_write(const char *path, int failure, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(failure));
}

pace_status pace_writer_open(pace_writer *writer, const char *path, pace_error *error) {
    writer->stream = NULL;
    writer->failure = 0;
    PACE_TRY(pace_path_format(&writer->path, error, "%s", path));
    PACE_TRY(pace_path_format(&writer->partial, error, "%s.partial", path));
    writer->stream = fopen(writer->partial.text, "wbe");
    return writer->stream ? PACE_OK : cannot_write(path, errno, error);
}

void pace_writer_write(pace_writer *writer, const void *bytes, size_t size) {
    if (!writer->failure && size > 0 && fwrite(bytes, 1, size, writer->stream) != size)
        writer->failure = errno;
}

/* Makes a rename survive a power cut. Some file systems cannot, which is no reason to fail. */
static void sync_folder_of(pace_path path) {
    const int folder = open(dirname(path.text), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

pace_status pace_writer_flush(pace_writer *writer, pace_error *error) {
    if (!writer->failure && (fflush(writer->stream) != 0 || fsync(fileno(writer->stream)) != 0))
        writer->failure = errno;
    if (!writer->failure)
        return PACE_OK;
    pace_writer_discard(writer);
    return cannot_write(writer->path.text, writer->failure, error);
}

pace_status pace_writer_stage_text(pace_writer *writer, const char *folder, const char *name,
                                   const char *text, pace_error *error) {
    if (!text)
        return PACE_OUT_OF_MEMORY(error);
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, name));
    PACE_TRY(pace_writer_open(writer, path.text, error));
    pace_writer_write(writer, text, strlen(text));
    pace_writer_write(writer, "\n", 1);
    return pace_writer_flush(writer, error);
}

pace_status pace_writer_commit(pace_writer *writer, pace_error *error) {
    PACE_TRY(pace_writer_flush(writer, error));
    const bool closed = fclose(writer->stream) == 0;
    writer->stream = NULL;
    if (!closed || rename(writer->partial.text, writer->path.text) != 0) {
        const int failure = errno;
        unlink(writer->partial.text);
        return cannot_write(writer->path.text, failure, error);
    }
    sync_folder_of(writer->path);
    return PACE_OK;
}

void pace_writer_discard(pace_writer *writer) {
    if (!writer->stream)
        return;
    fclose(writer->stream);
    writer->stream = NULL;
    unlink(writer->partial.text);
}

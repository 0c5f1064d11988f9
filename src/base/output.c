#include "base/output.h"

#include "base/partial.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_head(pace_file_head *head, const char *path) {
    const int file = pace_path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    const ssize_t size = read(file, head->bytes, sizeof head->bytes - 1);
    close(file);
    head->path = path;
    head->size = size > 0 ? (size_t)size : 0;
    head->bytes[head->size] = '\0';
    return size > 0;
}

static bool can_be_told(pace_file_kind kind) {
    return kind.opening || kind.mark || kind.recognise;
}

pace_status pace_file_is(bool *is_ours, const char *path, pace_file_kind kind, pace_error *error) {
    pace_file_head head;
    *is_ours = can_be_told(kind) && read_head(&head, path) &&
               (!kind.opening || strncmp(head.bytes, kind.opening, strlen(kind.opening)) == 0) &&
               (!kind.mark || memmem(head.bytes, head.size, kind.mark, strlen(kind.mark)));
    return *is_ours && kind.recognise ? kind.recognise(is_ours, &head, kind.context, error)
                                      : PACE_OK;
}

static pace_status check_content(pace_output_file output, const struct stat *found,
                                 pace_error *error) {
    bool is_ours = false;
    if (S_ISDIR(found->st_mode))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s is a folder, so it cannot be written as %s",
                         output.path, output.kind.name);
    if (output.is_input)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s is among the inputs, and is not replaced; write elsewhere",
                         output.path);
    if (output.consent == PACE_OVERWRITE || (S_ISREG(found->st_mode) && found->st_size == 0))
        return PACE_OK;
    PACE_TRY(pace_file_is(&is_ours, output.path, output.kind, error));
    if (is_ours)
        return PACE_OK;
    const char *advice = output.consent == PACE_NAMED
                             ? "name another file, or add --overwrite to replace it"
                             : "move it away, or write elsewhere";
    if (!can_be_told(output.kind))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s exists; %s", output.path, advice);
    return PACE_FAIL(error, PACE_ERROR_USAGE, "%s exists, and is not %s that Paceline wrote; %s",
                     output.path, output.kind.name, advice);
}

pace_status pace_output_check(pace_output_file output, pace_error *error) {
    if (!output.path || !*output.path)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "name a file for %s", output.kind.name);
    struct stat found;
    const bool exists = strcmp(output.path, "-") != 0 && stat(output.path, &found) == 0;
    const bool is_through = pace_is_written_through(output.path);
    if (exists && (!is_through || S_ISBLK(found.st_mode))) /* a disk holds somebody's files */
        PACE_TRY(check_content(output, &found, error));
    if (is_through)
        return PACE_OK;
    pace_path target, folder;
    PACE_TRY(pace_path_follow(&target, output.path, error));
    PACE_TRY(pace_path_format(&folder, error, "%s/.", pace_path_folder(target.text).text));
    return access(folder.text, W_OK) == 0 ? PACE_OK : pace_cannot_write(output.path, errno, error);
}

pace_status pace_output_open(pace_writer *writer, pace_output_file output, pace_error *error) {
    writer->stream = NULL;
    PACE_TRY(pace_output_check(output, error));
    return pace_writer_open(writer, output.path, error);
}

pace_status pace_output_write(pace_output_file output, const char *text, pace_error *error) {
    pace_writer writer;
    PACE_TRY(pace_output_open(&writer, output, error));
    pace_writer_write(&writer, text, strlen(text));
    return pace_writer_commit(&writer, error);
}

pace_status pace_output_remove(const char *path, pace_file_kind kind, pace_error *error) {
    bool is_ours = false;
    PACE_TRY(pace_file_is(&is_ours, path, kind, error));
    if (is_ours && unlink(path) != 0 && errno != ENOENT)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot remove %s: %s", path, strerror(errno));
    return PACE_OK;
}

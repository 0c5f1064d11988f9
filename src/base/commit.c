/* After its heading, each line of a journal is "TEMPORARY/NAME" for a rename, or "/NAME" for a
 * removal. */
#include "base/commit.h"

#include "base/cleanup.h"
#include "base/partial.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_JOURNAL_BYTES = 1 << 14 };

static const char heading[] = "Paceline commit, format 1\n";

static pace_status write_journal(pace_changes changes, pace_error *error) {
    pace_path path;
    pace_writer journal;
    PACE_TRY(pace_path_format(&path, error, "%s/" PACE_JOURNAL_FILE, changes.folder));
    PACE_TRY(pace_writer_open(&journal, path.text, error));
    fputs(heading, journal.stream);
    for (const pace_writer *file = changes.writers; file < changes.writers + changes.count; file++)
        if (file->stream && *file->partial.text)
            fprintf(journal.stream, "%s/%s\n", pace_path_name(file->partial.text),
                    pace_path_name(file->path.text));
    for (const char *const *name = changes.removed; *name; name++)
        fprintf(journal.stream, "/%s\n", *name);
    if (ftell(journal.stream) < MAX_JOURNAL_BYTES)
        return pace_writer_commit(&journal, error);
    pace_writer_discard(&journal);
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "too many files would change at once in %s; remove old checkpoints first",
                     changes.folder);
}

pace_status pace_changes_end(pace_changes changes, pace_status status, pace_error *error) {
    for (size_t i = 0; i < changes.count && status == PACE_OK; i++)
        if (changes.writers[i].stream)
            status = pace_writer_flush(&changes.writers[i], error);
    if (status == PACE_OK)
        status = write_journal(changes, error);
    for (size_t i = 0; i < changes.count; i++) {
        if (status == PACE_OK)
            *changes.writers[i].partial.text = '\0'; /* it is the journal's now */
        pace_writer_discard(&changes.writers[i]);
    }
    return status == PACE_OK ? pace_folder_recover(changes.folder, error) : status;
}

static pace_status refuse_journal(const char *folder, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s/" PACE_JOURNAL_FILE " is damaged, or from a newer release of Paceline",
                     folder);
}

/* A folder may come from anybody, so a line can only remove what is in it, and only rename one of
 * our temporary files. A step that was carried out before does nothing. */
static pace_status carry_out(const char *folder, char *line, pace_error *error) {
    char *name = strchr(line, '/');
    if (name)
        *name++ = '\0';
    if (!name || strchr(name, '/') || !name[strspn(name, ".")] ||
        (*line && !pace_is_partial_name(line)))
        return refuse_journal(folder, error);
    pace_path path, target, partial;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, name));
    if (!*line) {
        pace_remove_tree(path.text);
        return pace_path_exists(path.text) ? pace_cannot_write(path.text, errno, error) : PACE_OK;
    }
    PACE_TRY(pace_path_follow(&target, path.text, error));
    const pace_path beside = pace_path_folder(target.text);
    PACE_TRY(pace_path_format(&partial, error, "%s/%s", beside.text, line));
    if (rename(partial.text, target.text) != 0 && errno != ENOENT)
        return pace_cannot_write(path.text, errno, error);
    if (strcmp(target.text, path.text) != 0)
        pace_folder_sync(beside.text);
    return PACE_OK;
}

pace_status pace_folder_recover(const char *folder, pace_error *error) {
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s/" PACE_JOURNAL_FILE, folder));
    if (!pace_path_exists(path.text))
        return PACE_OK;
    PACE_AUTO_CLOSE const int journal =
        open(path.text, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (journal < 0 && errno == ENOENT)
        return PACE_OK;
    if (journal < 0)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                         "%s was being saved when its process stopped, and that cannot be finished "
                         "(%s); open it once with permission to write there",
                         folder, strerror(errno));

    char text[MAX_JOURNAL_BYTES] = "";
    struct stat held, present;
    flock(journal, LOCK_EX);
    if (fstat(journal, &held) != 0 || stat(path.text, &present) != 0 ||
        held.st_ino != present.st_ino)
        return PACE_OK; /* whoever had the lock has finished it */
    const ssize_t size = S_ISREG(held.st_mode) ? read(journal, text, sizeof text - 1) : -1;
    if (size != held.st_size || strncmp(text, heading, sizeof heading - 1) != 0)
        return refuse_journal(folder, error);
    for (char *rest = text + sizeof heading - 1; rest && *rest;)
        PACE_TRY(carry_out(folder, strsep(&rest, "\n"), error));
    pace_folder_sync(folder);
    if (unlink(path.text) != 0 && errno != ENOENT)
        return pace_cannot_write(path.text, errno, error);
    pace_folder_sync(folder);
    return PACE_OK;
}

/* The writer's temporary files, for the code that looks after a whole folder. */
#ifndef PACE_BASE_PARTIAL_H
#define PACE_BASE_PARTIAL_H

#include "base/file.h"

/* Lists the changes to a folder that base/commit.h has yet to carry out. */
#define PACE_JOURNAL_FILE ".paceline-commit"

/* As pace_writer_open, but a new file gets the permissions of the file `like`, if there is one. */
pace_status pace_writer_open_like(pace_writer *writer, const char *path, const char *like,
                                  pace_error *error);

/* Whether a name is that of a writer's temporary file. */
bool pace_is_partial_name(const char *name);

/* Removes the temporary files that killed processes left in a folder at least `age` seconds ago. */
void pace_partials_sweep(const char *folder, int age);

/* Whether a writer would write straight to `path`, and so replace nothing. */
bool pace_is_written_through(const char *path);

/* Makes renames in a folder survive a power cut. */
void pace_folder_sync(const char *folder);

pace_status pace_cannot_write(const char *path, int failure, pace_error *error);

#endif

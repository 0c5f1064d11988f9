/* Changes several files of a folder atomically.
 *
 * The new files are first written under temporary names. Then a journal that lists the renames and
 * removals is committed, and from that moment the change counts as made: if the process is killed,
 * the next one to open the folder replays the journal. */
#ifndef PACE_BASE_COMMIT_H
#define PACE_BASE_COMMIT_H

#include "base/file.h"

typedef struct pace_changes {
    const char *folder;
    pace_writer *writers; /* each for a file right in `folder`, or without a stream */
    size_t count;
    const char *const *removed; /* names in `folder`; ends with NULL */
} pace_changes;

/* Commits if `status` is PACE_OK, and otherwise returns it. All writers are closed. The caller must
 * keep other writers out of the folder. */
pace_status pace_changes_end(pace_changes changes, pace_status status, pace_error *error);

/* Finishes a commit that was cut short. Call it before reading a folder's files. */
pace_status pace_folder_recover(const char *folder, pace_error *error);

#endif

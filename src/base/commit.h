/* Changing several files of a folder together or not at all.
 *
 * The new files are first put on the disk under temporary names. Then a journal appears that lists
 * the renames and removals, and from that moment the change has happened: if its process is killed,
 * the next one to open the folder carries out the rest. */
#ifndef PACE_BASE_COMMIT_H
#define PACE_BASE_COMMIT_H

#include "base/file.h"

typedef struct pace_changes {
    const char *folder;
    pace_writer *writers; /* each for a file right in `folder`, or without a stream */
    size_t count;
    const char *const *removed; /* names in `folder`; ends with NULL */
} pace_changes;

/* Commits if `status` is PACE_OK, and else gives it back. All writers end. The caller keeps other
 * writers out of the folder. */
pace_status pace_changes_end(pace_changes changes, pace_status status, pace_error *error);

/* Finishes a commit that was cut short. Call it before reading a folder's files. */
pace_status pace_folder_recover(const char *folder, pace_error *error);

#endif

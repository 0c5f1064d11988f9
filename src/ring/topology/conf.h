/* The lines of a file of Key=value settings, as Slurm's configuration has them. */
#ifndef PACE_RING_TOPOLOGY_CONF_H
#define PACE_RING_TOPOLOGY_CONF_H

#include "base/error.h"

enum { PACE_MAX_ENTRIES = 12 };

typedef struct pace_conf_entry {
    const char *key, *value;
} pace_conf_entry;

typedef struct pace_conf_line {
    int number, count;
    pace_conf_entry settings[PACE_MAX_ENTRIES];
} pace_conf_line;

typedef struct pace_conf_file {
    char *text;
    pace_conf_line *lines; /* without the blank ones and comments */
    int64_t count, capacity;
} pace_conf_file;

/* Takes UTF-8 or UTF-16, any line ends, quotes, and lines continued by a backslash. A value runs up
 * to the next key. The caller frees the file, also after a failure. */
pace_status pace_conf_read(pace_conf_file *file, const char *path, pace_error *error);
void pace_conf_free(pace_conf_file *file);

/* NULL when the line lacks the key, in any letter case. */
const char *pace_conf_find(const pace_conf_line *line, const char *key);

#endif

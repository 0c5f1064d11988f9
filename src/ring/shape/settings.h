/* The lines of a file of Key=value settings, as Slurm's configuration has them. */
#ifndef PACE_RING_SHAPE_SETTINGS_H
#define PACE_RING_SHAPE_SETTINGS_H

#include "base/error.h"

enum { PACE_MOST_SETTINGS = 12 };

typedef struct pace_setting {
    const char *key, *value;
} pace_setting;

typedef struct pace_settings_line {
    int number, count;
    pace_setting settings[PACE_MOST_SETTINGS];
} pace_settings_line;

typedef struct pace_settings_file {
    char *text;
    pace_settings_line *lines; /* without the blank ones and comments */
    int64_t count, capacity;
} pace_settings_file;

/* Takes UTF-8 or UTF-16, any line ends, quotes, and lines continued by a backslash. A value runs up
 * to the next key. The caller frees the file, also after a failure. */
pace_status pace_settings_read(pace_settings_file *file, const char *path, pace_error *error);
void pace_settings_free(pace_settings_file *file);

/* NULL when the line lacks the key, in any letter case. */
const char *pace_settings_find(const pace_settings_line *line, const char *key);

#endif

/* What the system lets this process use, containers' limits included. `root` stands before
 * /proc and /sys: "" for this machine, or a folder that holds a recorded one. */
#ifndef PACE_BASE_QUOTA_H
#define PACE_BASE_QUOTA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that the process can still take without swapping; INT64_MAX when unknown. */
int64_t pace_quota_memory(const char *root);

/* How many processors' worth of time its control groups allow, rounded up; INT64_MAX for all. */
int64_t pace_quota_processors(const char *root);

/* The number after `key` at the start of a line of the file `folder`/`name`; -1 when there is
 * none. An empty key reads the file's first number. */
int64_t pace_system_number(const char *folder, const char *name, const char *key);

/* The same for text, made printable and without the blanks before it; false and "" for none. */
bool pace_system_text(char *text, size_t size, const char *folder, const char *name,
                      const char *key);

#endif

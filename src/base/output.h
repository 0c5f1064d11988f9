/* The one rule for overwriting or deleting a user's files.
 *
 * A file may be replaced if its content shows that Paceline wrote it for the same purpose. Any
 * other is refused, unless the user named that very file and asked to overwrite it. An input is
 * never replaced. An empty file, a character device or a pipe may always be written. */
#ifndef PACE_BASE_OUTPUT_H
#define PACE_BASE_OUTPUT_H

#include "base/file.h"

/* How a regular file begins. A zero follows the bytes. */
typedef struct pace_file_head {
    const char *path;
    size_t size;
    char bytes[4096];
} pace_file_head;

/* A kind of file, and how to recognise it. Every test that is set must pass, and at least one must
 * be set. */
typedef struct pace_file_kind {
    const char *name;    /* in messages: "a cache of events" */
    const char *opening; /* its first bytes */
    const char *mark;    /* somewhere in its head */
    pace_status (*recognise)(bool *is_ours, const pace_file_head *head, const void *context,
                             pace_error *error);
    const void *context;
} pace_file_kind;

/* The mark of a safetensors file whose metadata begins with `key`. */
#define PACE_METADATA_MARK(key) "\"__metadata__\":{\"" key "\":"

typedef enum pace_consent {
    PACE_UNNAMED,   /* we chose the name, as in a run's folder, or the command has no --overwrite */
    PACE_NAMED,     /* the user did */
    PACE_OVERWRITE, /* and added --overwrite */
} pace_consent;

static inline pace_consent pace_named(bool overwrite) {
    return overwrite ? PACE_OVERWRITE : PACE_NAMED;
}

typedef struct pace_output_file {
    const char *path;
    pace_file_kind kind;
    pace_consent consent;
    bool is_input; /* of the same command */
} pace_output_file;

/* Whether `path` is a regular file of this kind. */
pace_status pace_file_is(bool *is_ours, const char *path, pace_file_kind kind, pace_error *error);

/* Fails if the rule forbids the write, or the file is not writable. Call it before the work
 * starts. */
pace_status pace_output_check(pace_output_file output, pace_error *error);

/* Checks again, and opens. The writer can be discarded also after a failure. */
pace_status pace_output_open(pace_writer *writer, pace_output_file output, pace_error *error);

/* Checks, and writes a whole file. */
pace_status pace_output_write(pace_output_file output, const char *text, pace_error *error);

/* Removes `path` if it is of this kind. A symbolic link goes, and its target stays. */
pace_status pace_output_remove(const char *path, pace_file_kind kind, pace_error *error);

#endif

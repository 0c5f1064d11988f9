/* Files of named arrays under a versioned description. They are safetensors files of bytes, with
 * the description as JSON in their metadata. */
#ifndef PACE_IO_ARRAYS_H
#define PACE_IO_ARRAYS_H

#include "base/store.h"
#include "io/safetensors.h"

typedef struct pace_arrays_kind {
    const char *key;  /* in the metadata */
    const char *name; /* in messages: "a TGN's state" */
    int format;       /* the newest that this release knows */
} pace_arrays_kind;

typedef struct pace_array {
    const char *name;
    void *store; /* the address of the array's pointer */
    int64_t count;
    int64_t element_size;
} pace_array;

#define PACE_ARRAY(name, store, count) \
    ((pace_array){name, &(store), count, (int64_t)sizeof *(store)})

/* Of arrays that will be mapped, list those of the widest elements first, to align them all. Takes
 * over `description`, which is NULL if memory ran out. */
pace_status pace_arrays_write(pace_writer *file, const pace_arrays_kind *kind, json_t *description,
                              const pace_array *arrays, size_t count, pace_error *error);

typedef struct pace_arrays {
    const pace_arrays_kind *kind;
    pace_path path;
    pace_tensor_file *file;
    json_t *description;
} pace_arrays;

/* Close it also after a failure. */
pace_status pace_arrays_open(pace_arrays *arrays, const char *path, const pace_arrays_kind *kind,
                             pace_error *error);
void pace_arrays_close(pace_arrays *arrays);

/* A whole number in the description; -1, which no array's count matches, if it has none. */
int64_t pace_arrays_number(const pace_arrays *arrays, const char *key);

/* Reads an array, which must have this many elements and its checksum, into a store that grows as
 * needed. An empty one changes nothing. */
pace_status pace_arrays_read(const pace_arrays *arrays, pace_array array, const char *folder,
                             pace_error *error);

/* Maps it as a new store instead, and so leaves the checksum alone. */
pace_status pace_arrays_map(const pace_arrays *arrays, pace_array array, pace_error *error);

/* Fails with a message that the file is damaged in `part`. */
pace_status pace_arrays_refuse(const pace_arrays *arrays, const char *part, pace_error *error);

#endif

/* Safetensors files: a 64-bit length, a JSON header, then the tensors' bytes. */
#ifndef PACE_IO_SAFETENSORS_H
#define PACE_IO_SAFETENSORS_H

#include "base/cleanup.h"
#include "base/file.h"

#include <jansson.h>

/* The dimensions from the outermost on; 0 for those that are absent. A vector has only rows. */
typedef struct pace_tensor_shape {
    int64_t rows;
    int64_t columns;
    int64_t depth;
    int64_t breadth;
} pace_tensor_shape;

/* How many values it holds; INT64_MAX on overflow. */
int64_t pace_tensor_shape_count(pace_tensor_shape shape);

/* The list of dimensions, as a header has it. */
json_t *pace_tensor_shape_json(pace_tensor_shape shape);

typedef struct pace_tensor_writer pace_tensor_writer;

/* Declares an fp32 tensor. When this returns true, its values must follow, in any pieces. */
bool pace_tensor_begin(pace_tensor_writer *writer, const char *name, pace_tensor_shape shape);
void pace_tensor_append(pace_tensor_writer *writer, const float *values, int64_t count);

/* Calls `list` twice, for the header and for the values, so nothing is copied. `metadata` is an
 * object of strings. */
pace_status pace_safetensors_write(pace_writer *file, json_t *metadata,
                                   void (*list)(pace_tensor_writer *writer, void *context),
                                   void *context, pace_error *error);

/* Writes a header, padded so that the tensors begin at a multiple of `alignment`. It takes over
 * `header`, which is NULL if memory ran out. */
pace_status pace_safetensors_write_header(pace_writer *file, json_t *header, int64_t alignment,
                                          pace_error *error);

typedef struct pace_tensor_file pace_tensor_file;

pace_status pace_tensor_file_open(pace_tensor_file **out, const char *path, pace_error *error);

/* Lets one process read a file for several, which all make the same calls, from one thread. */
typedef struct pace_tensor_relay {
    bool reads;
    bool (*pass_on)(void *context, void *bytes, int64_t size); /* from the reader to the others */
    void *context;
} pace_tensor_relay;

/* `relay` is borrowed until the file is closed. */
pace_status pace_tensor_file_open_relayed(pace_tensor_file **out, const char *path,
                                          const pace_tensor_relay *relay, pace_error *error);

/* Opens the weights of a Hugging Face model: model.safetensors, or the shards that
 * model.safetensors.index.json lists, as one file. Other formats get advice on converting. */
pace_status pace_tensor_file_open_model(pace_tensor_file **out, const char *folder,
                                        pace_error *error);
void pace_tensor_file_close(pace_tensor_file *file);

static inline void pace_tensor_file_cleanup(pace_tensor_file **file) {
    pace_tensor_file_close(*file);
}

/* NULL when the key is absent. */
const char *pace_tensor_file_metadata(const pace_tensor_file *file, const char *key);

bool pace_tensor_file_has(const pace_tensor_file *file, const char *name);

/* A tensor's bytes are known to lie within the file, so its shape is safe to allocate by. */
pace_status pace_tensor_file_shape(const pace_tensor_file *file, const char *name,
                                   pace_tensor_shape *shape, pace_error *error);

/* Where the bytes of a tensor of any type lie, while its file is open. */
typedef struct pace_tensor_place {
    int descriptor;
    int64_t offset, size;
} pace_tensor_place;

bool pace_tensor_file_locate(const pace_tensor_file *file, const char *name,
                             pace_tensor_place *place);

/* Reads a tensor of F32, F16, BF16 or F64, which must have this shape, as fp32. Several threads
 * may read at once. */
pace_status pace_tensor_file_read(const pace_tensor_file *file, const char *name,
                                  pace_tensor_shape shape, float *values, pace_error *error);

#endif

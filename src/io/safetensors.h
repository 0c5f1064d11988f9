/* Safetensors files: a 64-bit length, a JSON header, then the tensors' bytes. */
#ifndef PACE_IO_SAFETENSORS_H
#define PACE_IO_SAFETENSORS_H

#include "base/file.h"

#include <jansson.h>

/* A vector has no columns. */
typedef struct pace_tensor_shape {
    int64_t rows;
    int64_t columns;
} pace_tensor_shape;

typedef struct pace_tensor_writer pace_tensor_writer;

/* Declares an fp32 tensor. When this returns true, its values must follow, in any pieces. */
bool pace_tensor_begin(pace_tensor_writer *writer, const char *name, pace_tensor_shape shape);
void pace_tensor_append(pace_tensor_writer *writer, const float *values, int64_t count);

/* Calls `list` twice, for the header and for the values, so nothing is copied. `metadata` is an
 * object of strings. */
pace_status pace_safetensors_write(pace_writer *file, json_t *metadata,
                                   void (*list)(pace_tensor_writer *writer, void *context),
                                   void *context, pace_error *error);

typedef struct pace_tensor_file pace_tensor_file;

pace_status pace_tensor_file_open(pace_tensor_file **out, const char *path, pace_error *error);
void pace_tensor_file_close(pace_tensor_file *file);

/* NULL when the key is absent. */
const char *pace_tensor_file_metadata(const pace_tensor_file *file, const char *key);

/* Reads an fp32 tensor, which must have this shape. */
pace_status pace_tensor_file_read(const pace_tensor_file *file, const char *name,
                                  pace_tensor_shape shape, float *values, pace_error *error);

#endif

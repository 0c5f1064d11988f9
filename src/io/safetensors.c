/* Shapes, and writing. */
#include "io/safetensors.h"

#include "base/memory.h"
#include "io/json.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors files are little-endian");

struct pace_tensor_writer {
    pace_writer *file; /* NULL while the header is made */
    json_t *header;
    int64_t offset;
};

json_t *pace_tensor_shape_json(pace_tensor_shape shape) {
    const int64_t inner[] = {shape.columns, shape.depth, shape.breadth};
    json_t *list = json_pack("[I]", (json_int_t)shape.rows);
    for (size_t i = 0; i < PACE_COUNT(inner) && inner[i] != 0; i++)
        pace_json_push(&list, json_integer(inner[i]));
    return list;
}

int64_t pace_tensor_shape_count(pace_tensor_shape shape) {
    const int64_t inner[] = {shape.columns, shape.depth, shape.breadth};
    int64_t count = shape.rows;
    for (size_t i = 0; i < PACE_COUNT(inner) && inner[i] != 0; i++)
        count = pace_times(count, inner[i]);
    return count;
}

bool pace_tensor_begin(pace_tensor_writer *writer, const char *name, pace_tensor_shape shape) {
    if (writer->file)
        return true;
    const json_int_t begin = writer->offset;
    const json_int_t end = begin + pace_times(pace_tensor_shape_count(shape), sizeof(float));
    json_t *entry = json_pack("{ss so s[II]}", "dtype", "F32", "shape",
                              pace_tensor_shape_json(shape), "data_offsets", begin, end);
    pace_json_set(&writer->header, name, entry);
    writer->offset = end;
    return false;
}

void pace_tensor_append(pace_tensor_writer *writer, const float *values, int64_t count) {
    pace_writer_write(writer->file, values, (size_t)count * sizeof *values);
}

pace_status pace_safetensors_write_header(pace_writer *file, json_t *header, int64_t alignment,
                                          pace_error *error) {
    char *text = pace_json_dump(header, JSON_COMPACT);
    json_decref(header);
    if (!text)
        return PACE_OUT_OF_MEMORY(error);
    const int64_t length = (int64_t)strlen(text), lead = sizeof length;
    const int64_t padded = pace_round_up(lead + length, alignment) - lead;
    pace_writer_write(file, &padded, sizeof padded);
    pace_writer_write(file, text, (size_t)length);
    for (int64_t written = length; written < padded; written++)
        pace_writer_write(file, " ", 1);
    free(text);
    return PACE_OK;
}

pace_status pace_safetensors_write(pace_writer *file, json_t *metadata,
                                   void (*list)(pace_tensor_writer *writer, void *context),
                                   void *context, pace_error *error) {
    pace_tensor_writer writer = {.header = json_pack("{sO}", "__metadata__", metadata)};
    list(&writer, context);
    PACE_TRY(pace_safetensors_write_header(file, writer.header, 8, error));
    list(&(pace_tensor_writer){.file = file}, context);
    return PACE_OK;
}

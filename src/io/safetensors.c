#include "io/safetensors.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors files are little-endian");

enum { MOST_HEADER_BYTES = 100 * 1000 * 1000 }; /* the format's own limit */

struct pace_tensor_writer {
    pace_writer *file; /* NULL while the header is made */
    json_t *header;
    int64_t offset;
    bool failed;
};

struct pace_tensor_file {
    FILE *stream;
    pace_path path;
    json_t *header;
    int64_t start; /* of the tensors' bytes */
    int64_t size;  /* from there to the end */
};

static json_t *shape_json(pace_tensor_shape shape) {
    if (shape.columns == 0)
        return json_pack("[I]", (json_int_t)shape.rows);
    return json_pack("[II]", (json_int_t)shape.rows, (json_int_t)shape.columns);
}

static int64_t bytes_of(pace_tensor_shape shape) {
    return pace_times(pace_times(shape.rows, pace_max(shape.columns, 1)), sizeof(float));
}

bool pace_tensor_begin(pace_tensor_writer *writer, const char *name, pace_tensor_shape shape) {
    if (writer->file)
        return true;
    const json_int_t begin = writer->offset, end = begin + bytes_of(shape);
    json_t *entry = json_pack("{ss so s[II]}", "dtype", "F32", "shape", shape_json(shape),
                              "data_offsets", begin, end);
    writer->failed |= json_object_set_new(writer->header, name, entry) != 0;
    writer->offset = end;
    return false;
}

void pace_tensor_append(pace_tensor_writer *writer, const float *values, int64_t count) {
    pace_writer_write(writer->file, values, (size_t)count * sizeof *values);
}

pace_status pace_safetensors_write(pace_writer *file, json_t *metadata,
                                   void (*list)(pace_tensor_writer *writer, void *context),
                                   void *context, pace_error *error) {
    pace_tensor_writer writer = {.header = json_pack("{sO}", "__metadata__", metadata)};
    list(&writer, context);
    char *header = writer.failed ? NULL : json_dumps(writer.header, JSON_COMPACT);
    json_decref(writer.header);
    if (!header)
        return PACE_OUT_OF_MEMORY(error);

    const size_t length = strlen(header);
    const int64_t padded = pace_round_up((int64_t)length, 8); /* aligns the tensors */
    pace_writer_write(file, &padded, sizeof padded);
    pace_writer_write(file, header, length);
    pace_writer_write(file, "       ", (size_t)padded - length);
    free(header);
    list(&(pace_tensor_writer){.file = file}, context);
    return PACE_OK;
}

static pace_status damaged(const pace_tensor_file *file, const char *why, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is not a whole safetensors file: %s",
                     file->path.text, why);
}

static pace_status read_header(pace_tensor_file *file, const char *path, pace_error *error) {
    PACE_TRY(pace_path_format(&file->path, error, "%s", path));
    struct stat info;
    file->stream = fopen(path, "rbe");
    if (!file->stream || fstat(fileno(file->stream), &info) != 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    uint64_t length = 0;
    if (fread(&length, sizeof length, 1, file->stream) != 1)
        return damaged(file, "it has no header", error);
    if (length > MOST_HEADER_BYTES || (int64_t)(length + sizeof length) > info.st_size)
        return damaged(file, "its header claims more bytes than there can be", error);
    char *text = pace_allocate((int64_t)length, 1, "a file's header", error);
    if (!text)
        return PACE_ERROR_MEMORY;
    if (fread(text, 1, length, file->stream) == length)
        file->header = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    free(text);
    file->start = (int64_t)(length + sizeof length);
    file->size = info.st_size - file->start;
    return json_is_object(file->header) ? PACE_OK
                                        : damaged(file, "its header is no JSON object", error);
}

pace_status pace_tensor_file_open(pace_tensor_file **out, const char *path, pace_error *error) {
    *out = NULL;
    pace_tensor_file *file = calloc(1, sizeof *file);
    if (!file)
        return PACE_OUT_OF_MEMORY(error);
    const pace_status status = read_header(file, path, error);
    if (status == PACE_OK)
        *out = file;
    else
        pace_tensor_file_close(file);
    return status;
}

void pace_tensor_file_close(pace_tensor_file *file) {
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    json_decref(file->header);
    free(file);
}

const char *pace_tensor_file_metadata(const pace_tensor_file *file, const char *key) {
    return json_string_value(json_object_get(json_object_get(file->header, "__metadata__"), key));
}

pace_status pace_tensor_file_read(const pace_tensor_file *file, const char *name,
                                  pace_tensor_shape shape, float *values, pace_error *error) {
    const char *type = NULL;
    json_t *found_shape = NULL;
    json_int_t begin = 0, end = 0;
    if (json_unpack(json_object_get(file->header, name), "{ss so s[II]}", "dtype", &type, "shape",
                    &found_shape, "data_offsets", &begin, &end) != 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has no tensor \"%s\"", file->path.text, name);
    json_t *wanted_shape = shape_json(shape);
    const bool fits = json_equal(found_shape, wanted_shape) && strcmp(type, "F32") == 0;
    json_decref(wanted_shape);
    if (!fits)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: tensor \"%s\" is not %lld by %lld in F32",
                         file->path.text, name, (long long)shape.rows,
                         (long long)pace_max(shape.columns, 1));
    if (begin < 0 || end < begin || end > file->size || end - begin != bytes_of(shape))
        return damaged(file, "a tensor's bytes are not where its header says", error);
    if (fseeko(file->stream, file->start + begin, SEEK_SET) != 0 ||
        fread(values, 1, (size_t)(end - begin), file->stream) != (size_t)(end - begin))
        return damaged(file, "a tensor cannot be read", error);
    return PACE_OK;
}

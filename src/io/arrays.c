#include "io/arrays.h"

#include "io/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

enum { ALIGNMENT = 64 };

static void *elements_of(pace_array array) {
    void *elements = NULL;
    memcpy(&elements, array.store, sizeof elements);
    return elements;
}

static int64_t size_of(pace_array array) {
    return pace_times(array.count, array.element_size);
}

static json_int_t checksum_of(pace_array array) {
    return (json_int_t)crc32_z(0, elements_of(array), (size_t)size_of(array));
}

pace_status pace_arrays_write(pace_writer *file, const pace_arrays_kind *kind, json_t *description,
                              const pace_array *arrays, size_t count, pace_error *error) {
    json_t *header = json_object(), *checksums = json_object();
    json_int_t offset = 0;
    for (const pace_array *array = arrays; array < arrays + count; array++) {
        if (size_of(*array) == 0)
            continue;
        json_t *entry = json_pack("{ss s[II] s[II]}", "dtype", "U8", "shape",
                                  (json_int_t)array->count, (json_int_t)array->element_size,
                                  "data_offsets", offset, offset + size_of(*array));
        pace_json_set(&header, array->name, entry);
        pace_json_set(&checksums, array->name, json_integer(checksum_of(*array)));
        offset += size_of(*array);
    }
    pace_json_set(&description, "format", json_integer(kind->format));
    pace_json_set(&description, "crc32", checksums);
    char *described = pace_json_dump(description, JSON_COMPACT);
    json_decref(description);
    pace_json_set(&header, "__metadata__", json_pack("{ss}", kind->key, described));
    free(described);
    PACE_TRY(pace_safetensors_write_header(file, header, ALIGNMENT, error));
    for (size_t i = 0; i < count; i++)
        pace_writer_write(file, elements_of(arrays[i]), (size_t)size_of(arrays[i]));
    return PACE_OK;
}

pace_status pace_arrays_open(pace_arrays *arrays, const char *path, const pace_arrays_kind *kind,
                             pace_error *error) {
    *arrays = (pace_arrays){.kind = kind};
    PACE_TRY(pace_path_format(&arrays->path, error, "%s", path));
    PACE_TRY(pace_tensor_file_open(&arrays->file, path, error));
    const char *text = pace_tensor_file_metadata(arrays->file, kind->key);
    PACE_TRY(pace_json_load(&arrays->description, pace_cell_of(text ? text : ""), 0, NULL, error));
    const int64_t format = pace_arrays_number(arrays, "format");
    if (format < 1)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is not %s", path, kind->name);
    if (format > kind->format)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has format %lld, and this release reads up to %d; upgrade Paceline",
                         path, (long long)format, kind->format);
    return PACE_OK;
}

void pace_arrays_close(pace_arrays *arrays) {
    pace_tensor_file_close(arrays->file);
    json_decref(arrays->description);
    *arrays = (pace_arrays){0};
}

int64_t pace_arrays_number(const pace_arrays *arrays, const char *key) {
    const json_t *number = json_object_get(arrays->description, key);
    return json_is_integer(number) ? json_integer_value(number) : -1;
}

pace_status pace_arrays_refuse(const pace_arrays *arrays, const char *part, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is damaged: its \"%s\" cannot be right",
                     arrays->path.text, part);
}

static pace_status locate(pace_tensor_place *place, const pace_arrays *arrays, pace_array array,
                          pace_error *error) {
    if (pace_tensor_file_locate(arrays->file, array.name, place) && place->size == size_of(array))
        return PACE_OK;
    return pace_arrays_refuse(arrays, array.name, error);
}

pace_status pace_arrays_read(const pace_arrays *arrays, pace_array array, const char *folder,
                             pace_error *error) {
    pace_tensor_place place;
    if (size_of(array) == 0)
        return PACE_OK;
    PACE_TRY(locate(&place, arrays, array, error));
    PACE_TRY(pace_store_reserve(array.store, place.size, 1,
                                (pace_backing){folder, arrays->kind->name}, error));
    if (!pace_descriptor_read(place.descriptor, elements_of(array), place.size, place.offset))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read %s: %s", arrays->path.text,
                         strerror(errno));
    const json_t *sums = json_object_get(arrays->description, "crc32");
    if (json_integer_value(json_object_get(sums, array.name)) != checksum_of(array))
        return pace_arrays_refuse(arrays, array.name, error);
    return PACE_OK;
}

pace_status pace_arrays_map(const pace_arrays *arrays, pace_array array, pace_error *error) {
    pace_tensor_place place;
    if (size_of(array) == 0)
        return PACE_OK;
    PACE_TRY(locate(&place, arrays, array, error));
    if (place.offset % pace_min(array.element_size, sizeof(int64_t)) != 0)
        return pace_arrays_refuse(arrays, array.name, error);
    return pace_store_map(array.store, place.descriptor, place.offset, place.size, error);
}

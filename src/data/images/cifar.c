/* CIFAR's binary versions: records of one or two labels, and then 32 x 32 pixels in three planes.
 */
#include "data/images/indexer.h"

#include "base/cleanup.h"
#include "io/table/cell.h"

#include <stdlib.h>

enum { SIDE = 32, PIXEL_BYTES = 3 * SIDE * SIDE, BATCHES = 5 };

typedef struct version {
    const char *name;
    const char *train, *test, *class_names;
    const char *pickle, *download; /* a file of the Python version, and what to take instead */
    int label_bytes;               /* the last is the fine label */
    int classes;
} version;

static const version versions[] = {
    {"CIFAR-10", "data_batch_1.bin", "test_batch.bin", "batches.meta.txt", "test_batch",
     "cifar-10-binary.tar.gz", 1, 10},
    {"CIFAR-100", "train.bin", "test.bin", "fine_label_names.txt", "meta",
     "cifar-100-binary.tar.gz", 2, 100},
};

bool pace_is_cifar_file(const char *path) {
    return pace_name_matches(path, "*.bin") && !pace_file_is_image(path);
}

/* The file as it is named or with gzip's ending; NULL if neither is there. */
static const char *find_file(pace_image_indexer *indexer, const char *prefix, const char *name) {
    const char *path = pace_pool_format(indexer->texts, "%s%s", prefix, name);
    if (!pace_path_exists(path))
        path = pace_pool_format(indexer->texts, "%s.gz", path);
    return pace_path_exists(path) ? path : NULL;
}

static pace_status find(pace_image_indexer *indexer, const pace_listing *folder, const char *file,
                        pace_image_sources *sources) {
    if (file && pace_is_cifar_file(file))
        sources->parts[PACE_TRAIN_SET] = file;
    for (size_t i = 0; i < PACE_COUNT(versions) && !sources->parts[PACE_TRAIN_SET]; i++) {
        const version *kind = &versions[i];
        const char *train = file ? NULL : find_file(indexer, folder->prefix, kind->train);
        if (train) {
            sources->parts[PACE_TRAIN_SET] = kind->label_bytes == 1 ? folder->prefix : train;
            sources->parts[PACE_TEST_SET] = find_file(indexer, folder->prefix, kind->test);
        } else if (pace_listing_has(folder, kind->pickle, false) &&
                   (kind->label_bytes == 1 || pace_listing_has(folder, "train", false))) {
            return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                             "%s is the Python version of %s, which is not read; download and "
                             "unpack %s",
                             file ? file : folder->path, kind->name, kind->download);
        }
    }
    return PACE_OK;
}

/* By the usual name, or else by the length of the records. */
static const version *version_of(const pace_pack *pack) {
    if (pace_name_matches(pack->path, "*_batch*"))
        return &versions[0];
    const bool fits_only_ten =
        pack->size % (PIXEL_BYTES + 1) == 0 && pack->size % (PIXEL_BYTES + 2) != 0;
    return &versions[fits_only_ten ? 0 : 1];
}

/* One name a line. The first pack of a set names the classes for all. */
static pace_status read_class_names(pace_image_indexer *indexer, const char *pack,
                                    const version *kind) {
    pace_pool *texts = indexer->texts;
    const char *path = pace_pool_format(texts, "%.*s%s", (int)(pace_path_name(pack) - pack), pack,
                                        kind->class_names);
    PACE_AUTO_FREE char *bytes = NULL;
    size_t size = 0;
    PACE_TRY(pace_file_read(&bytes, &size, path, indexer->error));
    int count = 0;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        const pace_cell name = pace_cell_trim((pace_cell){bytes + start, (int64_t)(end - start)});
        if (name.length > 0 && count++ < kind->classes)
            indexer->label_names[count - 1] =
                pace_pool_format(texts, "%.*s", (int)name.length, name.text);
    }
    if (bytes && count != kind->classes)
        return PACE_FAIL(indexer->error, PACE_ERROR_INPUT, "%s names %d classes, where %s has %d",
                         path, count, kind->name, kind->classes);
    return PACE_OK;
}

static pace_status add_file(pace_image_indexer *indexer, const char *path) {
    pace_pack *pack = NULL;
    PACE_TRY(pace_indexer_open_pack(indexer, path, &pack));
    const version *kind = version_of(pack);
    pack->shape = (pace_image_shape){SIDE, SIDE, 3};
    pack->order = PACE_BY_PLANES;
    pack->start = kind->label_bytes;
    pack->stride = kind->label_bytes + PIXEL_BYTES;
    pack->count = pack->size / pack->stride;
    if (pack->size % pack->stride != 0)
        return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                         "%s is cut off, or not a CIFAR file: its %s bytes are no whole number of "
                         "records",
                         path, pace_format_integer(pack->size).text);
    const int64_t first = indexer->images->count;
    PACE_TRY(pace_indexer_add_pack(indexer, pack, pack->start - 1, pack->stride));
    if (!indexer->labelled)
        return PACE_OK;
    for (int64_t place = 0; place < pack->count; place++)
        if (indexer->images->labels[first + place] >= kind->classes)
            return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                             "%s is damaged, or not %s: record %s has the label %d", path,
                             kind->name, pace_format_integer(place).text,
                             indexer->images->labels[first + place]);
    const bool is_first_pack =
        !indexer->images->origins[0].pack || indexer->images->origin_count == 1;
    return is_first_pack ? read_class_names(indexer, path, kind) : PACE_OK;
}

/* `path` is a file, or with a closing slash the folder of CIFAR-10's five batches. */
static pace_status add(pace_image_indexer *indexer, const char *path) {
    const int64_t first = indexer->images->count;
    const bool is_folder = *pace_path_name(path) == '\0';
    if (!is_folder)
        PACE_TRY(add_file(indexer, path));
    for (int batch = 1; is_folder && batch <= BATCHES; batch++) {
        const char *name = pace_pool_format(indexer->texts, "data_batch_%d.bin", batch);
        const char *file = find_file(indexer, path, name);
        if (!file)
            return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                             "%s%s is missing; unpack %s again, or give one batch as a file", path,
                             name, versions[0].download);
        PACE_TRY(add_file(indexer, file));
    }
    return pace_indexer_name_labels(indexer, first, path);
}

const pace_set_format pace_cifar_format = {"cifar", find, add};

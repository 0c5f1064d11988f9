/* MNIST's format. A file is named STEM + "images" or "labels" + ... "idx" ..., and the stem says
 * which set and which part it belongs to: "train-", "t10k-", "emnist-digits-test-". */
#include "data/images/indexer.h"

#include "io/signature.h"

#include <string.h>

enum { UNSIGNED_BYTES = 0x08, MAX_AXES = 4, HEAD_BYTES = 32 };

typedef struct header {
    int axes;
    int64_t sizes[MAX_AXES];
    int64_t bytes;
} header;

bool pace_is_idx_file(const char *path) {
    return pace_name_matches(path, "*@(ubyte|idx?([1-4]))");
}

/* The length of the stem; -1 if the name is not that of an IDX file of this kind. */
static int stem_length(const char *name, const char *kind) {
    const char *found = strcasestr(name, kind);
    return found && pace_is_idx_file(name) ? (int)(found - name) : -1;
}

/* A plain file sorts before its gzip copy. */
static const char *find_file(pace_image_indexer *indexer, const pace_listing *folder,
                             const char *stem, const char *kind) {
    const size_t length = strlen(stem);
    for (int64_t i = 0; i < folder->count; i++) {
        const char *name = pace_listing_name(folder, i);
        if (!folder->entries[i].is_folder && stem_length(name, kind) == (int)length &&
            strncasecmp(name, stem, length) == 0)
            return pace_pool_format(indexer->texts, "%s%s", folder->prefix, name);
    }
    return NULL;
}

/* NULL if the name is not that of a file of images. */
static const char *stem_of(pace_image_indexer *indexer, const char *name) {
    const int length = stem_length(name, "images");
    return length < 0 ? NULL : pace_pool_format(indexer->texts, "%.*s", length, name);
}

static const char *find_test_images(pace_image_indexer *indexer, const pace_listing *folder,
                                    const char *stem) {
    static const char *const words[] = {"t10k", "test"};
    const char *train = stem ? strcasestr(stem, "train") : NULL, *found = NULL;
    for (size_t i = 0; train && !found && i < PACE_COUNT(words); i++)
        found = find_file(indexer, folder,
                          pace_pool_format(indexer->texts, "%.*s%s%s", (int)(train - stem), stem,
                                           words[i], train + strlen("train")),
                          "images");
    return found;
}

/* The stem of the folder's one training set, or else of its one set of any name. */
static pace_status choose_stem(pace_image_indexer *indexer, const pace_listing *folder,
                               const char **chosen) {
    for (int any = 0; any < 2 && !*chosen; any++)
        for (int64_t i = 0; i < folder->count; i++) {
            const char *name = pace_listing_name(folder, i);
            const char *stem = folder->entries[i].is_folder ? NULL : stem_of(indexer, name);
            if (!stem || !(any || strcasestr(stem, "train")))
                continue;
            if (*chosen && strcasecmp(stem, *chosen) != 0)
                return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                                 "%s holds several IDX sets; give one's images, such as %s%s",
                                 folder->path, folder->prefix, name);
            *chosen = stem;
        }
    return PACE_OK;
}

static pace_status find(pace_image_indexer *indexer, const pace_listing *folder, const char *file,
                        pace_image_sources *sources) {
    const char *stem = file ? stem_of(indexer, pace_path_name(file)) : NULL;
    if (!file)
        PACE_TRY(choose_stem(indexer, folder, &stem));
    if (file ? !pace_is_idx_file(file) : !stem)
        return PACE_OK;
    sources->parts[PACE_TRAIN_SET] = file ? file : find_file(indexer, folder, stem, "images");
    sources->parts[PACE_TEST_SET] = find_test_images(indexer, folder, stem);
    return PACE_OK;
}

static pace_status read_header(const pace_pack *file, header *head, pace_error *error) {
    uint8_t bytes[HEAD_BYTES] = {0};
    const int64_t count = pace_min(file->size, HEAD_BYTES);
    PACE_TRY(pace_pack_read(file, 0, bytes, count, error));
    *head = (header){.axes = bytes[3], .bytes = 4 + 4 * bytes[3]};
    if (bytes[0] != 0 || bytes[1] != 0 || head->axes < 1 || head->axes > MAX_AXES) {
        const char *name = count ? pace_signature_name(bytes, count) : "empty";
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is not an IDX file%s%s", file->path,
                         name ? ": it is " : "", name ? name : "");
    }
    if (bytes[2] != UNSIGNED_BYTES)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s holds numbers of type 0x%02X; only unsigned bytes (0x08) are read",
                         file->path, bytes[2]);
    int64_t values = 1;
    for (int axis = 0; axis < head->axes; axis++) {
        for (int i = 0; i < 4; i++)
            head->sizes[axis] = head->sizes[axis] << 8 | bytes[4 + 4 * axis + i];
        values = pace_times(values, head->sizes[axis]);
    }
    if (values != file->size - head->bytes)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is %s: its header announces %s bytes, and %s follow; get a new copy",
                         file->path, values > file->size - head->bytes ? "cut off" : "damaged",
                         pace_format_integer(values).text,
                         pace_format_integer(pace_max(file->size - head->bytes, 0)).text);
    return PACE_OK;
}

static pace_status describe_images(pace_pack *pack, pace_error *error) {
    header head;
    PACE_TRY(read_header(pack, &head, error));
    if (head.axes < 3)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s holds labels or vectors, and no images",
                         pack->path);
    pack->count = head.sizes[0];
    pack->shape =
        (pace_image_shape){head.sizes[1], head.sizes[2], head.axes > 3 ? head.sizes[3] : 1};
    const int64_t pixels = pace_times(pack->shape.height, pack->shape.width);
    if (pixels < 1 || pixels > PACE_MAX_PIXELS ||
        (pack->shape.channels != 1 && pack->shape.channels != 3))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s claims images of %s x %s pixels in %s channels; 1 or 3 channels are "
                         "read, as the last axis, and up to %s pixels",
                         pack->path, pace_format_integer(pack->shape.width).text,
                         pace_format_integer(pack->shape.height).text,
                         pace_format_integer(pack->shape.channels).text,
                         pace_format_integer(PACE_MAX_PIXELS).text);
    pack->start = head.bytes;
    pack->stride = pace_shape_bytes(pack->shape);
    /* EMNIST's files hold each image transposed, and nothing in them says so. */
    if (strncasecmp(pace_path_name(pack->path), "emnist", strlen("emnist")) == 0)
        pack->order = PACE_BY_COLUMNS;
    return PACE_OK;
}

static pace_status open_labels(pace_image_indexer *indexer, const char *images,
                               pace_pack **labels) {
    pace_listing folder;
    const char *stem = stem_of(indexer, pace_path_name(images));
    PACE_TRY(pace_listing_read_around(indexer, images, &folder));
    const char *path = stem ? find_file(indexer, &folder, stem, "labels") : NULL;
    if (!path)
        return PACE_FAIL(
            indexer->error, PACE_ERROR_INPUT,
            "%s has no labels: %simages-idx3-ubyte needs %slabels-idx1-ubyte beside it", images,
            stem ? stem : "NAME-", stem ? stem : "NAME-");
    return pace_pack_open(labels, path, PACE_PACK_MEMORY, indexer->monitor, indexer->error);
}

static pace_status add_labelled(pace_image_indexer *indexer, const pace_pack *images,
                                const pace_pack *labels) {
    header head;
    PACE_TRY(read_header(labels, &head, indexer->error));
    if (head.axes != 1)
        return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                         "%s has %d axes, where a list of labels has one", labels->path, head.axes);
    if (head.sizes[0] != images->count)
        return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                         "%s has %s labels for the %s images of %s", labels->path,
                         pace_format_integer(head.sizes[0]).text,
                         pace_format_integer(images->count).text, images->path);
    const int64_t first = indexer->images->count;
    PACE_TRY(pace_indexer_add_pack(indexer, labels, head.bytes, 1));
    return pace_indexer_name_labels(indexer, first, labels->path);
}

static pace_status add(pace_image_indexer *indexer, const char *path) {
    pace_pack *images = NULL;
    PACE_TRY(pace_indexer_open_pack(indexer, path, &images));
    PACE_TRY(describe_images(images, indexer->error));
    if (!indexer->labelled)
        return pace_indexer_add_pack(indexer, NULL, 0, 1);
    PACE_AUTO(pace_pack) labels = NULL;
    PACE_TRY(open_labels(indexer, path, &labels));
    return add_labelled(indexer, images, labels);
}

const pace_set_format pace_idx_format = {"idx", find, add};

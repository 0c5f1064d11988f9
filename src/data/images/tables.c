/* Images with their labels in tables, as on Kaggle and in Hugging Face's imagefolder. */
#include "data/images/label_table.h"

#include "base/cleanup.h"

#include <stdlib.h>

#define AUTO_LABELS PACE_CLEANUP(pace_label_table_close) pace_label_table

/* What a row may be, beside a row of a part. */
enum { UNMARKED = PACE_SUBSETS, SKIPPED };

static const char use[] = "the list of images";

static bool is_table(const char *name) {
    return pace_name_matches(name, "*.@(csv|tsv|jsonl|ndjson|parquet)");
}

typedef struct found_table {
    const char *path, *rival;
} found_table;

/* Keeps the table in `folder` that names images and is meant for `part`. In a part's own folder
 * every table is, and a table that is named for no part is for PACE_SUBSETS. */
static pace_status find_table(pace_image_indexer *indexer, const pace_listing *folder,
                              pace_subset part, bool is_own_folder, found_table *found) {
    for (int64_t i = 0; i < folder->count; i++) {
        const char *name = pace_listing_name(folder, i);
        if (!is_table(name) || pace_name_matches(name, "*submission*") ||
            (!is_own_folder && pace_part_in_name(pace_cell_of(name)) != part))
            continue;
        const char *path = pace_listing_path(indexer, folder, i);
        AUTO_LABELS labels;
        const pace_status status = pace_label_table_open(&labels, indexer, path);
        if (status != PACE_OK && status != PACE_ERROR_INPUT && status != PACE_ERROR_USAGE)
            return status;
        /* A table of a usual name is kept even if it cannot be read, so that its fault is told. */
        if (status == PACE_OK ? labels.image_column >= 0 && labels.table->column_count > 1
                              : status == PACE_ERROR_INPUT &&
                                    pace_name_matches(name, "@(train|labels|metadata).*"))
            *(found->path ? &found->rival : &found->path) = path;
    }
    return PACE_OK;
}

static pace_status find_part(pace_image_indexer *indexer, const pace_listing *folder,
                             pace_subset part, found_table *found) {
    PACE_TRY(find_table(indexer, folder, part, false, found));
    for (int64_t i = 0; i < folder->count && !found->path; i++) {
        if (pace_listing_part(folder, i) != part)
            continue;
        pace_listing own;
        PACE_TRY(pace_listing_read(indexer, pace_listing_path(indexer, folder, i), &own));
        PACE_TRY(find_table(indexer, &own, part, true, found));
    }
    if (!found->path && part == PACE_TRAIN_SET)
        PACE_TRY(find_table(indexer, folder, PACE_SUBSETS, false, found));
    return PACE_OK;
}

/* Whether a label column with a usual header gives two labels to the images of one of the folders
 * in `classes`. A table that cannot be read says nothing against the folders. */
static pace_status cuts_across(pace_image_indexer *indexer, const char *path,
                               const pace_listing *classes, bool *cuts) {
    AUTO_LABELS labels;
    PACE_TRY(pace_label_table_open(&labels, indexer, path));
    PACE_TRY(pace_label_table_load(&labels, (pace_texts_request){path}));
    const char *header = labels.rows.label_name;
    if (header && pace_text_hint(pace_cell_of(header)) < PACE_HINT_CLASS &&
        labels.table->column_count > 2)
        return PACE_OK;
    PACE_AUTO_FREE int32_t *seen = pace_allocate(classes->count, sizeof *seen, use, indexer->error);
    if (!seen)
        return PACE_ERROR_MEMORY;
    const size_t length = strlen(classes->prefix);
    for (int64_t row = 0; row < labels.rows.count && !*cuts; row++) {
        pace_path image;
        PACE_TRY(pace_label_table_image(&labels, row, &image));
        if (strncmp(image.text, classes->prefix, length) != 0)
            continue;
        char *name = image.text + length;
        name[strcspn(name, "/")] = '\0';
        const int64_t entry = pace_listing_find(classes, name);
        if (entry < 0 || !classes->entries[entry].is_folder)
            continue;
        *cuts = seen[entry] && seen[entry] != labels.rows.labels[row] + 1;
        seen[entry] = labels.rows.labels[row] + 1;
    }
    return PACE_OK;
}

/* Many sets have class folders and a table that says the same. */
static pace_status check_against_folders(pace_image_indexer *indexer, const char *path,
                                         const pace_listing *classes) {
    bool cuts = false;
    const pace_status status = cuts_across(indexer, path, classes, &cuts);
    if (!cuts)
        return status == PACE_ERROR_INPUT || status == PACE_ERROR_USAGE ? PACE_OK : status;
    return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                     "the labels in %s are not the folders in %s; give that table as the data to "
                     "train on its labels, or move it away to train on the folders",
                     path, classes->path);
}

static pace_status find(pace_image_indexer *indexer, const pace_listing *folder, const char *file,
                        pace_image_sources *sources) {
    if (indexer->split_v1 || (file && !is_table(file) && !pace_name_matches(file, "*.txt")))
        return PACE_OK;
    found_table found[PACE_SUBSETS] = {{file}};
    if (!file)
        PACE_TRY(find_part(indexer, folder, PACE_TRAIN_SET, found));
    if (!found->path)
        return PACE_OK;
    pace_listing classes;
    bool has_classes = false;
    if (!file && !indexer->columns.label && !indexer->columns.image)
        PACE_TRY(pace_find_class_folders(indexer, folder, &classes, &has_classes));
    if (has_classes)
        return check_against_folders(indexer, found->path, &classes);
    for (int part = 0; part < PACE_SUBSETS; part++) {
        if (!file && part != PACE_TRAIN_SET)
            PACE_TRY(find_part(indexer, folder, (pace_subset)part, &found[part]));
        if (found[part].rival)
            return PACE_FAIL(indexer->error, PACE_ERROR_INPUT,
                             "both %s and %s name images; give the table of training labels as "
                             "the data, and any for validation with --val",
                             found[part].path, found[part].rival);
        /* The table for training may mark rows for the other parts. */
        sources->parts[part] =
            found[part].path || indexer->images->class_count > 0 ? found[part].path : found->path;
    }
    return PACE_OK;
}

/* A competition's test.csv has no labels, though it may have other columns. */
static bool has_labels(const pace_label_table *labels, const char *header) {
    int64_t column = -1;
    return !header || !labels->table->has_header ||
           (pace_table_find(labels->table, header, "", &column, NULL) == PACE_OK &&
            labels->roles.columns[column].profile.present > 0);
}

/* The rows' images, whose paths lie one after another in `names`. */
typedef struct located {
    char *names;
    int64_t size, capacity;
    struct located_row {
        uint32_t place;
        int part;
    } * rows;
    int64_t counts[SKIPPED + 1];
    pace_interner paths;
    int32_t *labels; /* by a path's number */
} located;

static void free_located(located *self) {
    free(self->names);
    free(self->rows);
    free(self->labels);
    pace_interner_free(&self->paths);
}

static pace_status locate_row(located *self, pace_label_table *labels, int64_t row) {
    pace_error *error = labels->finder.indexer->error;
    const pace_texts *rows = &labels->rows;
    self->rows[row].part = SKIPPED;
    if (rows->cells[row * rows->width].length == 0 && labels->finder.indexer->columns.skip_blank) {
        self->counts[SKIPPED]++;
        return PACE_OK;
    }
    pace_path path;
    PACE_TRY(pace_label_table_image(labels, row, &path));
    const int64_t known = self->paths.count, size = (int64_t)strlen(path.text) + 1;
    uint32_t number = 0;
    PACE_TRY(pace_interner_add(&self->paths, pace_cell_of(path.text), &number, error));
    if (number < known && self->labels[number] != rows->labels[row])
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s gives %s both the labels %s and %s, and a classifier takes one for "
                         "each image; keep one row",
                         labels->table->name, path.text,
                         pace_cell_quote(pace_cell_of(rows->classes[self->labels[number]])).text,
                         pace_cell_quote(pace_cell_of(rows->classes[rows->labels[row]])).text);
    if (self->size + size > UINT32_MAX)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s names too many images", labels->table->name);
    self->labels[number] = rows->labels[row];
    self->rows[row] =
        (struct located_row){(uint32_t)self->size, pace_label_table_part(labels, row, path.text)};
    self->counts[self->rows[row].part]++;
    PACE_TRY(pace_reserve(&self->names, &self->capacity, self->size + size, 1, use, error));
    memcpy(self->names + self->size, path.text, (size_t)size);
    self->size += size;
    return PACE_OK;
}

/* A bit for each part whose rows are wanted. Rows of no part belong to the one that the table is
 * for, and a table for scoring is taken whole unless it has rows of several parts. */
static unsigned wanted_parts(const pace_image_indexer *indexer, const located *found,
                             bool is_again) {
    const unsigned unmarked = 1U << UNMARKED;
    if (is_again || indexer->part == PACE_TRAIN_SET)
        return 1U << indexer->part | (is_again ? 0 : unmarked);
    if (found->counts[indexer->part] > 0)
        return 1U << indexer->part | unmarked;
    const pace_subset other = indexer->part == PACE_VAL_SET ? PACE_TEST_SET : PACE_VAL_SET;
    return found->counts[other] > 0 ? 1U << other | unmarked : ~(1U << SKIPPED);
}

/* In training, only the classes of the rows from `first` on are made. */
static pace_status name_classes(pace_image_indexer *indexer, const pace_label_table *labels,
                                int64_t first) {
    pace_images *images = indexer->images;
    const pace_texts *rows = &labels->rows;
    PACE_AUTO_FREE int32_t *classes =
        pace_allocate(rows->class_count, sizeof *classes, use, indexer->error);
    if (!classes)
        return PACE_ERROR_MEMORY;
    for (int64_t image = first; image < images->count; image++)
        classes[images->labels[image]] = 1;
    for (int64_t i = 0; i < rows->class_count; i++)
        if (classes[i])
            PACE_TRY(pace_indexer_class(indexer,
                                        pace_pool_format(indexer->texts, "%s", rows->classes[i]),
                                        labels->table->name, &classes[i]));
    for (int64_t image = first; image < images->count; image++)
        images->labels[image] = classes[images->labels[image]];
    return PACE_OK;
}

static pace_status add_rows(pace_image_indexer *indexer, pace_label_table *labels, bool is_again) {
    const pace_texts *rows = &labels->rows;
    PACE_CLEANUP(free_located)
    located found = {.rows = pace_allocate(rows->count, sizeof *found.rows, use, indexer->error),
                     .labels =
                         pace_allocate(rows->count, sizeof *found.labels, use, indexer->error)};
    if (!found.rows || !found.labels)
        return PACE_ERROR_MEMORY;
    for (int64_t row = 0; row < rows->count; row++)
        PACE_TRY(locate_row(&found, labels, row));
    if (found.counts[SKIPPED] == rows->count)
        return PACE_FAIL(indexer->error, PACE_ERROR_INPUT, "%s names no images",
                         labels->table->name);
    if (found.counts[SKIPPED] > 0 && !is_again)
        pace_note(indexer->monitor, "%s: rows left out for want of an image's name: %s",
                  labels->table->name, pace_format_integer(found.counts[SKIPPED]).text);
    indexer->images->skipped = rows->skipped + found.counts[SKIPPED];
    if (indexer->part == PACE_TRAIN_SET)
        memcpy(indexer->table.rows, found.counts, sizeof indexer->table.rows);
    const pace_image_origin origin = {.prefix = "",
                                      .names = pace_pool_keep(indexer->texts, found.names)};
    found.names = NULL;
    pace_image_address address = {0};
    PACE_TRY(pace_indexer_add_origin(indexer, origin, &address.origin));
    const unsigned wanted = wanted_parts(indexer, &found, is_again);
    const int64_t first = indexer->images->count;
    for (int64_t row = 0; row < rows->count && !indexer->texts->exhausted; row++) {
        address.place = found.rows[row].place;
        if (wanted >> found.rows[row].part & 1)
            PACE_TRY(pace_indexer_add_image(indexer, address, rows->labels[row]));
    }
    return name_classes(indexer, labels, first);
}

static pace_status add(pace_image_indexer *indexer, const char *path) {
    const pace_images *images = indexer->images;
    const bool trains = indexer->part == PACE_TRAIN_SET;
    const bool is_again = path == indexer->table.path && !trains;
    if (is_again && indexer->table.rows[indexer->part] == 0)
        return PACE_OK;
    AUTO_LABELS labels;
    PACE_TRY(pace_label_table_open(&labels, indexer, path));
    if (!trains && !pace_part_is_given(indexer) &&
        !has_labels(&labels, indexer->table.label_name)) {
        pace_note(indexer->monitor, "%s is left out: it has no labels", path);
        return PACE_OK;
    }
    const pace_texts like = {.width = 1 + (labels.split_column >= 0),
                             .class_count = images->class_count,
                             .classes = images->classes,
                             .label_name = indexer->table.label_name};
    PACE_TRY(pace_label_table_load(
        &labels, (pace_texts_request){path, .like = trains || is_again ? NULL : &like,
                                      .monitor = is_again ? NULL : indexer->monitor,
                                      .adds_classes = indexer->adds_classes}));
    if (trains) {
        indexer->table.path = path;
        if (labels.rows.label_name)
            indexer->table.label_name =
                pace_pool_format(indexer->texts, "%s", labels.rows.label_name);
    }
    return add_rows(indexer, &labels, is_again);
}

const pace_set_format pace_table_format = {"table", find, add};

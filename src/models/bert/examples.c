#include "models/bert/examples.h"

#include "base/file.h"
#include "base/monitor.h"
#include "models/classifier.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* By default a tenth is held out, up to this many rows, which tell accuracy to about a point. */
enum { ENOUGH_VAL_ROWS = 2000 };

static pace_status list_rows(pace_examples *examples, bool *held_out,
                             const pace_bert_settings *settings, pace_error *error) {
    const pace_texts *texts = &examples->texts;
    const int64_t total = texts->count + examples->val_texts.count;
    const double share = settings->val_fraction > 0
                             ? settings->val_fraction
                             : fmin(0.1, ENOUGH_VAL_ROWS / (double)texts->count);
    if (total == texts->count)
        PACE_TRY(pace_texts_split(texts, share, pace_bert_key_for(settings, PACE_DRAW_SPLIT, 0),
                                  held_out, error));
    for (int64_t row = 0; row < texts->count; row++)
        if (!held_out[row])
            examples->rows[examples->train_count++] = row;
    for (int64_t row = 0; row < total; row++)
        if (row >= texts->count || held_out[row])
            examples->rows[examples->train_count + examples->val_count++] = row;
    return PACE_OK;
}

/* The one table in `folder` that is named one of `stems`; empty if there is none. */
static pace_status find_split(pace_path *found, const char *folder, const char *const *stems,
                              pace_error *error) {
    static const char *const endings[] = {"tsv", "csv", "tsv.gz", "csv.gz"};
    found->text[0] = '\0';
    for (; *stems; stems++) {
        for (size_t i = 0; i < PACE_COUNT(endings); i++) {
            pace_path path;
            PACE_TRY(pace_path_format(&path, error, "%s/%s.%s", folder, *stems, endings[i]));
            if (!pace_path_is_file(path.text))
                continue;
            if (found->text[0])
                return PACE_FAIL(error, PACE_ERROR_INPUT,
                                 "%s has both %s and %s; name the files, as in FILE --val FILE",
                                 folder, pace_path_name(found->text), pace_path_name(path.text));
            *found = path;
        }
    }
    return PACE_OK;
}

/* A folder stands for its splits, as GLUE lays them out. `val` is left empty without one. */
static pace_status find_files(pace_path *train, pace_path *val, const pace_model_setup *setup,
                              const pace_bert_options *options, pace_error *error) {
    PACE_TRY(pace_path_format(val, error, "%s", options->val ? options->val : ""));
    if (!pace_folder_holds(setup->data, "."))
        return pace_path_format(train, error, "%s", setup->data);
    PACE_TRY(find_split(train, setup->data, (const char *const[]){"train", NULL}, error));
    if (!train->text[0])
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "%s is a folder without train.tsv or train.csv; name a file of labelled text",
            setup->data);
    if (!options->val && options->val_fraction == 0)
        PACE_TRY(find_split(val, setup->data,
                            (const char *const[]){"dev", "val", "valid", "validation", NULL},
                            error));
    pace_note(setup->monitor, "training on %s%s%s", train->text,
              val->text[0] ? ", and validating on " : "", val->text);
    return PACE_OK;
}

pace_status pace_examples_read(pace_examples *examples, const pace_model_setup *setup,
                               const pace_bert_options *options, const pace_bert_settings *settings,
                               pace_error *error) {
    pace_path train, val;
    PACE_TRY(find_files(&train, &val, setup, options, error));
    pace_texts_request request = {train.text, options->text, options->label,
                                  .monitor = setup->monitor};
    PACE_TRY(pace_texts_load(&examples->texts, &request, error));
    request.path = val.text;
    request.like = &examples->texts;
    if (options->val || val.text[0])
        PACE_TRY(pace_texts_load(&examples->val_texts, &request, error));
    const int64_t total = examples->texts.count + examples->val_texts.count;
    examples->rows = pace_allocate(total, sizeof *examples->rows, "the rows", error);
    examples->order = pace_allocate(total, sizeof *examples->order, "the rows", error);
    bool *held_out = pace_allocate(total, sizeof *held_out, "the rows", error);
    const pace_status status = examples->rows && examples->order && held_out
                                   ? list_rows(examples, held_out, settings, error)
                                   : PACE_ERROR_MEMORY;
    free(held_out);
    if (status == PACE_OK)
        pace_note(setup->monitor, "%s rows to train on and %s to validate on, in %s classes",
                  pace_grouped(examples->train_count).text, pace_grouped(examples->val_count).text,
                  pace_grouped(examples->texts.class_count).text);
    return status;
}

pace_status pace_examples_tokenize(pace_examples *examples, const pace_pretrained *model,
                                   int64_t max_length, const pace_monitor *monitor,
                                   pace_error *error) {
    PACE_TRY(
        pace_corpus_add(&examples->corpus, &examples->texts, model, max_length, monitor, error));
    return pace_corpus_add(&examples->corpus, &examples->val_texts, model, max_length, monitor,
                           error);
}

void pace_examples_free(pace_examples *examples) {
    pace_texts_free(&examples->texts);
    pace_texts_free(&examples->val_texts);
    pace_corpus_free(&examples->corpus);
    free(examples->rows);
    free(examples->order);
}

void pace_examples_shuffle(pace_examples *examples, uint64_t key) {
    memcpy(examples->order, examples->rows, (size_t)examples->train_count * sizeof *examples->rows);
    pace_shuffle(examples->order, examples->train_count, key);
}

/* Two columns of labels may have the same classes, and only this tells their runs apart. */
static json_t *columns_json(const pace_texts *texts) {
    const int64_t *columns = texts->columns;
    return json_pack(texts->width == 2 ? "[III]" : "[II]", (json_int_t)columns[0],
                     (json_int_t)columns[1], (json_int_t)columns[2]);
}

json_t *pace_examples_json(const pace_examples *examples) {
    const pace_texts *texts = &examples->texts;
    return json_pack("{sI sI sI sI si so sI sI ss?}", "rows", (json_int_t)texts->count, "classes",
                     (json_int_t)texts->class_count, "train_rows",
                     (json_int_t)examples->train_count, "val_rows", (json_int_t)examples->val_count,
                     "text_columns", texts->width, "columns", columns_json(texts), "tokens",
                     (json_int_t)examples->corpus.starts[texts->count], "cut_rows",
                     (json_int_t)examples->corpus.cut, "val_sha256",
                     examples->val_texts.count ? examples->val_texts.sha256 : NULL);
}

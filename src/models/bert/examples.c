#include "models/bert/examples.h"

#include "base/file.h"
#include "base/monitor.h"
#include "models/classifier.h"

#include <stdlib.h>
#include <string.h>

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
                               const pace_bert_options *options, pace_error *error) {
    pace_path train, val;
    PACE_TRY(find_files(&train, &val, setup, options, error));
    pace_texts_request request = {train.text, options->text, options->label,
                                  .monitor = setup->monitor, .split_v1 = setup->split_v1};
    examples->split_v1 = setup->split_v1;
    PACE_TRY(pace_texts_load(&examples->texts, &request, error));
    request.path = val.text;
    request.like = &examples->texts;
    if (options->val || val.text[0])
        PACE_TRY(pace_texts_load(&examples->val_texts, &request, error));
    return PACE_OK;
}

static void take_fingerprints(pace_fingerprint *fingerprints, const pace_examples *examples,
                              uint64_t seed) {
    const pace_texts *texts = &examples->texts;
    const pace_corpus *corpus = &examples->corpus;
    for (int64_t row = 0; row < corpus->count; row++) {
        uint64_t stored = seed;
        for (int i = 0; i < texts->width && row < texts->count; i++) {
            const pace_cell cell = texts->cells[row * texts->width + i];
            stored = pace_hash_bytes(stored, cell.text, cell.length);
        }
        const int64_t start = corpus->starts[row], tokens = corpus->starts[row + 1] - start;
        const uint64_t seen =
            pace_hash_bytes(pace_hash_bytes(0, corpus->types + start, tokens), corpus->ids + start,
                            tokens * (int64_t)sizeof *corpus->ids);
        fingerprints[row] = (pace_fingerprint){stored, examples->split_v1 ? stored : seen};
    }
}

pace_status pace_examples_split(pace_examples *examples, const pace_pretrained *model,
                                const pace_bert_settings *settings, const pace_monitor *monitor,
                                pace_error *error) {
    const pace_texts *texts = &examples->texts, *val = &examples->val_texts;
    pace_corpus *corpus = &examples->corpus;
    PACE_TRY(pace_corpus_add(corpus, texts, model, settings->max_length, monitor, error));
    PACE_TRY(pace_corpus_add(corpus, val, model, settings->max_length, monitor, error));
    examples->order = pace_allocate(texts->count, sizeof *examples->order, "the rows", error);
    pace_fingerprint *fingerprints =
        examples->order ? pace_allocate(corpus->count, sizeof *fingerprints, "the split", error)
                        : NULL;
    if (!fingerprints)
        return PACE_ERROR_MEMORY;
    take_fingerprints(fingerprints, examples, pace_bert_key_for(settings, PACE_DRAW_SPLIT, 0));
    const pace_partition_request request = {{texts->count, val->count},
                                            fingerprints,
                                            corpus->labels,
                                            texts->class_count,
                                            settings->val_fraction,
                                            examples->split_v1,
                                            "rows",
                                            "tokens",
                                            monitor};
    const pace_status status = pace_partition_make(&examples->partition, &request, error);
    free(fingerprints);
    PACE_TRY(status);
    examples->rows = examples->partition.samples;
    examples->train_count = examples->partition.counts[PACE_TRAIN_SET];
    examples->val_count = examples->partition.counts[PACE_VAL_SET];
    pace_note(monitor, "%s rows to train on and %s to validate on, in %s classes",
              pace_grouped(examples->train_count).text, pace_grouped(examples->val_count).text,
              pace_grouped(texts->class_count).text);
    return PACE_OK;
}

void pace_examples_free(pace_examples *examples) {
    pace_texts_free(&examples->texts);
    pace_texts_free(&examples->val_texts);
    pace_corpus_free(&examples->corpus);
    free(examples->partition.samples);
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
    json_t *data = json_pack(
        "{sI sI sI sI si so sI sI ss?}", "rows", (json_int_t)texts->count, "classes",
        (json_int_t)texts->class_count, "train_rows", (json_int_t)examples->train_count, "val_rows",
        (json_int_t)examples->val_count, "text_columns", texts->width, "columns",
        columns_json(texts), "tokens", (json_int_t)examples->corpus.starts[texts->count],
        "cut_rows", (json_int_t)examples->corpus.cut, "val_sha256",
        examples->val_texts.count ? examples->val_texts.sha256 : NULL);
    return examples->split_v1
               ? data
               : pace_partition_describe(&examples->partition, examples->val_texts.sha256, data);
}

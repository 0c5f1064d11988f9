/* Predicting with a model of the BERT family. */
#include "inference/classifier/predictor.h"

#include "io/json.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SEQUENCES = 256 };

static pace_status check_classifier(const pace_pretrained *source, const char *model,
                                    pace_error *error) {
    const char *problem = pace_json_text_at(source->json, "problem_type");
    if (!pace_pretrained_has_head(source))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is no classifier of whole texts; fine-tune it first: paceline train "
                         "bert DATA --model %s",
                         model, model);
    if (source->config.classes == 1 ||
        (problem && strcmp(problem, "single_label_classification") != 0))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is a model for %s, and Paceline predicts one class a row", model,
                         source->config.classes == 1 ? "regression" : problem);
    return PACE_OK;
}

pace_status pace_text_predictor_open(pace_predictor *predictor, const pace_predictor_setup *setup,
                                     pace_error *error) {
    pace_pretrained *source = &predictor->text.source;
    PACE_TRY(pace_pretrained_open(source, setup->folder, predictor->monitor, error));
    PACE_TRY(check_classifier(source, setup->name, error));
    const int64_t trained = json_integer_value(pace_json_at(source->json, "paceline.max_length"));
    PACE_TRY(pace_pretrained_length(&predictor->text.max_length, source,
                                    setup->max_length ? setup->max_length : trained, 1, error));
    const pace_bert_setup own = {setup->machine.isa, setup->machine.threads,
                                 setup->machine.precision == PACE_PRECISION_BF16,
                                 .room = pace_bert_room(MAX_SEQUENCES, predictor->text.max_length)};
    PACE_TRY(pace_bert_network_open(&predictor->text.network, &source->config, own, error));
    return pace_pretrained_load(&predictor->text.network, source, (pace_head_init){0}, error);
}

static pace_status classify(pace_prediction *predictions, pace_predictor *predictor,
                            const pace_texts *texts, pace_error *error) {
    pace_corpus corpus = {0};
    PACE_TRY(pace_pretrained_length(&predictor->text.max_length, &predictor->text.source,
                                    predictor->text.max_length, texts->width,
                                    error)); /* a pair needs more */
    pace_class_choice *choices =
        pace_allocate(texts->count, sizeof *choices, "the predictions", error);
    if (!choices)
        return PACE_ERROR_MEMORY;
    const pace_tokenizing how =
        pace_pretrained_tokenizing(&predictor->text.source, predictor->text.max_length);
    pace_status status = pace_corpus_add(&corpus, texts, how, predictor->monitor, error);
    if (status == PACE_OK)
        status = pace_bert_classify(choices, &predictor->text.network,
                                    (pace_corpus_rows){&corpus, NULL, corpus.count}, "predicting",
                                    predictor->monitor, error);
    for (int64_t i = 0; i < texts->count && status == PACE_OK; i++)
        predictions[i] = pace_prediction_of(
            predictor, texts->blank && texts->blank[i] ? (pace_class_choice){-1} : choices[i]);
    pace_corpus_free(&corpus);
    free(choices);
    return status;
}

pace_status pace_predict_texts(pace_prediction *predictions, pace_predictor *predictor,
                               const char *const *texts, const char *const *seconds, size_t count,
                               pace_error *error) {
    if (!predictor || (count > 0 && (!predictions || !texts)))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "`predictions`, `predictor` and `texts` must not be NULL");
    if (predictor->is_image_model)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "this model classifies images, not texts");
    pace_texts rows = {(int64_t)count, seconds ? 2 : 1};
    rows.cells =
        pace_allocate(pace_times(rows.count, rows.width), sizeof *rows.cells, "the texts", error);
    pace_status status = rows.cells ? PACE_OK : PACE_ERROR_MEMORY;
    for (int64_t i = 0; status == PACE_OK && i < rows.count * rows.width; i++) {
        const char *text = (seconds && i % 2 ? seconds : texts)[i / rows.width];
        if (text)
            rows.cells[i] = pace_cell_trim(pace_cell_of(text)); /* as a table's cells are */
        else
            status = PACE_FAIL(error, PACE_ERROR_USAGE, "text %lld is NULL",
                               (long long)(i / rows.width));
    }
    status = status ? status : classify(predictions, predictor, &rows, error);
    free(rows.cells);
    return status;
}

pace_status pace_predict_text_rows(pace_predicted_rows *rows, pace_predictor *predictor,
                                   const char *data, const pace_predict_options *options,
                                   pace_error *error) {
    if (options->more && options->more[0])
        return PACE_FAIL(error, PACE_ERROR_USAGE, "a model of texts reads one table at a time");
    pace_texts texts;
    const pace_texts_request request = {data, options->text, .monitor = predictor->monitor};
    PACE_TRY(pace_texts_load_alike(
        &texts, request, json_object_get(predictor->text.source.json, "paceline"), error));
    rows->count = texts.count;
    rows->predictions =
        pace_allocate(texts.count, sizeof *rows->predictions, "the predictions", error);
    const pace_status status = rows->predictions
                                   ? classify(rows->predictions, predictor, &texts, error)
                                   : PACE_ERROR_MEMORY;
    pace_texts_free(&texts);
    return status;
}

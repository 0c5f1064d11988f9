#include "predict/predictor.h"

#include "io/json.h"
#include "meter/machine.h"
#include "models/options.h"
#include "ops/team.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SEQUENCES = 256 };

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

static pace_status name_classes(pace_predictor *predictor, pace_error *error) {
    const int64_t count = predictor->source.config.classes;
    predictor->classes = pace_allocate(count, sizeof *predictor->classes, "the classes", error);
    for (int64_t i = 0; predictor->classes && i < count; i++) {
        const char *name = pace_bert_class_name(predictor->source.json, i);
        predictor->classes[i] =
            name ? name : pace_pool_format(&predictor->names, "LABEL_%lld", (long long)i);
    }
    return predictor->classes && !predictor->names.exhausted ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status build(pace_predictor *predictor, const char *model,
                         const pace_predictor_options *given, pace_error *error) {
    pace_pretrained *source = &predictor->source;
    pace_predictor_options options;
    pace_bert_setup setup = {0};
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(pace_isa_choose(&setup.isa, error));
    PACE_TRY(pace_check_hardware(options.threads, options.precision, setup.isa, error));
    predictor->monitor = options.monitor;
    PACE_TRY(pace_pretrained_open(source, model, options.monitor, error));
    PACE_TRY(check_classifier(source, model, error));
    PACE_TRY(name_classes(predictor, error));
    const int64_t trained = json_integer_value(pace_json_at(source->json, "paceline.max_length"));
    PACE_TRY(pace_pretrained_length(&predictor->max_length, source,
                                    options.max_length ? options.max_length : trained, 1, error));
    setup.threads =
        (int)(options.threads ? options.threads
                              : pace_min(pace_machine_describe().cores, PACE_MOST_THREADS));
    setup.bf16 = options.precision == PACE_PRECISION_BF16;
    setup.room = pace_corpus_room(MOST_SEQUENCES, predictor->max_length);
    PACE_TRY(pace_bert_network_open(&predictor->network, &source->config, setup, error));
    return pace_pretrained_load(&predictor->network, source, (pace_head_plan){0}, error);
}

pace_status pace_predictor_open(pace_predictor **out, const char *model,
                                const pace_predictor_options *options, pace_error *error) {
    if (!out || !model)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `model` must not be NULL");
    pace_predictor *predictor = pace_allocate(1, sizeof *predictor, "the predictor", error);
    const pace_status status =
        predictor ? build(predictor, model, options, error) : PACE_ERROR_MEMORY;
    if (status != PACE_OK)
        pace_predictor_free(predictor);
    *out = status == PACE_OK ? predictor : NULL;
    return status;
}

void pace_predictor_free(pace_predictor *predictor) {
    if (!predictor)
        return;
    pace_bert_network_free(&predictor->network);
    pace_pretrained_free(&predictor->source);
    pace_pool_free(&predictor->names);
    free(predictor->classes);
    free(predictor);
}

pace_status pace_predictor_run(pace_prediction *predictions, pace_predictor *predictor,
                               const pace_texts *texts, pace_error *error) {
    pace_corpus corpus = {0};
    PACE_TRY(pace_pretrained_length(&predictor->max_length, &predictor->source,
                                    predictor->max_length, texts->width,
                                    error)); /* a pair needs more */
    pace_class_choice *choices =
        pace_allocate(texts->count, sizeof *choices, "the predictions", error);
    if (!choices)
        return PACE_ERROR_MEMORY;
    pace_status status = pace_corpus_add(&corpus, texts, &predictor->source, predictor->max_length,
                                         predictor->monitor, error);
    if (status == PACE_OK)
        status = pace_corpus_classify(choices, &predictor->network,
                                      (pace_corpus_rows){&corpus, NULL, corpus.count}, "predicting",
                                      predictor->monitor, error);
    for (int64_t i = 0; i < texts->count && status == PACE_OK; i++)
        predictions[i] =
            (pace_prediction){predictor->classes[choices[i].best], choices[i].probability};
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
    pace_texts rows = {(int64_t)count, seconds ? 2 : 1};
    rows.cells =
        pace_allocate(pace_times(rows.count, rows.width), sizeof *rows.cells, "the texts", error);
    pace_status status = rows.cells ? PACE_OK : PACE_ERROR_MEMORY;
    for (int64_t i = 0; status == PACE_OK && i < rows.count * rows.width; i++) {
        const char *text = (seconds && i % 2 ? seconds : texts)[i / rows.width];
        if (text)
            rows.cells[i] = pace_cell_of(text);
        else
            status = PACE_FAIL(error, PACE_ERROR_USAGE, "text %lld is NULL",
                               (long long)(i / rows.width));
    }
    status = status ? status : pace_predictor_run(predictions, predictor, &rows, error);
    free(rows.cells);
    return status;
}

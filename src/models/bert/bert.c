/* Fine-tuning, as the training loop sees it. */
#include "models/bert/bert.h"

#include "base/monitor.h"
#include "base/random.h"
#include "data/texts/dataset.h"
#include "io/json.h"
#include "models/bert/pretrained.h"
#include "models/classifier.h"
#include "models/options.h"
#include "models/weights.h"
#include "nn/optimisers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The options of a fine-tuning run, checked and with their defaults filled in. */
typedef struct bert_settings {
    const char *model;
    int64_t batch, accumulate; /* a rank takes batch × accumulate rows per step */
    int64_t global_batch;
    int64_t max_length; /* 0 until the model is known */
    double learning_rate, weight_decay, warm_up, clip, val_fraction;
    double dropout; /* NaN for the model's own */
    uint64_t seed;
} bert_settings;

enum { EPOCHS = 3, USUAL_BATCH = 32, MAX_BATCH = 1000 * 1000 };
enum { DRAW_HEAD, DRAW_SPLIT, DRAW_ORDER, DRAW_MASKS }; /* the seed's streams */

typedef struct bert_model {
    pace_model model;
    const pace_monitor *monitor;
    pace_ranks *ranks;
    bert_settings settings;
    pace_text_dataset data;
    int64_t *order;       /* of the training rows */
    int64_t shuffled_for; /* an epoch, or -1 */
    pace_pretrained source;
    pace_sidecar tokenizer_files[PACE_MAX_SIDECARS];
    pace_bert_network network;
    pace_adamw adamw;
    pace_class_choice *choices; /* by validation row of this rank's */
} bert_model;

static pace_status advance(pace_model *model, pace_steps steps, pace_losses *losses,
                           pace_error *error) {
    bert_model *bert = (bert_model *)model;
    const uint64_t seed = bert->settings.seed;
    if (bert->shuffled_for != steps.epoch) {
        memcpy(bert->order, bert->data.partition.samples,
               (size_t)model->epoch_samples * sizeof *bert->order);
        pace_shuffle(bert->order, model->epoch_samples,
                     pace_stream_key(seed, DRAW_ORDER, steps.epoch));
    }
    bert->shuffled_for = steps.epoch;
    for (int64_t step = steps.first; step < steps.first + steps.count; step++) {
        const int64_t number =
            steps.epoch * pace_ceil_div(model->epoch_samples, model->batch) + step + 1;
        const pace_corpus_rows rows = {
            &bert->data.corpus, bert->order + step * model->batch,
            pace_min(model->batch, model->epoch_samples - step * model->batch)};
        const double loss = pace_bert_find_gradients(&bert->network, rows,
                                                     pace_stream_key(seed, DRAW_MASKS, number));
        PACE_TRY(pace_device_status(&bert->network.device, error));
        losses->sum +=
            isfinite(pace_adamw_step(&bert->adamw, steps.learning_rate, number)) ? loss : NAN;
        const pace_range own = pace_ranks_share(bert->ranks, (pace_range){0, rows.count});
        losses->samples += own.end - own.begin;
    }
    return PACE_OK;
}

static pace_samples samples_of(const pace_text_dataset *data, pace_subset part) {
    const int64_t *counts = data->partition.counts;
    const int64_t first = part == PACE_VAL_SET ? counts[PACE_TRAIN_SET] : 0;
    return (pace_samples){data->corpus.labels,
                          data->texts.class_count,
                          {first, first + counts[part]},
                          data->partition.samples};
}

static pace_status evaluate(pace_model *model, pace_split split, json_t *scores,
                            pace_error *error) {
    bert_model *bert = (bert_model *)model;
    if (split == PACE_TEST)
        return PACE_OK;
    pace_samples own = samples_of(&bert->data, PACE_VAL_SET);
    own.places = pace_ranks_share(bert->ranks, own.places);
    const pace_corpus_rows rows = {&bert->data.corpus, own.list + own.places.begin,
                                   pace_range_size(own.places)};
    PACE_TRY(pace_bert_classify(bert->choices, &bert->network, rows, "validating", bert->monitor,
                                error));
    return pace_classifier_score(scores, own, bert->choices, bert->ranks, error);
}

static pace_status score_baselines(pace_model *model, json_t *baselines, pace_error *error) {
    const pace_text_dataset *data = &((bert_model *)model)->data;
    return pace_classifier_score_baseline(baselines, samples_of(data, PACE_TRAIN_SET),
                                          samples_of(data, PACE_VAL_SET), error);
}

static void save(pace_model *model, bool checkpoint, pace_tensor_writer *writer) {
    const pace_bert_network *network = &((bert_model *)model)->network;
    pace_weights_save(&network->parameters, checkpoint, writer);
    /* No classifier reads this, but without it Transformers warns that the model is untrained. */
    const int64_t width = network->config.shape.width;
    if (!checkpoint && network->config.family->relative &&
        pace_tensor_begin(writer, "transformer.mask_emb", (pace_tensor_shape){1, 1, width}))
        for (int64_t i = 0; i < width; i++)
            pace_tensor_append(writer, &(float){0}, 1);
}

static pace_status load(pace_model *model, const pace_tensor_file *file, int64_t steps,
                        pace_error *error) {
    (void)steps;
    bert_model *bert = (bert_model *)model;
    PACE_TRY(pace_weights_load(&bert->network.parameters, true, file, error));
    pace_bert_network_round(&bert->network);
    pace_adamw_resume(&bert->adamw);
    return PACE_OK;
}

static void free_bert(pace_model *model) {
    bert_model *bert = (bert_model *)model;
    pace_model_release_json(model);
    for (int i = 0; i < PACE_MAX_SIDECARS; i++)
        free(bert->tokenizer_files[i].bytes);
    free(bert->choices);
    pace_chunks_free(&bert->adamw.chunks);
    pace_bert_network_free(&bert->network);
    pace_pretrained_free(&bert->source);
    pace_text_dataset_free(&bert->data);
    free(bert->order);
    free(bert);
}

static pace_status settle(bert_settings *settings, const pace_model_setup *setup,
                          const pace_bert_options *options, pace_error *error) {
    bert_settings *s = settings;
    *s = (bert_settings){
        .model = options->model ? options->model : "distilbert/distilbert-base-uncased",
        .max_length = options->max_length,
        .learning_rate = setup->learning_rate > 0 ? setup->learning_rate : 3e-5,
        .seed = setup->seed,
    };
    PACE_TRY(pace_settle_count(&s->batch, "--batch", setup->batch, USUAL_BATCH, MAX_BATCH, error));
    PACE_TRY(pace_settle_count(&s->accumulate, "--accumulate", options->accumulate, 1, MAX_BATCH,
                               error));
    s->global_batch = setup->global_batch
                          ? setup->global_batch
                          : s->batch * s->accumulate * pace_ranks_count(setup->ranks);
    PACE_TRY(pace_settle_number(&s->weight_decay, "--weight-decay", options->weight_decay, 0.01,
                                1000, error));
    PACE_TRY(pace_settle_number(&s->warm_up, "--warm-up", options->warm_up, 0.06, 1, error));
    PACE_TRY(pace_settle_number(&s->clip, "--clip", options->clip, 1, 1e9, error));
    PACE_TRY(pace_settle_number(&s->dropout, "--dropout", options->dropout, NAN, 1, error));
    return pace_settle_val_fraction(&s->val_fraction, options->val_fraction, options->val, error);
}

static json_t *settings_json(const bert_settings *settings) {
    return json_pack("{so sI sI sf sf sf so}", "model", pace_json_text(settings->model),
                     "max_length", (json_int_t)settings->max_length, "accumulate",
                     (json_int_t)settings->accumulate, "weight_decay", settings->weight_decay,
                     "warm_up", settings->warm_up, "clip", settings->clip, "dropout",
                     pace_json_number(settings->dropout));
}

/* Transformers' configuration, with what `predict` needs under a key of our own. */
static json_t *config_json(const bert_model *bert) {
    const pace_texts *texts = &bert->data.texts;
    json_t *config = pace_bert_config_for(bert->source.json, bert->source.config.family,
                                          texts->classes, texts->class_count);
    json_t *own = json_pack("{si sI}", "format", PACE_BERT_FORMAT, "max_length",
                            (json_int_t)bert->settings.max_length);
    pace_json_merge(&own, pace_texts_layout_json(texts, bert->data.request.split_v1));
    pace_json_set(&config, "paceline", own);
    return config;
}

static pace_status describe(bert_model *bert, pace_error *error) {
    static const pace_model_calls calls = {advance, evaluate, score_baselines,
                                           save,    load,     free_bert};
    const bert_settings *settings = &bert->settings;
    bert->model = (pace_model){
        .calls = &calls,
        .unit = "rows",
        .metric = "accuracy",
        .chance_loss = log((double)bert->data.texts.class_count),
        .data_sha256 = bert->data.texts.sha256,
        .split_v1_sha256 = bert->data.request.split_v1 ? NULL : bert->data.texts.sha256,
        .epoch_samples = bert->data.partition.counts[PACE_TRAIN_SET],
        .chunk_steps = 1,
        .batch = settings->global_batch,
        .learning_rate = settings->learning_rate,
        .schedule = {PACE_LINEAR_DECAY, settings->warm_up},
        .bf16 = bert->network.setup.bf16,
        .threads = bert->network.setup.threads,
        .epochs = EPOCHS,
        .patience = PACE_OFF,
        .parameter_count = pace_parameters_count(&bert->network.parameters),
        .settings = settings_json(settings),
        .data = pace_text_dataset_json(&bert->data),
        .config = config_json(bert),
        .sidecars = bert->tokenizer_files,
    };
    return bert->model.settings && bert->model.data && bert->model.config
               ? PACE_OK
               : PACE_OUT_OF_MEMORY(error);
}

static pace_status build_network(bert_model *bert, const pace_model_setup *setup,
                                 pace_error *error) {
    const bert_settings *settings = &bert->settings;
    pace_bert_config config = bert->source.config;
    config.classes = bert->data.texts.class_count;
    if (!isnan(settings->dropout))
        pace_bert_config_set_dropout(&config, settings->dropout);
    if (setup->precision == PACE_PRECISION_AUTO && pace_isa_has_fast_bf16(setup->isa))
        pace_note(setup->monitor,
                  "this trains in fp32; --precision bf16 is faster on this processor");
    const pace_bert_setup own = {setup->isa,
                                 setup->threads ? setup->threads : setup->cores,
                                 setup->precision == PACE_PRECISION_BF16,
                                 true,
                                 pace_bert_room(settings->batch, bert->data.corpus.longest),
                                 setup->ranks};
    const bool keeps_head =
        pace_pretrained_has_head(&bert->source) &&
        pace_classifier_keeps_head(bert->source.json, bert->source.config.classes,
                                   bert->data.texts.classes, config.classes, setup->monitor);
    const pace_head_init head = {!keeps_head, pace_stream_key(settings->seed, DRAW_HEAD, 0)};
    PACE_TRY(pace_bert_network_open(&bert->network, &config, own, error));
    PACE_TRY(pace_pretrained_load(&bert->network, &bert->source, head, error));
    pace_device_populate(&bert->network.device, &bert->network.arena);
    bert->adamw = (pace_adamw){settings->weight_decay, settings->clip};
    PACE_TRY(pace_chunks_open(&bert->adamw.chunks, &bert->network.parameters, &bert->network.device,
                              error));
    const int64_t *counts = bert->data.partition.counts;
    bert->order = pace_allocate(counts[PACE_TRAIN_SET], sizeof *bert->order, "the rows", error);
    bert->choices =
        pace_allocate(counts[PACE_VAL_SET], sizeof *bert->choices, "the validation", error);
    return bert->order && bert->choices ? PACE_OK : PACE_ERROR_MEMORY;
}

/* Transformers 5 gives a model its token types only if the tokenizer's class or its settings ask
 * for them, and XLNet's class does not. The text is added to, not parsed, since it may hold
 * integers that jansson cannot. */
static pace_status ask_for_token_types(pace_sidecar *file, const char *path, pace_error *error) {
    static const char names[] =
        "\n  \"model_input_names\": [\"input_ids\", \"token_type_ids\", \"attention_mask\"]\n}\n";
    char *old = NULL, *text = NULL;
    if (file->bytes)
        PACE_TRY(pace_text_read(&old, path, error));
    const char *start = old && strchr(old, ':') ? old : "{}", *end = strrchr(start, '}');
    int size = 0;
    if (end && !strstr(start, "\"token_type_ids\"")) {
        while (end > start && strchr(" \t\r\n", end[-1]))
            end--;
        size =
            asprintf(&text, "%.*s%s%s", (int)(end - start), start, start == old ? "," : "", names);
    }
    if (size > 0) {
        free(file->bytes);
        *file = (pace_sidecar){file->name, text, (size_t)size};
    }
    free(old);
    return size < 0 ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

/* They are read now, since the model's folder may be gone by the time that training ends. */
static pace_status keep_tokenizer_files(bert_model *bert, pace_error *error) {
    const pace_bert_config *config = &bert->source.config;
    const bool typed_pairs = config->types > 1 && bert->data.texts.width == 2;
    for (int i = 0; pace_bert_tokenizer_files[i]; i++) {
        pace_sidecar *file = &bert->tokenizer_files[i];
        pace_path path;
        file->name = pace_bert_tokenizer_files[i];
        PACE_TRY(pace_path_format(&path, error, "%s/%s", bert->source.folder.text, file->name));
        PACE_TRY(pace_file_read(&file->bytes, &file->size, path.text, error));
        /* A BERT without settings must not gain any: they would put its text in lower case. */
        if (strcmp(file->name, "tokenizer_config.json") == 0 &&
            (config->family->relative || (typed_pairs && file->bytes)))
            PACE_TRY(ask_for_token_types(file, path.text, error));
    }
    return PACE_OK;
}

static pace_status build(bert_model *bert, const pace_model_setup *setup, const void *given,
                         pace_error *error) {
    pace_bert_options options;
    bert_settings *settings = &bert->settings;
    bert->monitor = setup->monitor;
    bert->ranks = setup->ranks;
    bert->shuffled_for = -1;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(settle(settings, setup, &options, error));
    bert->data = (pace_text_dataset){{setup->data, options.text, options.label,
                                      .monitor = setup->monitor, .split_v1 = setup->split_v1},
                                     settings->val_fraction};
    PACE_TRY(pace_text_dataset_read(&bert->data, options.val, error));
    PACE_TRY(pace_pretrained_open(&bert->source, settings->model, setup->monitor, error));
    PACE_TRY(pace_pretrained_length(&settings->max_length, &bert->source, options.max_length,
                                    bert->data.texts.width, error));
    PACE_TRY(pace_text_dataset_split(
        &bert->data, pace_pretrained_tokenizing(&bert->source, settings->max_length),
        pace_stream_key(settings->seed, DRAW_SPLIT, 0), error));
    PACE_TRY(build_network(bert, setup, error));
    PACE_TRY(keep_tokenizer_files(bert, error));
    return describe(bert, error);
}

pace_status pace_bert_open(pace_model **out, const pace_model_setup *setup, const void *options,
                           pace_error *error) {
    bert_model *bert = pace_allocate(1, sizeof *bert, "the model", error);
    const pace_status status = bert ? build(bert, setup, options, error) : PACE_ERROR_MEMORY;
    *out = status == PACE_OK ? &bert->model : NULL;
    if (bert && status != PACE_OK)
        free_bert(&bert->model);
    return status;
}

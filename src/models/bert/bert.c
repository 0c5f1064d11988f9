/* Fine-tuning, as the training loop sees it. */
#include "base/cleanup.h"
#include "base/monitor.h"
#include "base/random.h"
#include "data/texts/dataset.h"
#include "io/json.h"
#include "models/bert/pretrained.h"
#include "models/classifier.h"
#include "models/options.h"
#include "models/weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EPOCHS = 3, USUAL_BATCH = 32 };

typedef struct bert_model {
    pace_classifier base;
    int64_t shuffled_for; /* an epoch, or -1 */
    pace_text_dataset data;
    pace_pretrained source;
    pace_sidecar tokenizer_files[PACE_MAX_SIDECARS];
    pace_bert_network network;
} bert_model;

static pace_status advance(pace_model *model, pace_steps steps, pace_losses *losses,
                           pace_error *error) {
    bert_model *bert = (bert_model *)model;
    if (bert->shuffled_for != steps.epoch)
        pace_classifier_shuffle(&bert->base, steps.epoch);
    bert->shuffled_for = steps.epoch;
    pace_device_set_loss(model->device, losses->sum);
    for (int64_t step = steps.first; step < steps.first + steps.count; step++) {
        const int64_t number = steps.epoch * pace_model_epoch_steps(model) + step + 1;
        const pace_corpus_rows rows = {
            &bert->data.corpus, bert->base.order + step * model->batch,
            pace_min(model->batch, model->epoch_samples - step * model->batch)};
        pace_bert_find_gradients(&bert->network, rows,
                                 pace_stream_key(model->setup.seed, PACE_STREAM_NOISE, number));
        PACE_TRY(pace_device_status(model->device, error));
        pace_adamw_step(&bert->base.optimiser, pace_classifier_rate(model, steps, step), number);
        const pace_range own = pace_ranks_share(model->setup.ranks, (pace_range){0, rows.count});
        losses->samples += own.end - own.begin;
    }
    return pace_classifier_finish(model, losses, error);
}

static pace_status evaluate(pace_model *model, pace_split split, json_t *scores,
                            pace_error *error) {
    bert_model *bert = (bert_model *)model;
    const pace_samples *samples = &bert->base.samples;
    const bool testing = split == PACE_TEST;
    const pace_range part = samples->parts[testing ? PACE_TEST_SET : PACE_VAL_SET];
    if (pace_range_size(part) == 0)
        return PACE_OK;
    const pace_range own = pace_ranks_share(model->setup.ranks, part);
    const pace_corpus_rows rows = {&bert->data.corpus, samples->list + own.begin,
                                   pace_range_size(own)};
    PACE_TRY(pace_bert_classify((pace_class_answers){bert->base.choices}, &bert->network, rows,
                                testing ? "testing" : "validating", model->setup.monitor, error));
    return pace_classifier_score(scores, &bert->base, own, error);
}

static pace_status find_features(float *features, pace_classifier *classifier, pace_range places,
                                 pace_error *error) {
    bert_model *bert = (bert_model *)classifier;
    const pace_corpus_rows rows = {&bert->data.corpus, classifier->samples.list + places.begin,
                                   pace_range_size(places)};
    return pace_bert_find_features(features, &bert->network, rows, classifier->model.setup.monitor,
                                   error);
}

static pace_status set_head(pace_classifier *classifier, const pace_probe *probe,
                            pace_error *error) {
    return pace_bert_set_linear_head(&((bert_model *)classifier)->network, probe->weights,
                                     probe->bias, error);
}

static pace_status probe(pace_model *model, bool held_out, pace_error *error) {
    bert_model *bert = (bert_model *)model;
    return pace_classifier_probe(&bert->base, held_out, bert->network.config.shape.width,
                                 find_features, set_head, error);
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
    bert_model *bert = (bert_model *)model;
    PACE_TRY(pace_weights_load(&bert->network.parameters, steps != PACE_WEIGHTS_ONLY, file, error));
    pace_bert_network_round(&bert->network);
    pace_adamw_resume(&bert->base.optimiser);
    return pace_device_status(model->device, error);
}

static void free_bert(pace_model *model) {
    bert_model *bert = (bert_model *)model;
    for (int i = 0; i < PACE_MAX_SIDECARS; i++)
        free(bert->tokenizer_files[i].bytes);
    pace_bert_network_free(&bert->network);
    pace_pretrained_free(&bert->source);
    pace_text_dataset_free(&bert->data);
    pace_classifier_free(&bert->base);
}

/* Checks the options, and fills in their defaults. The dropout's is NaN, for the model's own. */
static pace_status settle(pace_classifier *classifier, pace_bert_options *o, pace_error *error) {
    pace_model *model = &classifier->model;
    pace_optimiser *adamw = &classifier->optimiser;
    o->model = o->model ? o->model : "distilbert/distilbert-base-uncased";
    model->learning_rate = model->setup.learning_rate > 0 ? model->setup.learning_rate : 3e-5;
    model->epochs = EPOCHS;
    model->probes = !o->no_probe;
    classifier->may_oversample = !o->no_oversample;
    PACE_TRY(pace_settle_count(&o->accumulate, "--accumulate", o->accumulate, 1,
                               PACE_MAX_CLASSIFIER_BATCH, error));
    PACE_TRY(pace_classifier_settle_batch(classifier, USUAL_BATCH, o->accumulate, error));
    PACE_TRY(pace_settle_number(&adamw->weight_decay, "--weight-decay", o->weight_decay, 0.01, 1000,
                                error));
    PACE_TRY(pace_settle_number(&model->schedule.warm_up, "--warm-up", o->warm_up, 0.06, 1, error));
    PACE_TRY(pace_settle_number(&adamw->clip, "--clip", o->clip, 1, 1e9, error));
    PACE_TRY(pace_settle_number(&o->dropout, "--dropout", o->dropout, NAN, 1, error));
    return pace_settle_val_fraction(&o->val_fraction, o->val_fraction, o->val, error);
}

static void describe(bert_model *bert, const pace_bert_options *options) {
    pace_model *model = &bert->base.model;
    const pace_texts *texts = &bert->data.texts;
    const int64_t train = bert->data.partition.counts[PACE_TRAIN_SET],
                  end = train + bert->data.partition.counts[PACE_VAL_SET];
    bert->base.samples = (pace_samples){
        bert->data.corpus.labels,
        texts->class_count,
        {{0, train}, {train, end}, {end, end + bert->data.partition.counts[PACE_TEST_SET]}},
        bert->data.partition.samples};
    model->unit = "rows";
    model->holds_out = !isnan(bert->data.partition.val_fraction);
    model->label_column = texts->label_name;
    model->data_sha256 = texts->sha256;
    model->split_v1_sha256 = model->setup.split_v1 ? NULL : texts->sha256;
    model->sidecars = bert->tokenizer_files;
    model->data = pace_text_dataset_json(&bert->data);
    model->settings = json_pack(
        "{so sI sI sf sf sf so}", "model", pace_json_text(options->model), "max_length",
        (json_int_t)options->max_length, "accumulate", (json_int_t)options->accumulate,
        "weight_decay", bert->base.optimiser.weight_decay, "warm_up", model->schedule.warm_up,
        "clip", bert->base.optimiser.clip, "dropout", pace_json_number(options->dropout));

    /* Transformers' configuration, with what `predict` needs under a key of our own. */
    model->config = pace_bert_config_for(bert->source.json, bert->source.config.family,
                                         texts->classes, texts->class_count);
    json_t *own = json_pack("{si sI}", "format", PACE_BERT_FORMAT, "max_length",
                            (json_int_t)options->max_length);
    pace_json_merge(&own,
                    pace_texts_layout_json(texts, model->setup.split_v1, model->setup.defaults_v1));
    pace_json_set(&model->config, "paceline", own);
}

static pace_status build_network(bert_model *bert, double dropout, pace_error *error) {
    const pace_model_setup *setup = &bert->base.model.setup;
    pace_bert_config config = bert->source.config;
    config.classes = bert->data.texts.class_count;
    if (!isnan(dropout))
        pace_bert_config_set_dropout(&config, dropout);
    const pace_device_spec device = pace_setup_device(setup);
    if (setup->precision == PACE_PRECISION_AUTO && !device.cuda &&
        pace_isa_has_fast_bf16(device.isa))
        pace_note(setup->monitor,
                  "this trains in fp32; --precision bf16 is faster on this processor");
    const pace_bert_setup own = {device, true, bert->base.batch, bert->data.corpus.longest,
                                 .ranks = setup->ranks};
    const bool keeps_head =
        pace_pretrained_has_head(&bert->source) &&
        pace_classifier_keeps_head(bert->source.json, bert->source.config.classes,
                                   bert->data.texts.classes, config.classes, setup->monitor);
    bert->base.model.probes &= !keeps_head && 2 * config.classes <= config.shape.width;
    const pace_head_init head = {!keeps_head, pace_stream_key(setup->seed, PACE_STREAM_WEIGHTS, 0)};
    PACE_TRY(pace_bert_network_open(&bert->network, &config, own, error));
    PACE_TRY(pace_pretrained_load(&bert->network, &bert->source, head, error));
    pace_device_populate(&bert->network.device, &bert->network.arena);
    return PACE_OK;
}

/* Transformers 5 gives a model its token types only if the tokenizer's class or its settings ask
 * for them, and XLNet's class does not. The text is added to, not parsed, since it may hold
 * integers that jansson cannot. */
static pace_status ask_for_token_types(pace_sidecar *file, const char *path, pace_error *error) {
    static const char names[] =
        "\n  \"model_input_names\": [\"input_ids\", \"token_type_ids\", \"attention_mask\"]\n}\n";
    PACE_AUTO_FREE char *old = NULL;
    if (file->bytes)
        PACE_TRY(pace_text_read(&old, path, error));
    const char *start = old && strchr(old, ':') ? old : "{}", *end = strrchr(start, '}');
    if (!end || strstr(start, "\"token_type_ids\""))
        return PACE_OK;
    while (end > start && strchr(" \t\r\n", end[-1]))
        end--;
    char *text = NULL;
    const int size =
        asprintf(&text, "%.*s%s%s", (int)(end - start), start, start == old ? "," : "", names);
    if (size < 0)
        return PACE_OUT_OF_MEMORY(error);
    free(file->bytes);
    *file = (pace_sidecar){file->name, text, (size_t)size};
    return PACE_OK;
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

static pace_status build(pace_model *model, const void *given, pace_error *error) {
    bert_model *bert = (bert_model *)model;
    const pace_model_setup *setup = &model->setup;
    pace_bert_options options;
    bert->shuffled_for = -1;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(settle(&bert->base, &options, error));
    bert->data =
        (pace_text_dataset){{setup->data, options.text, options.label, options.encoding,
                             .monitor = setup->monitor, .split_v1 = setup->split_v1,
                             .skip_blank = options.skip_blank, .as_written = options.as_written},
                            options.val_fraction,
                            options.test};
    PACE_TRY(pace_text_dataset_read(&bert->data, options.val, error));
    PACE_TRY(pace_pretrained_open(&bert->source, options.model, setup->monitor, error));
    PACE_TRY(pace_pretrained_length(&options.max_length, &bert->source, options.max_length,
                                    bert->data.texts.width, error));
    PACE_TRY(pace_text_dataset_split(&bert->data,
                                     pace_pretrained_tokenizing(&bert->source, options.max_length),
                                     pace_stream_key(setup->seed, PACE_STREAM_SPLIT, 0), error));
    PACE_TRY(build_network(bert, options.dropout, error));
    PACE_TRY(keep_tokenizer_files(bert, error));
    describe(bert, &options);
    return pace_classifier_start(&bert->base, &bert->network.parameters, error);
}

const pace_model_calls pace_bert_calls = {advance,
                                          evaluate,
                                          pace_classifier_score_baseline,
                                          save,
                                          load,
                                          free_bert,
                                          .build = build,
                                          sizeof(bert_model),
                                          probe};

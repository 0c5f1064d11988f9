#include "models/classifier.h"

#include "base/cleanup.h"
#include "base/monitor.h"
#include "base/random.h"
#include "io/config_reader.h"
#include "models/metrics.h"
#include "models/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

pace_status pace_classifier_settle_batch(pace_classifier *classifier, int64_t usual,
                                         int64_t accumulate, pace_error *error) {
    const pace_model_setup *setup = &classifier->model.setup;
    PACE_TRY(pace_settle_count(&classifier->batch, "--batch", setup->batch, usual,
                               PACE_MAX_CLASSIFIER_BATCH, error));
    classifier->model.batch = setup->global_batch
                                  ? setup->global_batch
                                  : classifier->batch * accumulate * pace_ranks_count(setup->ranks);
    return PACE_OK;
}

pace_status pace_classifier_start(pace_classifier *classifier, const pace_parameters *parameters,
                                  pace_error *error) {
    pace_model *model = &classifier->model;
    const pace_device *device = model->device = parameters->device;
    const pace_range *parts = classifier->samples.parts;
    model->metric = "accuracy";
    model->chance_loss = log((double)classifier->samples.class_count);
    model->epoch_samples = parts[PACE_TRAIN_SET].end;
    model->chunk_steps = device->backend->chunk_steps;
    model->schedule.shape = PACE_LINEAR_DECAY;
    model->bf16 = device->spec.bf16;
    model->threads = device->spec.threads;
    model->patience = PACE_OFF;
    model->parameter_count = pace_parameters_count(parameters);
    model->parameters = parameters;
    model->val_samples = pace_range_size(parts[PACE_VAL_SET]);
    if (!model->settings || !model->data || !model->config)
        return PACE_OUT_OF_MEMORY(error);
    classifier->order = pace_allocate(model->epoch_samples, sizeof(int64_t), "the order", error);
    classifier->choices = pace_allocate(parts[PACE_TEST_SET].end - model->epoch_samples,
                                        sizeof(pace_class_choice), "the validation", error);
    if (!classifier->order || !classifier->choices)
        return PACE_ERROR_MEMORY;
    return pace_optimiser_open(&classifier->optimiser, parameters, error);
}

double pace_classifier_rate(const pace_model *model, pace_steps steps, int64_t step) {
    if (step == steps.first)
        return steps.learning_rate;
    return model->learning_rate *
           pace_schedule_share(steps.schedule, steps.epoch * pace_model_epoch_steps(model) + step);
}

pace_status pace_classifier_finish(pace_model *model, pace_losses *losses, pace_error *error) {
    pace_ranks_settle(model->setup.ranks);
    losses->sum = pace_device_tally(model->device).loss;
    return pace_device_status(model->device, error);
}

void pace_classifier_free(pace_classifier *classifier) {
    pace_model_release_json(&classifier->model);
    pace_optimiser_free(&classifier->optimiser);
    free(classifier->order);
    free(classifier->choices);
    free(classifier);
}

void pace_classifier_shuffle(pace_classifier *classifier, int64_t epoch) {
    const pace_model *model = &classifier->model;
    for (int64_t i = 0; i < model->epoch_samples; i++)
        classifier->order[i] = classifier->samples.list ? classifier->samples.list[i] : i;
    pace_shuffle(classifier->order, model->epoch_samples,
                 pace_stream_key(model->setup.seed, PACE_STREAM_ORDER, epoch));
}

/* Without `choices`, every sample is predicted as `constant`; and beyond training, those that are
 * damaged are then left out, as they are for the model. The caller frees the result. */
static pace_class_counts *count_classes(pace_samples samples, pace_range places,
                                        const pace_class_choice *choices, int32_t constant,
                                        pace_error *error) {
    const bool is_baseline = !choices && places.begin > 0;
    pace_class_counts *counts =
        pace_allocate(samples.class_count, sizeof *counts, "the scores", error);
    for (int64_t i = 0, at = places.begin; counts && at < places.end; i++, at++) {
        const int64_t sample = samples.list ? samples.list[at] : at;
        const int32_t label = samples.labels[sample], choice = choices ? choices[i].best : constant;
        if (choice < 0 || (is_baseline && samples.damaged && samples.damaged[sample]))
            continue;
        pace_class_count(counts, label, choice);
    }
    return counts;
}

pace_status pace_classifier_score(json_t *scores, const pace_classifier *classifier, pace_range own,
                                  pace_error *error) {
    const pace_samples samples = classifier->samples;
    PACE_AUTO_FREE pace_class_counts *counts =
        count_classes(samples, own, classifier->choices, 0, error);
    if (!counts)
        return PACE_ERROR_MEMORY;
    pace_ranks_sum_counts(classifier->model.setup.ranks, &counts->labelled,
                          samples.class_count * (int64_t)(sizeof *counts / sizeof(int64_t)));
    const int failed =
        json_object_update_new(scores, pace_class_scores_json(counts, samples.class_count));
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_classifier_score_baseline(pace_model *model, json_t *baselines,
                                           pace_error *error) {
    const pace_samples samples = ((pace_classifier *)model)->samples;
    const pace_range test = samples.parts[PACE_TEST_SET];
    const pace_range scored = pace_range_size(test) ? test : samples.parts[PACE_VAL_SET];
    PACE_AUTO_FREE pace_class_counts *trained =
        count_classes(samples, samples.parts[PACE_TRAIN_SET], NULL, 0, error);
    int32_t commonest = 0;
    for (int32_t i = 1; trained && i < samples.class_count; i++)
        commonest = trained[i].labelled > trained[commonest].labelled ? i : commonest;
    PACE_AUTO_FREE pace_class_counts *counts =
        trained ? count_classes(samples, scored, NULL, commonest, error) : NULL;
    const bool failed =
        !counts || json_object_set_new(baselines, "commonest_class",
                                       pace_class_scores_json(counts, samples.class_count));
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static bool is_misplaced(const char *name, int64_t place, const char *const *ours, int64_t count) {
    if (!name || strcmp(name, ours[place]) == 0)
        return false;
    for (int64_t i = 0; i < count; i++)
        if (i != place && strcasecmp(name, ours[i]) == 0)
            return true;
    return false;
}

bool pace_classifier_keeps_head(const json_t *config, int64_t their_count, const char *const *ours,
                                int64_t count, const pace_monitor *monitor) {
    bool fits = their_count == count;
    for (int64_t i = 0; fits && i < count; i++)
        fits = !is_misplaced(pace_config_class_name(config, i), i, ours, count);
    pace_note(monitor, fits ? "training goes on from the model's own classifier"
                            : "the model's classes are not these, so its classifier starts afresh");
    return fits;
}

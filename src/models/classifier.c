#include "models/classifier.h"

#include "base/cleanup.h"
#include "base/monitor.h"
#include "base/order.h"
#include "base/random.h"
#include "io/config_reader.h"
#include "io/json.h"
#include "models/metrics.h"
#include "models/options.h"
#include "models/ranks_state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SKEWED_RATIO = 4, /* of the largest class to the smallest */
    MOST_STRAYS = 2,  /* a class so small is likely a slip, and does not count for that ratio */
    MOST_REPEATS = 10,
    MOST_PROBED = 20 * 1000, /* more samples teach a random head well enough */
};

/* For imbalanced classes. Equal priors (0) find the most rare samples, and about 0.25 has the best
 * macro F1 on data as imbalanced as the training set. */
static const double rare_prior_power = 0.125;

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

/* Square-root sampling (Mahajan et al. 2018): a class's share of an epoch follows the root of its
 * size. But no sample is drawn more than MOST_REPEATS times as often as another. */
static void set_draws(pace_classifier *classifier, const pace_class_counts *counts,
                      int64_t largest) {
    const int64_t classes = classifier->samples.class_count;
    double sum = 0;
    for (int64_t i = 0; i < classes; i++) {
        const double size = (double)counts[i].labelled;
        classifier->draws[i] = fmin(sqrt((double)largest / fmax(size, 1)), MOST_REPEATS);
        sum += size * classifier->draws[i];
    }
    for (int64_t i = 0; i < classes; i++)
        classifier->draws[i] *= (double)classifier->model.epoch_samples / sum;
}

/* Accuracy would favour a model that ignores rare classes, so macro F1 then picks the epoch. */
static pace_status balance_if_skewed(pace_classifier *classifier, pace_error *error) {
    pace_model *model = &classifier->model;
    const pace_samples samples = classifier->samples;
    PACE_AUTO_FREE pace_class_counts *counts =
        count_classes(samples, samples.parts[PACE_TRAIN_SET], NULL, 0, error);
    if (!counts)
        return PACE_ERROR_MEMORY;
    int64_t largest = 0, smallest = INT64_MAX;
    for (int64_t i = 0; i < samples.class_count; i++) {
        largest = pace_max(largest, counts[i].labelled);
        if (counts[i].labelled > MOST_STRAYS)
            smallest = pace_min(smallest, counts[i].labelled);
    }
    if (largest / smallest < SKEWED_RATIO)
        return PACE_OK;
    pace_json_set(&model->settings, "oversampling", json_boolean(classifier->may_oversample));
    if (!model->settings)
        return PACE_OUT_OF_MEMORY(error);
    if (!classifier->may_oversample)
        return PACE_OK;
    classifier->draws = pace_allocate(samples.class_count, sizeof(double), "the order", error);
    if (!classifier->draws)
        return PACE_ERROR_MEMORY;
    set_draws(classifier, counts, largest);
    model->metric = "macro_f1";
    pace_note(model->setup.monitor,
              "the classes are imbalanced (%lld to 1), so rare ones are oversampled, and the "
              "metric is macro F1",
              (long long)(largest / smallest));
    return PACE_OK;
}

/* Fine-tuning must be right on more than two further validation samples. Less is a small
 * validation's noise, and the probe can still learn from the held-out samples. In macro F1 they are
 * of the median class, so that one tiny class cannot put the margin out of reach. */
static pace_status set_probe_margin(pace_classifier *classifier, pace_error *error) {
    const pace_samples samples = classifier->samples;
    PACE_AUTO_FREE pace_class_counts *counts =
        count_classes(samples, samples.parts[PACE_VAL_SET], NULL, 0, error);
    PACE_AUTO_FREE double *shares =
        pace_allocate(samples.class_count, sizeof *shares, "the scores", error);
    if (!counts || !shares)
        return PACE_ERROR_MEMORY;
    int64_t present = 0;
    for (int64_t i = 0; i < samples.class_count; i++)
        if (counts[i].labelled > 0)
            shares[present++] = 1 / (double)counts[i].labelled;
    pace_sort_numbers(shares, present);
    const double median = (shares[(present - 1) / 2] + shares[present / 2]) / 2;
    const double of_a_sample =
        classifier->draws ? median / (double)present : 1 / (double)classifier->model.val_samples;
    classifier->model.probe_margin = 2.5 * of_a_sample;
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
    model->probes &= !model->setup.defaults_v1 && model->epoch_samples <= MOST_PROBED;
    if (!model->setup.defaults_v1)
        PACE_TRY(balance_if_skewed(classifier, error));
    PACE_TRY(set_probe_margin(classifier, error));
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
    free(classifier->draws);
    free(classifier->order);
    free(classifier->choices);
    free(classifier);
}

static int64_t sample_at(pace_samples samples, int64_t place) {
    return samples.list ? samples.list[place] : place;
}

/* Systematic resampling: each sample is drawn its mean number of times, rounded up or down. */
static void resample(pace_classifier *classifier, uint64_t key) {
    const pace_samples samples = classifier->samples;
    const int64_t count = classifier->model.epoch_samples;
    double due = pace_random_unit(key);
    for (int64_t place = 0, drawn = 0; drawn < count; place = (place + 1) % count) {
        const int64_t sample = sample_at(samples, place);
        for (due += classifier->draws[samples.labels[sample]]; due >= 1 && drawn < count; due--)
            classifier->order[drawn++] = sample;
    }
}

void pace_classifier_shuffle(pace_classifier *classifier, int64_t epoch) {
    const pace_model *model = &classifier->model;
    const uint64_t key = pace_stream_key(model->setup.seed, PACE_STREAM_ORDER, epoch);
    for (int64_t i = 0; i < model->epoch_samples; i++)
        classifier->order[i] = sample_at(classifier->samples, i);
    if (classifier->draws)
        resample(classifier, key);
    pace_shuffle(classifier->order, model->epoch_samples, key);
}

/* Lists the labels of the first `count` places, and closes the gaps that damaged samples left. */
static int64_t keep_undamaged(float *features, int32_t *labels, pace_samples samples, int64_t count,
                              int64_t width) {
    int64_t kept = 0;
    for (int64_t place = 0; place < count; place++) {
        const int64_t sample = sample_at(samples, place);
        if (samples.damaged && samples.damaged[sample])
            continue;
        memmove(features + kept * width, features + place * width, (size_t)width * sizeof(float));
        labels[kept++] = samples.labels[sample];
    }
    return kept;
}

pace_status pace_classifier_probe(pace_classifier *classifier, bool held_out, int64_t width,
                                  pace_feature_finder *find, pace_head_setter *set,
                                  pace_error *error) {
    static const char use[] = "the linear probe";
    const pace_model *model = &classifier->model;
    const pace_samples samples = classifier->samples;
    pace_ranks *ranks = model->setup.ranks;
    const int64_t count = samples.parts[held_out ? PACE_VAL_SET : PACE_TRAIN_SET].end,
                  classes = samples.class_count;
    PACE_AUTO_FREE float *features = pace_allocate(count * width, sizeof(float), use, error);
    PACE_AUTO_FREE int32_t *labels = pace_allocate(count, sizeof *labels, use, error);
    PACE_AUTO_FREE float *head = pace_allocate(classes * (width + 1), sizeof(float), use, error);
    if (!features || !labels || !head)
        return PACE_ERROR_MEMORY;
    const pace_range own = pace_ranks_share(ranks, (pace_range){0, count});
    PACE_TRY(find(features + own.begin * width, classifier, own, error));
    if (ranks) {
        pace_ranks_start_sum(ranks, features, count * width);
        pace_ranks_wait(ranks);
    }
    const pace_probe probe = {keep_undamaged(features, labels, samples, count, width),
                              width,
                              classes,
                              features,
                              labels,
                              model->threads,
                              head,
                              head + classes * width,
                              classifier->draws ? rare_prior_power : 1};
    PACE_TRY(pace_probe_fit(&probe, error));
    /* Hosts may differ in their maths libraries. */
    pace_ranks_broadcast(ranks, head, (size_t)(classes * (width + 1)) * sizeof(float));
    PACE_TRY(pace_ranks_status(ranks, error));
    return set(classifier, &probe, error);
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

/* What the classifiers of texts and of images share. */
#ifndef PACE_MODELS_CLASSIFIER_H
#define PACE_MODELS_CLASSIFIER_H

#include "data/partition.h"
#include "models/model.h"
#include "models/probe.h"
#include "nn/optimisers.h"
#include "ops/classes.h"

/* A labelled data set. Its training part comes first. */
typedef struct pace_samples {
    const int32_t *labels; /* by sample */
    int64_t class_count;
    pace_range parts[PACE_SUBSETS]; /* places in `list` */
    const int64_t *list;            /* NULL if samples are numbered by their places */
    const bool *damaged;            /* by sample; may be NULL */
} pace_samples;

/* The first member of each classifier's own struct. */
typedef struct pace_classifier {
    pace_model model;
    int64_t batch; /* per rank, in one pass */
    pace_samples samples;
    bool may_oversample; /* if the classes are imbalanced */
    pace_optimiser optimiser;
    double *draws;              /* by class: a sample's mean count in an epoch; NULL if that is 1 */
    int64_t *order;             /* of the training samples */
    pace_class_choice *choices; /* by scored sample of this rank's */
} pace_classifier;

/* The seed's streams. The last is for dropout or augmentation. */
enum { PACE_STREAM_WEIGHTS, PACE_STREAM_SPLIT, PACE_STREAM_ORDER, PACE_STREAM_NOISE };
enum { PACE_MAX_CLASSIFIER_BATCH = 1000 * 1000 };

/* Sets its own batch and the model's, for steps of `accumulate` batches on each rank. */
pace_status pace_classifier_settle_batch(pace_classifier *classifier, int64_t usual,
                                         int64_t accumulate, pace_error *error);

/* Once `samples` and the model's JSON are set: opens the optimiser, and fills in what the loop asks
 * of any classifier. */
pace_status pace_classifier_start(pace_classifier *classifier, const pace_parameters *parameters,
                                  pace_error *error);

/* The learning rate of `step`, which counts within the epoch of `steps`. */
double pace_classifier_rate(const pace_model *model, pace_steps steps, int64_t step);

/* Ends a chunk of steps, which began with pace_device_set_loss: waits for their loss. */
pace_status pace_classifier_finish(pace_model *model, pace_losses *losses, pace_error *error);

/* Frees the model's own struct too. */
void pace_classifier_free(pace_classifier *classifier);

/* Sets `order`, in which the rare classes of skewed data repeat. All ranks shuffle alike. */
void pace_classifier_shuffle(pace_classifier *classifier, int64_t epoch);

/* Sets accuracy and macro_f1 in `scores`. Each rank has made `choices` for its `own` places; those
 * that are negative do not count. */
pace_status pace_classifier_score(json_t *scores, const pace_classifier *classifier, pace_range own,
                                  pace_error *error);

/* The same for the baseline that always chooses the most frequent class of training. */
pace_status pace_classifier_score_baseline(pace_model *model, json_t *baselines, pace_error *error);

/* Writes `width` features for each of `places`. Those of a damaged sample stay zero. */
typedef pace_status pace_feature_finder(float *features, pace_classifier *classifier,
                                        pace_range places, pace_error *error);

/* Sets the model's head to the probe's, whose `bias` directly follows its `weights`. */
typedef pace_status pace_head_setter(pace_classifier *classifier, const pace_probe *probe,
                                     pace_error *error);

/* Does a model's `probe`. The ranks share the samples, and all get the same head. */
pace_status pace_classifier_probe(pace_classifier *classifier, bool held_out, int64_t width,
                                  pace_feature_finder *find, pace_head_setter *set,
                                  pace_error *error);

/* Whether training keeps the head of a stored model with `their_count` classes, which this notes.
 * It does if that has as many classes, and none of ours, in any letter case, in another place. */
bool pace_classifier_keeps_head(const json_t *config, int64_t their_count, const char *const *ours,
                                int64_t count, const pace_monitor *monitor);

#endif

/* Checks that all ranks, and all parts of a resumed run, train one and the same model. */
#ifndef PACE_TRAIN_CONSISTENCY_H
#define PACE_TRAIN_CONSISTENCY_H

#include "train/training.h"

/* The settings that decide the weights at each step. NULL when memory runs out. */
json_t *pace_training_settings(const pace_training *training);

/* Fails on a rank whose data, settings or weights are not rank 0's. */
pace_status pace_check_ranks_match(pace_training *training, pace_error *error);

/* Fails on a rank whose weights have come to differ from rank 0's in any bit. */
pace_status pace_check_weights_match(pace_training *training, pace_error *error);

typedef struct pace_difference {
    const char *key;            /* NULL for none */
    char first[48], second[48]; /* the start of each value */
} pace_difference;

/* The first field of one object that another does not share. */
pace_difference pace_first_difference(json_t *first, const json_t *second);

#endif

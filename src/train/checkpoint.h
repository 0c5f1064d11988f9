/* Checkpoints: one safetensors file with the model's state, and the loop's in its metadata. */
#ifndef PACE_TRAIN_CHECKPOINT_H
#define PACE_TRAIN_CHECKPOINT_H

#include "io/digest.h"
#include "train/consistency.h"

/* Copies the present weights to the host's memory. If they are still the best at the next
 * checkpoint, they are saved before it, as a checkpoint that has weights only. */
pace_status pace_checkpoint_hold_best(pace_training *training, pace_error *error);

/* Saves the current step, and then removes the checkpoints that are neither it nor the best. */
pace_status pace_checkpoint_save(pace_training *training, pace_error *error);

/* Restores the model to `step`; rank 0 reads the file for all ranks. `with_state` also restores the
 * loop, and refuses a checkpoint of other data or settings. */
pace_status pace_checkpoint_load(pace_training *training, int64_t step, bool with_state,
                                 pace_error *error);

/* What must be known about a checkpoint before the model can be opened. */
typedef struct pace_resume_point {
    int64_t step;         /* -1 if there is no checkpoint */
    int64_t global_batch; /* to keep, because the run began on another number of ranks; or 0 */
    bool split_v1;        /* the run split its texts or images by version 1, and goes on so */
    bool renders_plainly; /* as in pace_model_setup */
    bool defaults_v1;     /* likewise */
    char data_sha256[PACE_DIGEST_TEXT];
    pace_saved_placement placement;
} pace_resume_point;

/* Of the latest checkpoint in `folder` that can be resumed, on so many ranks. */
pace_resume_point pace_checkpoint_peek(const char *folder, int ranks);

/* The number of ranks that the run began on. A checkpoint without sizes is from one rank. */
int64_t pace_first_ranks(const json_t *sizes);

/* Adds this call's ranks, hosts and chip to the run's sizes, if they are a change. */
pace_status pace_training_add_size(pace_training *training, pace_error *error);

#endif

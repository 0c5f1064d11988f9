/* Checkpoints: one safetensors file with the model's state, and the loop's in its metadata. */
#ifndef PACE_TRAIN_CHECKPOINT_H
#define PACE_TRAIN_CHECKPOINT_H

#include "train/consistency.h"

/* Saves the present step, and then removes the checkpoints that are neither it nor the best. */
pace_status pace_checkpoint_save(pace_training *training, pace_error *error);

/* Rank 0 reads for all ranks in these two.
 *
 * Puts the training where it was at `step`. A checkpoint of other data or settings is refused. */
pace_status pace_checkpoint_resume(pace_training *training, int64_t step, pace_error *error);

/* Puts only the model back. */
pace_status pace_checkpoint_load_model(pace_training *training, int64_t step, pace_error *error);

/* The samples a step that a training on `ranks` ranks must take over from a checkpoint, since its
 * run began on another number; otherwise 0. */
int64_t pace_checkpoint_batch_to_keep(const char *folder, int64_t step, int ranks);

/* Whether its run split texts or images by version 1, and so goes on doing that. */
bool pace_checkpoint_has_split_v1(const char *folder, int64_t step);

/* The ranks that the run began on. */
int64_t pace_training_first_ranks(const pace_training *training);

/* Adds this call's ranks, hosts and chip to the run's sizes, if they are a change. */
pace_status pace_training_add_size(pace_training *training, pace_error *error);

/* Whether the parts of the run differ in their "hosts" or their "chip". */
bool pace_training_has_changed(const pace_training *training, const char *fact);

/* That of all steps so far: "fp32", "bf16" or "bf16+fp32". */
const char *pace_training_precision(const pace_training *training);

/* Whether a checkpoint was trained on the data with this SHA-256. */
bool pace_checkpoint_is_of_data(const char *folder, int64_t step, const char *sha256);

#endif

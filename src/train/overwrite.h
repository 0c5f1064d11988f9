/* What a training may not replace in the folder that it has claimed. */
#ifndef PACE_TRAIN_OVERWRITE_H
#define PACE_TRAIN_OVERWRITE_H

#include "train/training.h"

/* Refuses if the model's own files would replace the user's, or the training's inputs. `pretrained`
 * may be NULL. */
pace_status pace_check_overwritten_files(const pace_training *training, const char *data,
                                         const char *pretrained, pace_error *error);

/* Refuses if events were saved into the folder's state after its training, and the training's data
 * does not reach them. */
pace_status pace_check_saved_events(const pace_training *training, pace_error *error);

#endif

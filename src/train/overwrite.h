/* What a run may not overwrite in the folder that it has claimed. */
#ifndef PACE_TRAIN_OVERWRITE_H
#define PACE_TRAIN_OVERWRITE_H

#include "train/training.h"

/* Refuses if the model's own files would replace the user's, or the run's inputs. */
pace_status pace_check_overwritten_files(const pace_training *training, pace_error *error);

/* Refuses if events were saved into the folder's state after its training, and the run's data does
 * not reach them. */
pace_status pace_check_saved_events(const pace_training *training, pace_error *error);

#endif

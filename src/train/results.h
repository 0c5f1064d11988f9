/* What a run leaves in its folder: the record, and once it has finished, the model. */
#ifndef PACE_TRAIN_RESULTS_H
#define PACE_TRAIN_RESULTS_H

#include "train/training.h"

/* Writes model, config and record. None of the three is replaced unless all were written. */
pace_status pace_results_save(pace_run **out, pace_training *training, pace_error *error);

/* The record of a run that ended early. It is also written, unless it would replace a finished
 * run's. */
pace_run *pace_results_save_unfinished(const pace_training *training, pace_status status,
                                       const char *reason);

/* After a resume, takes the costs so far from the folder's record. It becomes `finished` if it is
 * what this run would write again. */
pace_status pace_results_resume(pace_training *training, pace_error *error);

#endif

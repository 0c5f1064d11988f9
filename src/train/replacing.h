/* What a job may not replace in the folder that it has claimed. */
#ifndef PACE_TRAIN_REPLACING_H
#define PACE_TRAIN_REPLACING_H

#include "train/job.h"

/* Refuses if the model's own files would replace the user's, or the job's inputs. `pretrained` may
 * be NULL. */
pace_status pace_job_check_files(const pace_job *job, const char *data, const char *pretrained,
                                 pace_error *error);

/* Refuses if events were saved into the folder's state after its training, and the job's data does
 * not reach them. */
pace_status pace_job_check_saved_events(const pace_job *job, pace_error *error);

#endif

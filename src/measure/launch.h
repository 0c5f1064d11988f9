/* The meters that mpirun or srun starts, one for each rank. They meet in a folder that all of them
 * see, where each leaves its record for rank 0 to merge. */
#ifndef PACE_MEASURE_LAUNCH_H
#define PACE_MEASURE_LAUNCH_H

#include "base/file.h"

#include <jansson.h>

typedef struct pace_launch {
    const char *launcher; /* NULL when this meter is the only one */
    int64_t rank, size;
    pace_path folder;
    double beaten_at;
} pace_launch;

/* Reads the launcher's environment variables. */
pace_launch pace_launch_find(void);

/* Makes a meeting place within `folder`, and shows that this rank is at work. */
pace_status pace_launch_join(pace_launch *launch, const char *folder, pace_error *error);

/* Shows that again, now and then. Call it several times a second. */
void pace_launch_beat(pace_launch *launch);

/* One rank's command may be stopped on purpose, and the others' then break. These tell them. */
void pace_launch_announce_stop(const pace_launch *launch);
bool pace_launch_was_stopped(const pace_launch *launch);

/* mpirun kills all ranks once one has failed, before rank 0 can write the record. So rank 0 offers
 * its folder, and the first rank to fail takes the offer and writes a record there. */
pace_status pace_launch_offer_folder(const pace_launch *launch, const char *folder,
                                     pace_error *error);
bool pace_launch_take_folder(const pace_launch *launch, pace_path *folder);

/* An array with `own` in this rank's place, and null in all others. NULL when memory runs out. */
json_t *pace_launch_alone(const pace_launch *launch, json_t *own);

/* Waits a little for rank 0 to finish, since mpirun kills it as soon as another rank exits. */
void pace_launch_linger(const pace_launch *launch);

pace_status pace_launch_hand_in(const pace_launch *launch, const json_t *record, pace_error *error);

typedef struct pace_patience {
    double seconds; /* for a sign of life from any rank that is still missing */
    bool hurried;   /* take only what comes at once, */
    bool (*is_interrupted)(void *context); /* as after an interruption */
    void *context;
} pace_patience;

/* For rank 0: waits, and gives each rank's record or null. NULL when memory runs out. */
json_t *pace_launch_collect(const pace_launch *launch, json_t *own, pace_patience patience);

/* Rank 0 removes the meeting place. */
void pace_launch_leave(const pace_launch *launch);

#endif

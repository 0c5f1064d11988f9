/* The rendezvous of the `measure` processes that mpirun or srun starts, one for each rank. They
 * share a folder, in which each leaves its record for rank 0 to merge. */
#ifndef PACE_MEASURE_RENDEZVOUS_H
#define PACE_MEASURE_RENDEZVOUS_H

#include "base/file.h"
#include "runs/record.h"

typedef struct pace_rendezvous {
    const char *launcher; /* NULL when this process is the only one */
    int64_t rank, size;
    pace_path folder;
    double heartbeat_at;
} pace_rendezvous;

/* Makes the shared folder within `folder`, and gives the first heartbeat. */
pace_status pace_rendezvous_join(pace_rendezvous *ranks, const char *folder, pace_error *error);

/* Shows that this rank is alive, if that is due. Call it several times a second. */
void pace_rendezvous_heartbeat(pace_rendezvous *ranks);

/* When one rank's command is stopped on purpose, those of the other ranks break. These calls let
 * the others tell that from a failure. */
void pace_rendezvous_announce_stop(const pace_rendezvous *ranks);
bool pace_rendezvous_was_stopped(const pace_rendezvous *ranks);

/* Once a rank has failed, mpirun kills all ranks before rank 0 can write the record. So rank 0
 * offers the run's folder, and the first rank to fail takes the offer and writes a record there. */
pace_status pace_rendezvous_offer_folder(const pace_rendezvous *ranks, const char *folder,
                                         pace_error *error);
bool pace_rendezvous_take_folder(const pace_rendezvous *ranks, pace_path *folder);

/* Waits briefly for rank 0 to finish, since mpirun kills it as soon as another rank exits. */
void pace_rendezvous_linger(const pace_rendezvous *ranks);

pace_status pace_rendezvous_submit(const pace_rendezvous *ranks, const pace_record *record,
                                   pace_error *error);

typedef struct pace_rendezvous_timeout {
    double seconds; /* without a heartbeat from any rank that is still missing */
    bool is_urgent; /* wait only a moment, as after an interruption */
    bool (*is_interrupted)(void *context);
    void *context;
} pace_rendezvous_timeout;

/* For rank 0: waits for the other ranks, and fills in their places in the zeroed `records`. The
 * place of a rank that times out stays zeroed. */
void pace_rendezvous_gather(const pace_rendezvous *ranks, pace_record *records,
                            pace_rendezvous_timeout timeout);

/* Rank 0 removes the shared folder. */
void pace_rendezvous_leave(const pace_rendezvous *ranks);

#endif

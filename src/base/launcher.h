/* What started this process, as its environment tells. */
#ifndef PACE_BASE_LAUNCHER_H
#define PACE_BASE_LAUNCHER_H

#include <stdint.h>

typedef struct pace_launcher {
    const char *name; /* NULL for none, with rank 0 of 1 */
    int64_t rank, size;
} pace_launcher;

/* "Open MPI", "PMI" (MPICH and its kin) or "Slurm". */
pace_launcher pace_launcher_find(void);

/* "torchrun", for anything that sets RANK and WORLD_SIZE. */
pace_launcher pace_launcher_find_torch(void);

#endif

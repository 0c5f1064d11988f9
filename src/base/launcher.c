#include "base/launcher.h"

#include <stdlib.h>

enum { MAX_RANKS = 1 << 20 };

static int64_t number_in(const char *variable) {
    const char *text = getenv(variable);
    char *end = NULL;
    const int64_t number = text ? strtoll(text, &end, 10) : -1;
    return text && end != text && !*end ? number : -1;
}

static pace_launcher look_for(const char *name, const char *rank, const char *size) {
    const pace_launcher found = {name, number_in(rank), number_in(size)};
    if (found.rank >= 0 && found.rank < found.size && found.size <= MAX_RANKS)
        return found;
    return (pace_launcher){.size = 1};
}

/* mpirun comes first, since it may run under Slurm. A batch script has SLURM_PROCID too, but only
 * a step that srun started has SLURM_STEP_NUM_TASKS. */
pace_launcher pace_launcher_find(void) {
    pace_launcher found = look_for("Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
    if (!found.name)
        found = look_for("PMI", "PMI_RANK", "PMI_SIZE");
    return found.name ? found : look_for("Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
}

pace_launcher pace_launcher_find_torch(void) {
    return look_for("torchrun", "RANK", "WORLD_SIZE");
}

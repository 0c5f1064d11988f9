/* With OMP_PROC_BIND, OpenMP pins the calling thread to one place, and the threads and programs
 * that it starts would inherit that affinity. This is inline because the ring links base/ without
 * OpenMP. */
#ifndef PACE_BASE_PLACES_H
#define PACE_BASE_PLACES_H

#include <sched.h>
#include <stdbool.h>

#include <omp.h>

/* The processors of all places; false when threads are not tied. */
static inline bool pace_find_all_places(cpu_set_t *processors) {
    CPU_ZERO(processors);
    if (omp_get_proc_bind() == omp_proc_bind_false)
        return false;
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return false;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET(ids[i], processors);
    }
    return CPU_COUNT(processors) > 0;
}

#endif

#include "meter/machine.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/quota.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <hwloc.h>
#include <omp.h>

/* Counts the objects of a type within `allowed`, and sets their bits, which wrap at `words`. */
static int mark_within(uint64_t *bits, unsigned words, hwloc_topology_t topology,
                       hwloc_obj_type_t type, hwloc_const_bitmap_t allowed) {
    int count = 0;
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_covering_cpuset_by_type(topology, allowed, type, object));
         count++)
        bits[object->logical_index / 64 % words] |= UINT64_C(1) << object->logical_index % 64;
    return count;
}

static void read_topology(pace_machine *machine, hwloc_topology_t topology) {
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    /* With OMP_PROC_BIND, OpenMP has already narrowed this thread's mask to one place. */
    if (allowed && (omp_get_proc_bind() != omp_proc_bind_false ||
                    hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) != 0))
        hwloc_bitmap_copy(allowed, hwloc_topology_get_allowed_cpuset(topology));
    const int cores =
        allowed ? mark_within(machine->bound, PACE_CORE_WORDS, topology, HWLOC_OBJ_CORE, allowed)
                : 0;
    if (cores > 0) {
        machine->cores = (int)pace_min(machine->cores, cores);
        uint64_t packages = 0;
        mark_within(&packages, 1, topology, HWLOC_OBJ_PACKAGE, allowed);
        machine->packages = packages ? packages : 1;
        machine->chips = __builtin_popcountll(machine->packages);
    }
    hwloc_bitmap_free(allowed);
    machine->granted_cores = mark_within(&(uint64_t){0}, 1, topology, HWLOC_OBJ_CORE,
                                         hwloc_topology_get_allowed_cpuset(topology));
    machine->all_chips = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
    machine->all_cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    machine->all_threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);

    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    if (model)
        snprintf(machine->chip, sizeof machine->chip, "%s", model);
    pace_text_make_printable(machine->chip);
}

pace_machine pace_machine_describe(void) {
    pace_machine machine = {
        .chip = "unknown processor",
        .chips = 1,
        .packages = 1,
        .cores = (int)pace_min(omp_get_max_threads(), pace_quota_processors("")),
    };
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0)
        return machine;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(topology) == 0)
        read_topology(&machine, topology);
    hwloc_topology_destroy(topology);
    return machine;
}

const char *pace_machine_root(void) {
    const char *root = getenv("PACELINE_SYS_ROOT");
    return root ? root : "";
}

/* Not getrusage: its figure includes the program that started this one. */
int64_t pace_peak_bytes(void) {
    const int64_t kibibytes = pace_system_number("/proc/self", "status", "VmHWM:");
    return kibibytes < 0 ? -1 : kibibytes * 1024;
}

bool pace_peak_bytes_reset(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    PACE_AUTO_CLOSE const int file = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    return file >= 0 && write(file, "5", 1) == 1;
}

#include "ring/pmpi/device.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

/* From cuda.h. Managed memory counts as the device's, and pinned memory as the host's. */
enum { CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2, CU_MEMORYTYPE_HOST = 1 };
typedef int pointer_attribute(void *value, int attribute, uint64_t address);

typedef struct runtimes {
    unsigned long long loads; /* how many libraries the process had loaded at the last look */
    bool changed, cuda, other;
    pointer_attribute *ask;
} runtimes;

static int look_at(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    runtimes *known = context;
    if (!known->changed && library->dlpi_adds == known->loads)
        return 1;
    known->changed = true;
    known->loads = library->dlpi_adds;
    known->cuda |= strstr(library->dlpi_name, "libcuda.so") != NULL;
    known->other |= strstr(library->dlpi_name, "libhsa-runtime64.so") ||
                    strstr(library->dlpi_name, "libze_intel_gpu.so");
    return 0;
}

bool pace_may_be_on_device(const void *address) {
    static _Thread_local runtimes known;
    known.changed = false;
    dl_iterate_phdr(look_at, &known);
    if (known.cuda && !known.ask) {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
        *(void **)&known.ask = driver ? dlsym(driver, "cuPointerGetAttribute") : NULL;
    }
    if (known.other || (known.cuda && !known.ask))
        return true;
    unsigned type = 0; /* the driver fails on memory that it does not know */
    return known.ask &&
           known.ask(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)address) == 0 &&
           type != CU_MEMORYTYPE_HOST;
}

#include "library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define FIND(name) (*(void **)&library->name = dlsym(handle, "pace_ring_" #name))

/* It stands beside libpaceline. */
static void *open_library(void) {
    static const char name[] = "libpaceline-ring.so.0";
    char path[4096] = "";
    Dl_info found;
    const char *slash = dladdr(pace_version(), &found) ? strrchr(found.dli_fname, '/') : NULL;
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - found.dli_fname) : 0,
             slash ? found.dli_fname : "", name);
    return dlopen(path, RTLD_NOW | RTLD_GLOBAL); /* MPI's plug-ins need its symbols */
}

pace_status pace_ring_library_load(pace_ring_library *library, pace_error *error) {
    void *handle = open_library();
    if (handle && FIND(open) && FIND(close) && FIND(close_after_failure) && FIND(rank) &&
        FIND(size) && FIND(run) && FIND(start) && FIND(wait) && FIND(describe) && FIND(export) &&
        FIND(time))
        return PACE_OK;
    snprintf(error->message, sizeof error->message,
             "cannot load the ring library (%s); install the MPI that Paceline was built with, "
             "such as openmpi-bin, or build Paceline again with yours",
             dlerror());
    return PACE_ERROR_SYSTEM;
}

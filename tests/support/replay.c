#include "support/replay.h"

#include "base/file.h"

#include <dlfcn.h>

void write_number(double number, const char *format, ...) {
    char path[256], staged[300], text[32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    snprintf(text, sizeof text, "%.0f\n", number);
    snprintf(staged, sizeof staged, "%s.new", path);
    require(rename(write_text(staged, text), path) == 0, "replacing %s", path);
}

void replay_zone(const char *root, const char *zone, const char *name, double joules) {
    pace_path path;
    pace_path_format(&path, NULL, "%s/sys/class/powercap/%s/name", root, zone);
    write_text(path.text, name);
    write_number(1e6 * RAPL_RANGE, "%s/sys/class/powercap/%s/max_energy_range_uj", root, zone);
    if (!isnan(joules))
        write_number(1e6 * joules, "%s/sys/class/powercap/%s/energy_uj", root, zone);
}

/* A later dlopen by the library's name finds the one that is loaded. */
void replay_nvml(const char *library) {
    require(dlopen(library, RTLD_NOW), "%s", dlerror());
}

#include "meter/rapl.h"

#include "base/quota.h"

#include <glob.h>
#include <math.h>
#include <string.h>

double pace_rapl_read(const pace_rapl_zone *zone) {
    const int64_t microjoules = pace_system_number(zone->folder.text, "energy_uj", "");
    return microjoules < 0 ? NAN : (double)microjoules / 1e6;
}

/* False for the zones that a package contains: core and uncore. Its dram lies outside it. */
static bool identify(pace_rapl_zone *zone, const char *folder) {
    char name[32];
    if (pace_path_format(&zone->folder, NULL, "%s", folder) != PACE_OK ||
        !pace_system_text(name, sizeof name, folder, "name", ""))
        return false;
    zone->range = fmax(0, (double)pace_system_number(folder, "max_energy_range_uj", "") / 1e6);
    if (strcmp(name, "dram") == 0) {
        char package[32];
        pace_path above = zone->folder; /* intel-rapl:0:2 belongs to intel-rapl:0 */
        *strrchr(above.text, ':') = '\0';
        pace_system_text(package, sizeof package, above.text, "name", "");
        snprintf(zone->name, sizeof zone->name, "%s/%s", package, name);
        zone->part = PACE_PART_MEMORY;
        return true;
    }
    snprintf(zone->name, sizeof zone->name, "%s", name);
    zone->part = strncmp(name, "psys", 4) == 0 ? PACE_PART_PLATFORM : PACE_PART_PROCESSOR;
    return zone->part == PACE_PART_PLATFORM || strncmp(name, "package-", 8) == 0;
}

static bool are_dies_of_one_package(const pace_rapl_zone *a, const pace_rapl_zone *b) {
    const char *die = strstr(a->name, "-die-");
    return die && a->part == b->part && strncmp(a->name, b->name, die - a->name + 5) == 0;
}

/* Each of Intel's dies has its own counter, while AMD's all show their package's. In that case a
 * reading of one die lies between two readings of another. */
static bool show_one_counter(const pace_rapl_zone *a, const pace_rapl_zone *b) {
    const double before = pace_rapl_read(a), between = pace_rapl_read(b), after = pace_rapl_read(a);
    return after < before ? between >= before || between <= after
                          : between >= before && between <= after;
}

static int add(pace_rapl_zone *zones, int count, const pace_rapl_zone *zone) {
    for (int i = 0; i < count; i++) {
        if (strcmp(zones[i].name, zone->name) == 0) {
            if (isnan(pace_rapl_read(&zones[i])))
                zones[i] = *zone;
            return count;
        }
        if (are_dies_of_one_package(&zones[i], zone) && show_one_counter(&zones[i], zone))
            return count;
    }
    zones[count] = *zone;
    return count + 1;
}

int pace_rapl_find(pace_rapl_zone zones[PACE_MAX_ZONES], const char *root) {
    /* AMD's processors use these names too. The MMIO zones repeat the others. */
    static const char *const drivers[] = {"intel-rapl", "intel-rapl-mmio"};
    int count = 0;
    for (size_t i = 0; i < PACE_COUNT(drivers); i++) {
        pace_path pattern;
        glob_t found = {0};
        if (pace_path_format(&pattern, NULL, "%s/sys/class/powercap/%s:*", root, drivers[i]) ==
            PACE_OK)
            glob(pattern.text, 0, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc && count < PACE_MAX_ZONES; j++) {
            pace_rapl_zone zone;
            if (identify(&zone, found.gl_pathv[j]))
                count = add(zones, count, &zone);
        }
        globfree(&found);
    }
    return count;
}

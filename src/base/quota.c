#include "base/quota.h"

#include "base/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_SIZE = 1024 };

/* Copies what follows `key` on the first line that holds it: at its start, or else anywhere. */
static bool find_line(const char *folder, const char *name, const char *key, bool at_start,
                      char rest[LINE_SIZE]) {
    char path[PATH_MAX];
    const bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(rest, LINE_SIZE, file)) {
        rest[strcspn(rest, "\n")] = '\0';
        const char *match = strstr(rest, key);
        found = match && (!at_start || match == rest);
        if (found)
            memmove(rest, match + strlen(key), strlen(match) - strlen(key) + 1);
    }
    fclose(file);
    return found;
}

int64_t pace_system_number(const char *folder, const char *name, const char *key) {
    char rest[LINE_SIZE];
    if (!find_line(folder, name, key, true, rest))
        return -1;
    char *end = NULL;
    const int64_t number = strtoll(rest, &end, 10);
    return end == rest ? -1 : number;
}

bool pace_system_text(char *text, size_t size, const char *folder, const char *name,
                      const char *key) {
    char rest[LINE_SIZE];
    const bool found = find_line(folder, name, key, true, rest);
    snprintf(text, size, "%s", found ? rest + strspn(rest, " \t") : "");
    pace_text_make_printable(text);
    return *text != '\0';
}

/* The file cache counts as used, but the kernel gives it back on demand. */
static int64_t memory_of_group(const char *folder) {
    static const struct {
        const char *limit, *used, *active, *inactive;
    } versions[] = {
        {"memory.max", "memory.current", "active_file ", "inactive_file "},
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
         "total_inactive_file "},
    };
    for (size_t i = 0; i < PACE_COUNT(versions); i++) {
        const int64_t limit = pace_system_number(folder, versions[i].limit, "");
        if (limit < 0)
            continue;
        const int64_t used = pace_system_number(folder, versions[i].used, "");
        const int64_t cache =
            pace_max(0, pace_system_number(folder, "memory.stat", versions[i].active)) +
            pace_max(0, pace_system_number(folder, "memory.stat", versions[i].inactive));
        return pace_max(0, limit - pace_max(0, used - cache));
    }
    return INT64_MAX;
}

static int64_t processors_of_group(const char *folder) {
    int64_t quota = pace_system_number(folder, "cpu.cfs_quota_us", "");
    int64_t period = pace_system_number(folder, "cpu.cfs_period_us", "");
    char line[LINE_SIZE];
    if (find_line(folder, "cpu.max", "", true, line)) {
        char *end = NULL;
        quota = strtoll(line, &end, 10);
        period = strtoll(end, NULL, 10);
    }
    return quota > 0 && period > 0 ? pace_ceil_div(quota, period) : INT64_MAX;
}

/* The least that `limit_of` gives for the process's group and the groups above it. */
static int64_t least_of_groups(const char *root, const char *mount, const char *key,
                               int64_t (*limit_of)(const char *folder)) {
    char group[LINE_SIZE];
    if (!find_line(root, "proc/self/cgroup", key, false, group))
        return INT64_MAX;
    for (int64_t least = INT64_MAX;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root, mount, group);
        least = pace_min(least, limit_of(folder));
        char *slash = strrchr(group, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

int64_t pace_quota_memory(const char *root) {
    const int64_t machine = pace_system_number(root, "proc/meminfo", "MemAvailable:");
    const int64_t groups = pace_min(least_of_groups(root, "", "0::", memory_of_group),
                                    least_of_groups(root, "/memory", ":memory:", memory_of_group));
    return pace_min(pace_times(machine, 1024), groups);
}

int64_t pace_quota_processors(const char *root) {
    return pace_min(least_of_groups(root, "", "0::", processors_of_group),
                    least_of_groups(root, "/cpu", ":cpu,cpuacct:", processors_of_group));
}

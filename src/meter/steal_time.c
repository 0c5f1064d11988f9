#include "meter/steal_time.h"

#include "base/quota.h"

#include <math.h>
#include <stdlib.h>

enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, COLUMNS };
enum { MIN_TICKS = 100 }; /* so that one tick is at most 1% */

pace_cpu_ticks pace_cpu_ticks_read(const char *root) {
    char line[256];
    pace_system_text(line, sizeof line, root, "proc/stat", "cpu ");
    pace_cpu_ticks ticks = {0};
    char *at = line;
    for (int column = 0; column < COLUMNS; column++) {
        char *end = NULL;
        const int64_t count = strtoll(at, &end, 10);
        if (end == at || count < 0 || count > INT64_MAX / COLUMNS)
            return (pace_cpu_ticks){0};
        if (column == STEAL)
            ticks.stolen = count;
        else if (column != IDLE && column != IOWAIT)
            ticks.worked += count;
        at = end;
    }
    return ticks;
}

double pace_steal_fraction(pace_cpu_ticks before, pace_cpu_ticks after) {
    const int64_t worked = after.worked - before.worked, stolen = after.stolen - before.stolen;
    /* Some hosts reset the count when they migrate a guest. */
    const bool known = before.worked > 0 && worked >= 0 && stolen >= 0;
    return known && worked + stolen >= MIN_TICKS ? (double)stolen / (double)(worked + stolen) : NAN;
}

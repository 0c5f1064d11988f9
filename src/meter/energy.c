#include "meter/energy.h"

#include <math.h>
#include <string.h>

/* GPU sensors update about ten times a second, so over fewer seconds the error is 5% or more. */
static const double shortest_for_gpus = 2;

/* Counts the sources of one kind only if all are known, since a partial sum would mislead. */
static bool count_all(pace_energy *energy, pace_part part, bool apu) {
    double joules = 0;
    for (int i = 0; i < energy->source_count; i++)
        if (energy->sources[i].part == part && energy->sources[i].apu == apu)
            joules += energy->sources[i].joules;
    if (!(joules > 0))
        return false;
    for (int i = 0; i < energy->source_count; i++)
        energy->sources[i].counted |=
            energy->sources[i].part == part && energy->sources[i].apu == apu;
    energy->joules += joules;
    energy->parts |= part;
    energy->rough |= (apu || part == PACE_PART_GPU) && energy->seconds < shortest_for_gpus;
    return true;
}

static bool has_gpus(const pace_energy *energy) {
    for (int i = 0; i < energy->source_count; i++)
        if (energy->sources[i].part == PACE_PART_GPU)
            return true;
    return false;
}

static const char *count_sources(pace_energy *energy) {
    if (has_gpus(energy) && !count_all(energy, PACE_PART_GPU, false))
        return "a GPU that did the work gave no energy or power";
    if (count_all(energy, PACE_PART_PROCESSOR, false) ||
        count_all(energy, PACE_PART_PROCESSOR, true))
        count_all(energy, PACE_PART_MEMORY, false);
    /* The platform counter is the last resort, since what it includes differs by board. */
    if (energy->parts || count_all(energy, PACE_PART_PLATFORM, false))
        return NULL;
    return energy->forbidden      ? "only root may read this machine's RAPL counters"
           : energy->source_count ? "the energy counters stood still, were reset or went unread"
                                  : "this machine shows no energy counter";
}

void pace_energy_add_up(pace_energy *energy) {
    energy->joules = 0;
    energy->reason = count_sources(energy);
    if (energy->reason)
        energy->joules = NAN;
}

const char *pace_energy_covers(unsigned parts) {
    static const char *const names[] = {
        [PACE_PART_PROCESSOR] = "processor",
        [PACE_PART_MEMORY] = "memory",
        [PACE_PART_GPU] = "GPUs",
        [PACE_PART_PLATFORM] = "platform",
        [PACE_PART_PROCESSOR | PACE_PART_MEMORY] = "processor and memory",
        [PACE_PART_PROCESSOR | PACE_PART_GPU] = "processor and GPUs",
        [PACE_PART_PROCESSOR | PACE_PART_MEMORY | PACE_PART_GPU] = "processor, memory and GPUs",
    };
    return parts < PACE_COUNT(names) ? names[parts] : NULL;
}

unsigned pace_energy_part(const char *name) {
    for (unsigned part = 1; name && part <= PACE_PART_PLATFORM; part *= 2)
        if (strcmp(name, pace_energy_covers(part)) == 0)
            return part;
    return 0;
}

#include "meter/energy.h"

#include <math.h>

/* GPU sensors update about ten times a second, so over fewer seconds the error is 5% or more. */
static const double shortest_for_gpus = 2;

/* Counts the sources of one kind only if all are known, since a partial sum would mislead. */
static bool count_all(pace_energy *energy, pace_energy_part part, bool apu) {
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

const char *const pace_part_names[] = {"",         "processor",
                                       "memory",   "processor and memory",
                                       "GPUs",     "processor and GPUs",
                                       "",         "processor, memory and GPUs",
                                       "platform", NULL};

const char *pace_energy_covers(unsigned parts) {
    return parts <= PACE_PART_PLATFORM && *pace_part_names[parts] ? pace_part_names[parts] : NULL;
}

void pace_energy_add(pace_energy *total, double joules, unsigned parts, const char *obstacle) {
    if (total->reason)
        return;
    const bool are_alike = (total->parts | PACE_PART_GPU) == (parts | PACE_PART_GPU);
    total->joules += joules;
    total->parts |= parts;
    if (isnan(total->joules) || !are_alike || !pace_energy_covers(total->parts))
        *total = (pace_energy){.joules = NAN, .reason = obstacle};
}

#include "train/usage.h"

#include <math.h>

void pace_usage_gather(pace_job *job) {
    pace_energy energy;
    pace_meter_read(job->meter, &energy);
    const pace_usage own = {job->model->threads, job->split, pace_peak_bytes(), energy.joules,
                            energy.parts};
    pace_ranks_gather(job->ranks, job->usages, &own, sizeof own);
}

static bool is_known(const pace_job *job) {
    return pace_ranks_status(job->ranks, NULL) == PACE_OK;
}

int64_t pace_usage_threads(const pace_job *job) {
    int64_t threads = 0;
    for (int rank = 0; rank < job->roster.count && is_known(job); rank++)
        threads += job->usages[rank].threads;
    return threads;
}

int64_t pace_usage_peak_bytes(const pace_job *job) {
    int64_t bytes = 0;
    for (int rank = 0; rank < job->roster.count; rank++) {
        if (!is_known(job) || job->usages[rank].peak_bytes < 0)
            return 0;
        bytes += job->usages[rank].peak_bytes;
    }
    return pace_max(bytes, job->at.earlier_peak_bytes);
}

static void add_energy(pace_energy *energy, double joules, unsigned parts, const char *obstacle) {
    if (energy->reason)
        return;
    energy->joules += joules;
    if (isnan(energy->joules) || energy->parts != parts)
        *energy = (pace_energy){.joules = NAN, .reason = obstacle};
}

void pace_usage_energy(const pace_job *job, pace_energy *energy) {
    pace_meter_read(job->meter, energy);
    for (int rank = 1; rank < job->roster.count; rank++) {
        if (!job->roster.seats[rank].first_on_machine)
            continue;
        add_energy(energy, is_known(job) ? job->usages[rank].joules : NAN,
                   job->usages[rank].energy_parts, "another host has other counters, or none");
        energy->source_count = 0; /* they are only this machine's */
    }
    if (job->at.earlier_seconds > 0)
        add_energy(energy, job->at.earlier_joules, job->at.earlier_parts,
                   "an earlier part of the run had other counters, or none");
}

/* The mean step of some ranks. */
static json_t *split_json(const pace_job *job, pace_range ranks) {
    const double steps = (double)((job->at.step - job->first_step) * (ranks.end - ranks.begin));
    if (steps == 0 || !is_known(job))
        return json_null();
    pace_time_split sum = {0};
    for (int64_t rank = ranks.begin; rank < ranks.end; rank++) {
        sum.compute += job->usages[rank].seconds.compute;
        sum.exchange += job->usages[rank].seconds.exchange;
        sum.data += job->usages[rank].seconds.data;
    }
    return json_pack("{sf sf sf}", "compute", sum.compute / steps, "exchange", sum.exchange / steps,
                     "data", sum.data / steps);
}

json_t *pace_usage_step_json(const pace_job *job) {
    return split_json(job, (pace_range){0, job->roster.count});
}

/* All ranks take equally long over a step: the quicker ones wait in the exchange. */
static double own_seconds(const pace_usage *usage) {
    return usage->seconds.compute + usage->seconds.data;
}

json_t *pace_usage_slowest_json(const pace_job *job) {
    if (job->roster.count == 1 || job->at.step == job->first_step || !is_known(job))
        return json_null();
    int slowest = 0;
    for (int rank = 1; rank < job->roster.count; rank++)
        if (own_seconds(&job->usages[rank]) > own_seconds(&job->usages[slowest]))
            slowest = rank;
    return json_pack("{si ss so}", "rank", slowest, "host", job->roster.seats[slowest].host.text,
                     "step_seconds", split_json(job, (pace_range){slowest, slowest + 1}));
}

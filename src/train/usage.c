#include "train/usage.h"

#include <math.h>

void pace_usage_gather(pace_training *training) {
    pace_energy energy;
    pace_meter_read(training->meter, &energy);
    const pace_usage own = {training->model->threads, training->loop.split, pace_peak_bytes(),
                            energy.joules, energy.parts};
    pace_ranks_gather(training->ranks, training->usages, &own, sizeof own);
}

static bool is_known(const pace_training *training) {
    return pace_ranks_status(training->ranks, NULL) == PACE_OK;
}

int64_t pace_usage_threads(const pace_training *training) {
    int64_t threads = 0;
    for (int rank = 0; rank < training->cluster.count && is_known(training); rank++)
        threads += training->usages[rank].threads;
    return threads;
}

int64_t pace_usage_peak_bytes(const pace_training *training) {
    int64_t bytes = 0;
    for (int rank = 0; rank < training->cluster.count; rank++) {
        if (!is_known(training) || training->usages[rank].peak_bytes < 0)
            return 0;
        bytes += training->usages[rank].peak_bytes;
    }
    return pace_max(bytes, training->earlier_peak_bytes);
}

static void add_energy(pace_energy *energy, double joules, unsigned parts, const char *obstacle) {
    if (energy->reason)
        return;
    energy->joules += joules;
    if (isnan(energy->joules) || energy->parts != parts)
        *energy = (pace_energy){.joules = NAN, .reason = obstacle};
}

void pace_usage_energy(const pace_training *training, pace_energy *energy) {
    pace_meter_read(training->meter, energy);
    for (int rank = 1; rank < training->cluster.count; rank++) {
        if (!training->cluster.ranks[rank].first_on_machine)
            continue;
        add_energy(energy, is_known(training) ? training->usages[rank].joules : NAN,
                   training->usages[rank].energy_parts, "another host has other counters, or none");
        energy->source_count = 0; /* they are only this machine's */
    }
    if (training->loop.earlier_seconds > 0)
        add_energy(energy, training->earlier_joules, training->earlier_parts,
                   "an earlier part of the run had other counters, or none");
}

/* The mean step of some ranks. */
static json_t *split_json(const pace_training *training, pace_range ranks) {
    const double steps =
        (double)((training->loop.step - training->first_step) * (ranks.end - ranks.begin));
    if (steps == 0 || !is_known(training))
        return json_null();
    pace_time_split sum = {0};
    for (int64_t rank = ranks.begin; rank < ranks.end; rank++) {
        sum.compute += training->usages[rank].seconds.compute;
        sum.exchange += training->usages[rank].seconds.exchange;
        sum.data += training->usages[rank].seconds.data;
    }
    return json_pack("{sf sf sf}", "compute", sum.compute / steps, "exchange", sum.exchange / steps,
                     "data", sum.data / steps);
}

json_t *pace_usage_step_json(const pace_training *training) {
    return split_json(training, (pace_range){0, training->cluster.count});
}

/* All ranks take equally long over a step: the quicker ones wait in the exchange. */
static double own_seconds(const pace_usage *usage) {
    return usage->seconds.compute + usage->seconds.data;
}

json_t *pace_usage_slowest_json(const pace_training *training) {
    if (training->cluster.count == 1 || training->loop.step == training->first_step ||
        !is_known(training))
        return json_null();
    int slowest = 0;
    for (int rank = 1; rank < training->cluster.count; rank++)
        if (own_seconds(&training->usages[rank]) > own_seconds(&training->usages[slowest]))
            slowest = rank;
    return json_pack("{si ss so}", "rank", slowest, "host",
                     training->cluster.ranks[slowest].host.text, "step_seconds",
                     split_json(training, (pace_range){slowest, slowest + 1}));
}

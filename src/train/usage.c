#include "train/usage.h"

#include "runs/usage.h"

void pace_training_gather_usage(pace_training *training) {
    pace_energy energy;
    pace_meter_read(training->meter, &energy);
    const pace_usage own = {training->model->threads, training->loop.split, pace_peak_bytes(),
                            energy.joules, energy.parts};
    pace_ranks_gather(training->ranks, training->usages, &own, sizeof own);
}

static bool is_known(const pace_training *training) {
    return pace_ranks_status(training->ranks, NULL) == PACE_OK;
}

void pace_training_usage(const pace_training *training, pace_record *record) {
    const int count = training->cluster.count;
    const double steps = pace_positive((double)(training->loop.step - training->first_step));
    pace_record *ranks = pace_pool_take(&record->pool, count, sizeof *ranks);
    if (!ranks || !is_known(training))
        return;
    for (int i = 0; i < count; i++) {
        const pace_usage *usage = &training->usages[i];
        ranks[i] = *record; /* for all that stays unknown */
        ranks[i].machine.host = training->cluster.ranks[i].host.text;
        ranks[i].system.threads = (double)usage->threads;
        ranks[i].peak_bytes = pace_positive((double)usage->peak_bytes);
        ranks[i].step_seconds =
            (pace_step_seconds){true, usage->seconds.compute / steps,
                                usage->seconds.exchange / steps, usage->seconds.data / steps};
    }
    pace_usage_merge_ranks(record, ranks, count);
    if (record->peak_bytes < (double)training->earlier_peak_bytes)
        record->peak_bytes = (double)training->earlier_peak_bytes;
}

void pace_training_energy(const pace_training *training, pace_energy *energy) {
    pace_meter_read(training->meter, energy);
    for (int rank = 1; rank < training->cluster.count; rank++) {
        if (!training->cluster.ranks[rank].first_on_machine)
            continue;
        pace_energy_add(energy, is_known(training) ? training->usages[rank].joules : NAN,
                        training->usages[rank].energy_parts,
                        "another host has other counters, or none");
        energy->source_count = 0; /* they are only this machine's */
    }
    if (training->loop.earlier_seconds > 0)
        pace_energy_add(energy, training->earlier_joules, training->earlier_parts,
                        "an earlier part of the run had other counters, or none");
}

/* Timing the ring's allreduce, by the trial of `paceline ring bench`, which checks every sum. */
#include "base/monitor.h"
#include "io/json.h"
#include "suite/crew.h"

#include <math.h>

static pace_status time_run(pace_crew *crew, pace_error *error) {
    pace_ranks *ranks = crew->course->ranks;
    const pace_progress progress = {"summing", "runs", crew->run - 1, crew->course->options.runs,
                                    NAN};
    PACE_TRY(pace_ranks_agree(
        ranks, pace_report_progress(crew->course->options.monitor, progress, error), error));
    pace_ring_trial trial = {
        sizeof trial,        (size_t)crew->benchmark->size,
        PACE_RING_FP32,      .in_place = true,
        .without_mpi = true, .rounds = crew->course->suite->run_seconds > 0 ? 0 : 1};
    PACE_TRY(pace_ranks_agree(ranks, ranks->library.time(ranks->ring, &trial, error), error));
    crew->lanes->facts.threads = ranks->count;
    crew->lanes->timing = (pace_timing){trial.rounds_made,
                                        trial.rounds_made,
                                        trial.rounds_made * trial.seconds.median,
                                        NAN,
                                        NAN,
                                        NAN};
    return PACE_OK;
}

pace_status pace_time_allreduce(pace_crew *crew, pace_error *error) {
    json_t *records = json_array();
    pace_status status = PACE_OK;
    crew->peak_is_ours = false;
    crew->energy = (pace_energy){.joules = NAN, .reason = "the allreduce is not metered"};
    for (int64_t run = 1; run <= crew->course->options.runs && status == PACE_OK; run++) {
        crew->run = run;
        status = time_run(crew, error);
        if (status == PACE_OK)
            records = pace_json_append(records, pace_crew_record(crew, NULL));
    }
    return pace_crew_conclude(crew, records, status, error);
}

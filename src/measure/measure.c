/* pace_measure: runs a sweep in rounds, and writes a record of each run to a folder. */
#include "base/launcher.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "io/secrets.h"
#include "measure/merge.h"
#include "measure/outcome.h"
#include "measure/results.h"
#include "runs/folder.h"
#include "runs/run.h"

#include <stdlib.h>

typedef struct measurement {
    pace_session session;
    pace_sweep sweep;
    pace_folder folder;
    int64_t planned; /* the number of runs, without warm-ups */
    pace_records records;
} measurement;

static pace_path file_name_of(const char *text) {
    pace_path name;
    snprintf(name.text, sizeof name.text, "%s", text);
    for (char *at = name.text; *at; at++)
        if (!pace_is_alphanumeric(*at) && !strchr("=_", *at) && (*at != '.' || at == name.text))
            *at = '-';
    return name;
}

static pace_status find_ranks(measurement *all, pace_error *error) {
    const pace_measure_options *options = &all->session.config.options;
    pace_rendezvous *ranks = &all->session.ranks;
    const pace_launcher found = options->alone ? (pace_launcher){.size = 1} : pace_launcher_find();
    *ranks = (pace_rendezvous){found.size > 1 ? found.name : NULL, found.rank, found.size};
    if (ranks->launcher && (all->planned > 1 || options->warmups > 0))
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "under %s each launch is one run: repeat the launcher with another --out, or "
            "add --alone if the ranks are separate jobs",
            ranks->launcher);
    if (ranks->launcher && ranks->rank == 0)
        pace_note(options->monitor, "%s started %lld ranks, whose meters will make one record",
                  ranks->launcher, (long long)ranks->size);
    return PACE_OK;
}

static pace_status claim_folder(measurement *all, pace_error *error) {
    const pace_measure_options *options = &all->session.config.options;
    pace_rendezvous *ranks = &all->session.ranks;
    const pace_path name = file_name_of(all->sweep.workload);
    const pace_folder_request request = {options->out, name.text, .overwrite = options->overwrite,
                                         .use = PACE_KIND_MEASURE};
    PACE_TRY(pace_folder_check(&request, error));
    if (ranks->rank == 0)
        PACE_TRY(pace_folder_claim(&all->folder, &request, error));
    if (!ranks->launcher)
        return PACE_OK;
    PACE_TRY(pace_rendezvous_join(ranks, options->out ? options->out : "runs", error));
    return ranks->rank == 0 && !all->folder.holds_results
               ? pace_rendezvous_offer_folder(ranks, all->folder.path.text, error)
               : PACE_OK;
}

static pace_status prepare(measurement *all, const char *const *const *commands,
                           const pace_measure_options *given, pace_error *error) {
    const pace_measure_options *options = &all->session.config.options;
    PACE_TRY(pace_measure_config_prepare(&all->session.config, given, error));
    PACE_TRY(pace_sweep_make(&all->sweep, commands, options, error));
    all->planned = pace_times(all->sweep.count, options->runs);
    PACE_TRY(find_ranks(all, error));
    if (all->planned > 1 || options->warmups > 0) {
        for (; *commands; commands++)
            PACE_TRY(pace_stdin_refuse_pipes(*commands, error));
        PACE_TRY(pace_stdin_refuse_pipes(options->sweeps, error));
        PACE_TRY(pace_stdin_prepare(&all->session.input, options->jobs > 1, error));
    }
    return claim_folder(all, error);
}

static bool is_interrupted(void *session) {
    return pace_session_poll_signals(session, NULL);
}

/* Whether the command failed by itself, and not because it was stopped. */
static bool command_failed(const pace_record *record) {
    return record->status == PACE_RUN_FAILED && !record->command.stopped;
}

/* Rank 0 waits for the other ranks' records. To any other rank they are all missing. */
static pace_status merge_ranks(pace_record *merged, pace_session *session, const pace_record *own,
                               pace_error *error) {
    const pace_rendezvous *ranks = &session->ranks;
    PACE_AUTO_FREE pace_record *records =
        pace_allocate(ranks->size, sizeof *records, "the ranks", error);
    if (!records)
        return PACE_ERROR_MEMORY;
    /* After a failure the others may block on this rank until the launcher learns of it. */
    const pace_rendezvous_timeout timeout = {session->config.wait, command_failed(own),
                                             is_interrupted, session};
    if (ranks->rank == 0)
        pace_rendezvous_gather(ranks, records, timeout);
    records[ranks->rank] = *own;
    const pace_status status =
        pace_merge_ranks(merged, records, ranks->size, ranks->launcher, error);
    for (int64_t rank = 1; ranks->rank == 0 && rank < ranks->size; rank++)
        pace_record_free(&records[rank]);
    return status;
}

/* For a rank above 0. The first to fail also writes a record to the run's folder, which rank 0
 * replaces if it survives. An error in that is ignored, since it would hide the command's. */
static pace_status submit(pace_session *session, const pace_record *own, pace_error *error) {
    pace_path folder;
    PACE_CLEANUP(pace_record_free) pace_record merged = {0};
    if (command_failed(own) && pace_rendezvous_take_folder(&session->ranks, &folder) &&
        merge_ranks(&merged, session, own, NULL) == PACE_OK) {
        pace_results_complete(&merged, &session->config);
        pace_record_save(&merged, folder.text, NULL);
    }
    PACE_TRY(pace_rendezvous_submit(&session->ranks, own, error));
    if (*session->interruption)
        pace_rendezvous_linger(&session->ranks);
    return PACE_OK;
}

static pace_status save(measurement *all, const pace_record *record, const pace_variant *variant,
                        pace_error *error) {
    if (all->folder.holds_results && !pace_record_is_finished(record)) {
        pace_note(all->session.config.options.monitor,
                  "this run did not finish, so it replaces nothing in %s", all->folder.path.text);
        return PACE_OK;
    }
    pace_path path = all->folder.path;
    if (all->planned > 1)
        PACE_TRY(pace_folder_member(&path, &all->folder, all->records.count,
                                    file_name_of(variant->name).text, error));
    const bool replaces = all->records.count == 1 || all->folder.holds_results;
    all->folder.holds_results = false;
    return pace_folder_save_record(&all->folder, path.text, record, replaces, error);
}

/* A group of jobs is compared with the solo run before it, if that did all of its work. */
static double solo_seconds(const pace_records *records) {
    const pace_record *last = records->count > 0 ? &records->items[records->count - 1] : NULL;
    return last && last->status <= PACE_RUN_PROJECTED ? last->seconds.total : NAN;
}

static pace_status record_run(measurement *all, const pace_execution *execution,
                              pace_error *error) {
    const pace_rendezvous *ranks = &all->session.ranks;
    PACE_CLEANUP(pace_record_free)
    pace_record own = pace_results_measured(execution, solo_seconds(&all->records));
    PACE_CLEANUP(pace_record_free) pace_record merged = {0};
    pace_record *record = ranks->launcher && ranks->rank == 0 ? &merged : &own;
    own.workload.name = all->sweep.workload;
    own.command.place = (double)all->records.count + 1;
    if (own.pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    if (ranks->rank > 0)
        PACE_TRY(submit(&all->session, &own, error));
    else if (ranks->launcher)
        PACE_TRY(merge_ranks(&merged, &all->session, &own, error));
    pace_results_complete(record, &all->session.config);
    PACE_TRY(pace_records_add(&all->records, record, error));
    return ranks->rank == 0 ? save(all, record, execution->variant, error) : PACE_OK;
}

static void note_failed_warm_up(const pace_execution *execution) {
    PACE_CLEANUP(pace_record_free)
    pace_record outcome = pace_job_outcome(execution->session, execution->jobs);
    PACE_AUTO_FREE char *reason = outcome.reason ? pace_mask_text(outcome.reason) : NULL;
    if (reason && outcome.status == PACE_RUN_FAILED)
        pace_note(execution->session->config.options.monitor, "the warm-up failed: %s", reason);
}

/* `run` is 0 for a warm-up. */
static pace_status run_variant(measurement *all, const pace_variant *variant, int64_t run,
                               pace_error *error) {
    const pace_monitor *monitor = all->session.config.options.monitor;
    if (run == 0)
        pace_note(monitor, "warm-up: %s", variant->name);
    else if (all->planned > 1)
        pace_note(monitor, "run %lld of %lld: %s", (long long)all->records.count + 1,
                  (long long)all->planned, variant->name);
    PACE_CLEANUP(pace_execution_release) pace_execution execution = {&all->session, variant, run};
    PACE_TRY(pace_execution_run(&execution, error));
    if (run > 0)
        return record_run(all, &execution, error);
    note_failed_warm_up(&execution);
    return PACE_OK;
}

/* Each round runs every variant once, so that heat and other drift affect them all equally. */
static pace_status run_rounds(measurement *all, pace_error *error) {
    const pace_measure_options *options = &all->session.config.options;
    for (int64_t round = -options->warmups; round < options->runs; round++) {
        for (int64_t i = 0; i < all->sweep.count; i++) {
            const pace_variant *variant = &all->sweep.variants[i];
            if (is_interrupted(&all->session))
                return PACE_FAIL(error, PACE_INTERRUPTED, "%s", all->session.interruption);
            if (round >= 0 || variant->jobs == 1)
                PACE_TRY(run_variant(all, variant, pace_max(0, round + 1), error));
        }
    }
    return PACE_OK;
}

/* An interruption is reported before a failure, and a failure before a missed target. A rank above
 * 0 reports only an interruption, or the failure of its own command. */
static pace_status overall_status(const measurement *all, pace_error *error) {
    static const struct {
        pace_run_status of_run;
        pace_status of_call;
    } statuses[] = {{PACE_RUN_INTERRUPTED, PACE_INTERRUPTED},
                    {PACE_RUN_FAILED, PACE_ERROR_COMMAND},
                    {PACE_RUN_MISSED, PACE_MISSED}};
    const pace_record *runs = all->records.items;
    if (all->session.ranks.rank > 0 && runs->status != PACE_RUN_INTERRUPTED &&
        !command_failed(runs))
        return PACE_OK;
    for (size_t i = 0; i < PACE_COUNT(statuses); i++) {
        for (const pace_record *run = runs; run < runs + all->records.count; run++) {
            if (run->status != statuses[i].of_run)
                continue;
            pace_error_set(error, "%s", run->reason ? run->reason : "the run gave no reason");
            if (all->planned > 1)
                pace_error_set(error, "run %td: %s", run - runs + 1, run->reason);
            return statuses[i].of_call;
        }
    }
    return PACE_OK;
}

pace_status pace_measure(pace_run **out, const char *const *const *commands,
                         const pace_measure_options *options, pace_error *error) {
    if (out)
        *out = NULL;
    if (!out || !commands)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `commands` must not be NULL");
    measurement all = {.folder.lock = -1};
    pace_status status = prepare(&all, commands, options, error);
    if (status == PACE_OK)
        status = run_rounds(&all, error);
    if (status == PACE_OK)
        status = overall_status(&all, error);
    if (all.records.count > 0 && all.session.ranks.rank == 0 &&
        pace_run_take(out, &all.records, all.planned > 1, all.folder.path.text, error) != PACE_OK)
        status = PACE_ERROR_MEMORY;
    if (status != PACE_OK && error)
        pace_mask_in_place(error->message, sizeof error->message);

    pace_stdin_release(&all.session.input);
    pace_rendezvous_leave(&all.session.ranks);
    pace_folder_release(&all.folder);
    pace_sweep_release(&all.sweep);
    pace_measure_config_release(&all.session.config);
    pace_records_free(&all.records);
    return status;
}

/* The public call: rounds of trials, and their records in a folder. */
#include "base/memory.h"
#include "base/monitor.h"
#include "io/json.h"
#include "io/secrets.h"
#include "measure/results.h"
#include "measure/verdict.h"
#include "runs/folder.h"

#include <math.h>

typedef struct measurement {
    pace_session session;
    pace_agenda agenda;
    pace_folder folder;
    int64_t planned; /* runs with a record */
    json_t *records;
    double solo_seconds; /* of the latest run, for the group that may follow it */
} measurement;

static void make_file_name(char *text) {
    for (char *at = text; *at; at++)
        if (!pace_is_letter(*at) && !pace_is_digit(*at) && !strchr("=_", *at) &&
            (*at != '.' || at == text))
            *at = '-';
}

static pace_status check_launch(measurement *all, pace_error *error) {
    const pace_measure_options *options = &all->session.request.options;
    all->session.launch = options->alone ? (pace_launch){.size = 1} : pace_launch_find();
    const pace_launch *launch = &all->session.launch;
    if (launch->launcher && (all->planned > 1 || options->warmups > 0))
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "under %s each launch is one run: repeat the launcher with another --out, or "
            "add --alone if the ranks are separate jobs",
            launch->launcher);
    if (launch->launcher && launch->rank == 0)
        pace_note(options->monitor, "%s started %lld ranks, whose meters will make one record",
                  launch->launcher, (long long)launch->size);
    return PACE_OK;
}

static pace_status claim_folder(measurement *all, pace_error *error) {
    const pace_measure_options *options = &all->session.request.options;
    pace_launch *launch = &all->session.launch;
    char name[sizeof all->agenda.workload];
    memcpy(name, all->agenda.workload, sizeof name);
    make_file_name(name);
    const pace_folder_request request = {options->out, name, .overwrite = options->overwrite,
                                         .use = PACE_FOR_MEASURE};
    PACE_TRY(pace_folder_check(&request, error));
    if (launch->rank == 0)
        PACE_TRY(pace_folder_claim(&all->folder, &request, error));
    if (!launch->launcher)
        return PACE_OK;
    PACE_TRY(pace_launch_join(launch, options->out ? options->out : "runs", error));
    return launch->rank == 0 && !all->folder.holds_results
               ? pace_launch_offer_folder(launch, all->folder.path.text, error)
               : PACE_OK;
}

static pace_status prepare(measurement *all, const char *const *const *commands,
                           const pace_measure_options *given, pace_error *error) {
    const pace_measure_options *options = &all->session.request.options;
    PACE_TRY(pace_request_prepare(&all->session.request, given, error));
    PACE_TRY(pace_agenda_make(&all->agenda, commands, options, error));
    all->planned = pace_times(all->agenda.count, options->runs);
    PACE_TRY(check_launch(all, error));
    if (all->planned > 1 || options->warmups > 0)
        PACE_TRY(pace_stdin_prepare(&all->session.input, commands, options->jobs > 1, error));
    return claim_folder(all, error);
}

static bool is_interrupted(void *session) {
    return pace_session_heed(session, NULL);
}

static bool has_status(const json_t *record, pace_outcome outcome) {
    return pace_status_is(record, pace_outcome_name(outcome));
}

/* And not because it was stopped. */
static bool command_failed(const json_t *record) {
    return has_status(record, PACE_OUTCOME_FAILED) && !pace_json_text_at(record, "command.stopped");
}

/* It stands unless rank 0 lives to replace it. A failure here must not hide the command's. */
static void record_own_failure(const pace_session *session, json_t *own) {
    pace_path folder;
    if (!pace_launch_take_folder(&session->launch, &folder))
        return;
    json_t *records = pace_launch_alone(&session->launch, own);
    json_t *merged = records ? pace_results_merge(records, session->launch.launcher) : NULL;
    pace_run *run = NULL;
    if (merged && pace_results_finish(merged, &session->request, NULL) == PACE_OK &&
        pace_run_make(&run, json_incref(merged), folder.text, NULL) == PACE_OK)
        pace_run_write(run, NULL);
    pace_run_free(run);
    json_decref(merged);
    json_decref(records);
}

static pace_status hand_in(const pace_session *session, json_t *record, pace_error *error) {
    if (command_failed(record))
        record_own_failure(session, record);
    PACE_TRY(pace_launch_hand_in(&session->launch, record, error));
    if (*session->interruption)
        pace_launch_linger(&session->launch);
    return PACE_OK;
}

/* Rank 0 exchanges its record for that of all ranks. */
static pace_status merge_ranks(pace_session *session, json_t **record, pace_error *error) {
    const pace_launch *launch = &session->launch;
    if (!launch->launcher)
        return PACE_OK;
    if (launch->rank > 0)
        return hand_in(session, *record, error);
    /* After a failure the others may wait for this rank for ever, until the launcher learns of it.
     */
    const pace_patience patience = {session->request.wait, command_failed(*record), is_interrupted,
                                    session};
    json_t *records = pace_launch_collect(launch, *record, patience);
    json_decref(*record);
    *record = records ? pace_results_merge(records, launch->launcher) : NULL;
    json_decref(records);
    return *record ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status save(measurement *all, json_t *record, const pace_variant *variant,
                        pace_error *error) {
    const pace_monitor *monitor = all->session.request.options.monitor;
    pace_path path = all->folder.path;
    if (all->planned > 1) {
        char name[sizeof variant->label];
        memcpy(name, variant->label, sizeof name);
        make_file_name(name);
        PACE_TRY(pace_folder_member(&path, &all->folder, (int64_t)json_array_size(all->records),
                                    name, error));
    }
    pace_run *run = NULL;
    PACE_TRY(pace_run_make(&run, json_incref(record), path.text, error));
    pace_status status = PACE_OK;
    if (all->folder.holds_results && !pace_run_is_finished(run)) {
        pace_note(monitor, "this run did not finish, so it replaces nothing in %s",
                  all->folder.path.text);
    } else {
        const bool replaces = json_array_size(all->records) == 1 || all->folder.holds_results;
        all->folder.holds_results = false;
        status = pace_folder_make(path.text, error);
        if (status == PACE_OK)
            status = replaces ? pace_folder_replace_records(&all->folder, run, error)
                              : pace_run_write(run, error);
    }
    pace_run_free(run);
    return status;
}

static pace_status record_trial(measurement *all, const pace_trial *trial, pace_error *error) {
    const pace_results_setup setup = {
        all->agenda.workload, (int64_t)json_array_size(all->records) + 1, all->solo_seconds};
    json_t *record = pace_results_measured(trial, setup);
    pace_status status =
        record ? merge_ranks(&all->session, &record, error) : PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK)
        status = pace_results_finish(record, &all->session.request, error);
    if (status == PACE_OK && json_array_append(all->records, record) != 0)
        status = PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK && all->session.launch.rank == 0)
        status = save(all, record, trial->variant, error);
    all->solo_seconds =
        json_object_get(record, "reason") ? NAN : pace_json_number_at(record, "seconds.total");
    json_decref(record);
    return status;
}

/* `run` is 0 for a warm-up. */
static pace_status run_variant(measurement *all, const pace_variant *variant, int64_t run,
                               pace_error *error) {
    const pace_monitor *monitor = all->session.request.options.monitor;
    if (run == 0)
        pace_note(monitor, "warm-up: %s", variant->label);
    else if (all->planned > 1)
        pace_note(monitor, "run %zu of %lld: %s", json_array_size(all->records) + 1,
                  (long long)all->planned, variant->label);
    pace_trial trial = {&all->session, variant, run};
    pace_status status = pace_trial_run(&trial, error);
    if (status == PACE_OK && run > 0) {
        status = record_trial(all, &trial, error);
    } else if (status == PACE_OK) {
        pace_verdict verdict = pace_judge(&all->session, &trial.copies[0]);
        pace_mask_in_place(verdict.reason.message, sizeof verdict.reason.message);
        if (verdict.outcome == PACE_OUTCOME_FAILED)
            pace_note(monitor, "the warm-up failed: %s", verdict.reason.message);
    }
    pace_trial_release(&trial);
    return status;
}

/* Each round runs every variant once, so that heat and other drift fall on all alike. */
static pace_status run_rounds(measurement *all, pace_error *error) {
    const pace_measure_options *options = &all->session.request.options;
    for (int64_t round = -options->warmups; round < options->runs; round++) {
        for (int64_t i = 0; i < all->agenda.count; i++) {
            const pace_variant *variant = &all->agenda.variants[i];
            if (is_interrupted(&all->session))
                return PACE_FAIL(error, PACE_INTERRUPTED, "%s", all->session.interruption);
            if (round >= 0 || variant->jobs == 1)
                PACE_TRY(run_variant(all, variant, pace_max(0, round + 1), error));
        }
    }
    return PACE_OK;
}

/* That of the worst run. A rank above 0 answers only for its own command's failure. */
static pace_status outcome_of(const measurement *all, pace_error *error) {
    static const struct {
        pace_outcome outcome;
        pace_status status;
    } kinds[] = {{PACE_OUTCOME_INTERRUPTED, PACE_INTERRUPTED},
                 {PACE_OUTCOME_FAILED, PACE_ERROR_COMMAND},
                 {PACE_OUTCOME_MISSED, PACE_MISSED}};
    const json_t *first = json_array_get(all->records, 0);
    if (all->session.launch.rank > 0 && !has_status(first, PACE_OUTCOME_INTERRUPTED) &&
        !command_failed(first))
        return PACE_OK;
    for (size_t kind = 0; kind < PACE_COUNT(kinds); kind++) {
        for (size_t i = 0; i < json_array_size(all->records); i++) {
            const json_t *record = json_array_get(all->records, i);
            if (!has_status(record, kinds[kind].outcome))
                continue;
            pace_error_set(error, "%s", pace_json_text_at(record, "reason"));
            if (all->planned > 1)
                pace_error_set(error, "run %zu: %s", i + 1, pace_json_text_at(record, "reason"));
            return kinds[kind].status;
        }
    }
    return PACE_OK;
}

static pace_status hand_over(pace_run **out, const measurement *all, pace_error *error) {
    if (json_array_size(all->records) == 0 || all->session.launch.rank > 0)
        return PACE_OK;
    json_t *result = all->planned > 1 ? json_pack("{sO}", "runs", all->records)
                                      : json_incref(json_array_get(all->records, 0));
    return pace_run_make(out, result, all->folder.path.text, error);
}

pace_status pace_measure(pace_run **out, const char *const *const *commands,
                         const pace_measure_options *options, pace_error *error) {
    if (out)
        *out = NULL;
    if (!out || !commands)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `commands` must not be NULL");
    measurement all = {.folder.lock = -1, .records = json_array(), .solo_seconds = NAN};
    pace_status status =
        all.records ? prepare(&all, commands, options, error) : PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK)
        status = run_rounds(&all, error);
    if (status == PACE_OK)
        status = outcome_of(&all, error);
    if (hand_over(out, &all, error) != PACE_OK)
        status = PACE_ERROR_MEMORY;
    if (status != PACE_OK && error)
        pace_mask_in_place(error->message, sizeof error->message);

    pace_stdin_release(&all.session.input);
    pace_launch_leave(&all.session.launch);
    pace_folder_release(&all.folder);
    pace_agenda_release(&all.agenda);
    pace_request_release(&all.session.request);
    json_decref(all.records);
    return status;
}

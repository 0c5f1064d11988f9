/* From the options to a run that is ready for its first step. */
#include "base/monitor.h"
#include "ops/cpu/team.h"
#include "train/checkpoint.h"
#include "train/consistency.h"
#include "train/overwrite.h"
#include "train/placement.h"
#include "train/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { CHECKPOINT_SECONDS = 600, TINY_EPOCH_VALIDATIONS = 20 };

/* For the default validations of a run with a target. A sample takes about a third as long to
 * validate as to train on, so they take about a tenth of the time. */
enum { TRAINED_PER_VALIDATED = 4, LEAST_STEPS_BETWEEN = 10, MOST_IN_AN_EPOCH = 50 };

static pace_status check_options(const pace_training *training, pace_error *error) {
    const pace_train_options *o = &training->options;
    if (o->eval_steps > 0 && training->kind.why_by_epochs)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "train %s validates only after an epoch, since %s; leave out --eval-steps",
                         training->kind.name, training->kind.why_by_epochs);
    const pace_rule rules[] = {
        {o->epochs >= 0, "--epochs must be positive"},
        {o->steps >= 0, "--steps must be positive"},
        {o->eval_steps >= PACE_OFF, "--eval-steps must not be negative"},
        {o->patience >= PACE_OFF, "--patience must not be negative"},
        {o->target >= 0 && o->target <= 1, "--target is a score from 0 to 1, such as 0.95"},
        {o->learning_rate >= 0 && isfinite(o->learning_rate), "--lr must be a positive number"},
        {o->seed <= INT64_MAX, "--seed must be below 2^63"},
        {o->checkpoint_seconds >= 0, "--checkpoint-seconds must be positive"},
        {o->price >= 0 && isfinite(o->price), "--price must be a positive number"},
    };
    return pace_check_rules(rules, PACE_COUNT(rules), error);
}

static pace_status check_length(const pace_training *training, pace_error *error) {
    const pace_train_options *o = &training->options;
    const bool validates = !training->model->lacks_validation;
    const pace_rule rules[] = {
        {validates || (o->target == 0 && o->patience <= 0),
         "--target and --patience need validation; leave them out, or leave out --val-fraction 0"},
        {validates || o->epochs > 0 || o->steps > 0,
         "without validation nothing tells when to stop; give --epochs, such as the epoch that a "
         "run with validation kept"},
    };
    return pace_check_rules(rules, PACE_COUNT(rules), error);
}

static pace_status check_ranks(const pace_training *training, pace_error *error) {
    const int ranks = pace_ranks_count(training->ranks);
    if (ranks > 1 && training->kind.why_alone)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "%s, so it cannot train on %d ranks; start it without the launcher, or "
                         "add --alone to make each rank a run of its own",
                         training->kind.why_alone, ranks);
    if (ranks > 1 && strcmp(training->data, "-") == 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "each of the %d ranks reads the data, so it cannot come from standard "
                         "input; save it to a file",
                         ranks);
    if (pace_ranks_skip_exchange(training->ranks) &&
        (training->options.resume || training->options.target > 0))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "PACELINE_EXCHANGE=0 only times steps; leave out --resume and --target");
    return PACE_OK;
}

/* The path without trailing slashes, and with a name in place of a last "." or "..". */
static pace_path named_path(const char *path) {
    pace_path named, resolved;
    snprintf(named.text, sizeof named.text, "%s", path);
    for (size_t end = strlen(named.text); end > 1 && named.text[end - 1] == '/'; end--)
        named.text[end - 1] = '\0';
    const char *last = pace_path_name(named.text);
    const bool dots = strcmp(last, ".") == 0 || strcmp(last, "..") == 0;
    return dots && realpath(path, resolved.text) ? resolved : named;
}

/* "logs/CollegeMsg.txt.gz" gives "CollegeMsg", and "sets/photos/" gives "photos". */
static void name_data(char *name, size_t size, const char *path) {
    static const char *const endings[] = {".gz",  ".zst", ".zip",   ".csv",
                                          ".tsv", ".txt", ".jsonl", ".parquet"};
    const pace_path named = named_path(path);
    snprintf(name, size, "%s", strcmp(path, "-") == 0 ? "stdin" : pace_path_name(named.text));
    for (size_t i = 0; i < PACE_COUNT(endings); i++) {
        char *dot = strrchr(name, '.');
        if (dot && dot != name && strcasecmp(dot, endings[i]) == 0)
            *dot = '\0';
    }
    pace_text_make_printable(name);
}

static pace_status open_model(pace_training *training, pace_resume_point found, pace_error *error) {
    const pace_train_options *options = &training->options;
    const pace_model_setup setup = {.data = training->data,
                                    .batch = options->batch,
                                    .global_batch = found.global_batch,
                                    .learning_rate = options->learning_rate,
                                    .has_target = options->target > 0,
                                    .seed = options->seed,
                                    .device = training->placement.device,
                                    .precision = training->placement.precision,
                                    .cores =
                                        (int)pace_min(training->cluster.cores, PACE_MAX_THREADS),
                                    .monitor = options->monitor,
                                    .ranks = training->ranks,
                                    .resumes = found.step >= 0,
                                    .split_v1 = found.split_v1,
                                    .renders_plainly = found.renders_plainly,
                                    .defaults_v1 = found.defaults_v1};
    if (training->model)
        training->model->calls->free(training->model);
    training->model = NULL;
    return pace_model_open(&training->model, training->kind.calls, &setup, training->kind.options,
                           error);
}

static int64_t validations_for_a_target(const pace_model *model) {
    if (model->val_samples == 0)
        return 1;
    const int64_t affordable =
        pace_min(model->epoch_samples / (TRAINED_PER_VALIDATED * model->val_samples),
                 pace_model_epoch_steps(model) / LEAST_STEPS_BETWEEN);
    return pace_max(1, pace_min(affordable, MOST_IN_AN_EPOCH));
}

static void configure_loop(pace_training *training) {
    pace_train_options *options = &training->options;
    const int64_t epoch_steps = pace_model_epoch_steps(training->model);
    const bool has_default_length = options->epochs == 0 && options->steps == 0;
    const bool has_tiny_epochs =
        has_default_length && training->model->least_epochs > training->model->epochs;
    if (has_tiny_epochs)
        options->epochs = training->model->least_epochs;
    if (options->epochs == 0)
        options->epochs = pace_max(training->model->epochs, options->steps / epoch_steps + 1);
    if (options->patience == 0)
        options->patience = training->model->patience;
    if (options->checkpoint_seconds == 0)
        options->checkpoint_seconds = CHECKPOINT_SECONDS;
    pace_loop *loop = &training->loop;
    loop->model = training->model;
    loop->ranks = training->ranks;
    loop->chunk_steps = training->model->chunk_steps;
    loop->last_step = pace_step_limit(training->model, options->epochs, options->steps);
    loop->validation_steps = pace_max(options->eval_steps, 0);
    if (options->eval_steps == 0 && options->target > 0)
        loop->validations = validations_for_a_target(training->model);
    else if (options->eval_steps == 0 && options->patience <= 0 && has_tiny_epochs)
        loop->validation_steps =
            epoch_steps * pace_ceil_div(options->epochs, TINY_EPOCH_VALIDATIONS);
    loop->patience = pace_max(options->patience, 0);
    loop->target = options->target;
    loop->may_stop_at_probe = has_default_length && options->target == 0;
    loop->checkpoint_seconds = options->checkpoint_seconds;
}

static bool is_own_data(const pace_model *model, const char *sha256) {
    return sha256 && (strcmp(sha256, model->data_sha256) == 0 ||
                      (model->split_v1_sha256 && strcmp(sha256, model->split_v1_sha256) == 0));
}

/* Data files with the same name get the same name under runs/, and must not take each other's
 * folders. */
static bool holds_no_other_data(const char *folder, const void *context) {
    const pace_model *model = ((const pace_training *)context)->model;
    const pace_resume_point point = pace_checkpoint_peek(folder, 1);
    if (point.step >= 0)
        return is_own_data(model, point.data_sha256);
    PACE_AUTO(pace_run) run = NULL;
    if (pace_run_read(&run, folder, NULL) == PACE_ERROR_MEMORY)
        return false;
    return !run || is_own_data(model, run->record->workload.data_sha256);
}

static pace_status resume(pace_training *training, int64_t step, pace_error *error) {
    PACE_TRY(pace_checkpoint_load(training, step, true, error));
    if (step > training->loop.last_step)
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "cannot resume %s: it is at step %s, beyond what --epochs and --steps allow",
            training->folder.path.text, pace_format_integer(step).text);
    if (!pace_ranks_is_main(training->ranks))
        return PACE_OK;
    PACE_TRY(pace_results_resume(training, error));
    return training->finished ? PACE_OK : pace_check_saved_events(training, error);
}

static pace_status start_afresh(pace_training *training, pace_error *error) {
    if (training->options.resume)
        pace_note(training->options.monitor,
                  "%s has no checkpoint yet; starting from the first step",
                  training->folder.path.text);
    PACE_TRY(pace_check_saved_events(training, error));
    return pace_folder_start_afresh(&training->folder, error);
}

/* Rank 0 looks in `folder` for all. */
static pace_status find_resumption(pace_resume_point *found, const pace_training *training,
                                   const char *folder, pace_error *error) {
    *found = (pace_resume_point){.step = -1};
    if (training->options.resume && folder && pace_ranks_is_main(training->ranks))
        *found = pace_checkpoint_peek(folder, pace_ranks_count(training->ranks));
    pace_ranks_broadcast(training->ranks, found, sizeof *found);
    return pace_ranks_status(training->ranks, error);
}

static bool can_read_again(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && (S_ISREG(found.st_mode) || S_ISDIR(found.st_mode));
}

/* Without --out, only the loaded data tells which folder is resumed, and it is most often the
 * latest. After a wrong guess the data is loaded again, so a pipe gets no guess. */
static pace_status guess_resumption(pace_resume_point *guess, const pace_training *training,
                                    const pace_folder_request *request, pace_error *error) {
    pace_path latest;
    if (request->path || !can_read_again(training->data))
        return find_resumption(guess, training, request->path, error);
    PACE_TRY(pace_folder_latest(&latest, request->name, error));
    return find_resumption(guess, training, latest.text, error);
}

static pace_status build(pace_training *training, const pace_folder_request *request,
                         pace_resume_point *guess, pace_error *error) {
    PACE_TRY(check_options(training, error));
    PACE_TRY(check_ranks(training, error));
    if (pace_ranks_is_main(training->ranks))
        PACE_TRY(pace_folder_check(request, error));
    PACE_TRY(pace_cluster_gather(&training->cluster, training->ranks, error));
    if (training->options.threads == 0)
        pace_cluster_note_binding(&training->cluster, training->options.monitor);
    training->usages =
        pace_allocate(training->cluster.count, sizeof *training->usages, "the ranks", error);
    if (!training->usages)
        return PACE_ERROR_MEMORY;
    PACE_TRY(guess_resumption(guess, training, request, error));
    PACE_TRY(pace_training_place(training, guess->placement, error));
    PACE_TRY(pace_training_start_meter(training, error));
    PACE_TRY(open_model(training, *guess, error));
    PACE_TRY(check_length(training, error));
    return pace_check_ranks_match(training, error);
}

/* Opens the model again, if the checkpoint that was `found` calls for another than was guessed. */
static pace_status correct_guess(pace_training *training, pace_resume_point guess,
                                 pace_resume_point found, pace_error *error) {
    const bool moves = !training->kind.needs_cpu && can_read_again(training->data) &&
                       memcmp(&found.placement, &guess.placement, sizeof found.placement) != 0;
    if (!moves && (guess.step < 0 || found.step >= 0) && found.split_v1 == guess.split_v1 &&
        found.renders_plainly == guess.renders_plainly && found.defaults_v1 == guess.defaults_v1 &&
        (found.global_batch == guess.global_batch || found.global_batch == training->model->batch))
        return PACE_OK;
    if (moves) {
        PACE_TRY(pace_training_place(training, found.placement, error));
        PACE_TRY(pace_training_start_meter(training, error));
    }
    PACE_TRY(open_model(training, found, error));
    return pace_check_ranks_match(training, error);
}

static pace_status claim_folder(pace_training *training, const pace_folder_request *request,
                                pace_resume_point guess, pace_error *error) {
    if (pace_ranks_is_main(training->ranks)) {
        PACE_TRY(pace_folder_claim(&training->folder, request, error));
        PACE_TRY(pace_check_overwritten_files(training, error));
    }
    pace_ranks_broadcast(training->ranks, &training->folder.path, sizeof training->folder.path);
    pace_resume_point found;
    PACE_TRY(find_resumption(&found, training, training->folder.path.text, error));
    PACE_TRY(correct_guess(training, guess, found, error));
    configure_loop(training);
    if (found.step >= 0)
        PACE_TRY(resume(training, found.step, error));
    else if (pace_ranks_is_main(training->ranks))
        PACE_TRY(start_afresh(training, error));
    return pace_training_add_size(training, error);
}

pace_status pace_training_prepare(pace_training *training, pace_error *error) {
    const pace_train_options *options = &training->options;
    char data_name[200], folder_name[sizeof training->workload];
    name_data(data_name, sizeof data_name, training->data);
    snprintf(training->workload, sizeof training->workload, "%s/%s%s", training->kind.name,
             data_name, pace_ranks_skip_exchange(training->ranks) ? " (no exchange)" : "");
    snprintf(folder_name, sizeof folder_name, "%s-%s", training->kind.name, data_name);
    const pace_folder_request request = {options->out,       folder_name,         options->resume,
                                         options->overwrite, holds_no_other_data, training};
    pace_resume_point guess = {.step = -1};
    PACE_TRY(pace_ranks_agree(training->ranks, build(training, &request, &guess, error), error));
    return pace_ranks_agree(training->ranks, claim_folder(training, &request, guess, error), error);
}

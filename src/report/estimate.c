/* The public calls that make estimates, and write them as text or to a file. */
#include "base/monitor.h"
#include "io/shell.h"
#include "report/contents.h"
#include "report/estimate_contents.h"

#include <stdlib.h>

static const double most_samples = 1e18;

typedef struct command_words {
    pace_pool *pool;
    pace_list words;
} command_words;

static void add_word(command_words *command, const char *word) {
    pace_list_add(command->pool, &command->words, word);
}

static void add_flag(command_words *command, const char *flag, const char *value) {
    if (!value)
        return;
    add_word(command, flag);
    add_word(command, value);
}

static void add_count(command_words *command, const char *flag, double count) {
    add_flag(command, flag, count > 0 ? pace_pool_format(command->pool, "%.0f", count) : NULL);
}

/* A path that begins with a dash would be taken for a flag. */
static void add_operand(command_words *command, const char *path) {
    add_word(command,
             path[0] == '-' && path[1] ? pace_pool_format(command->pool, "./%s", path) : path);
}

static void add_request(command_words *command, const pace_job_options *job,
                        const pace_compare_options *compare,
                        const pace_forecast_options *forecast) {
    add_count(command, "--batch", (double)job->batch);
    add_count(command, "--max-length", (double)job->max_length);
    add_count(command, "--image-size", (double)job->image_size);
    add_flag(command, "--precision", pace_precision_text(job->precision));
    add_count(command, "--lora", (double)job->lora_rank);
    if (job->gradient_checkpointing)
        add_word(command, "--gradient-checkpointing");
    add_flag(command, "--measured-on", job->measured_on);
    for (const char *const *pattern = compare->workloads; pattern && *pattern; pattern++)
        add_flag(command, "--workload", *pattern);
    add_flag(command, "--sizes", forecast->sizes);
    add_flag(command, "--topology", forecast->topology);
    add_flag(command, "--link", forecast->link);
    add_flag(command, "--latency", forecast->latency);
    add_count(command, "--rack-hosts", (double)forecast->rack_hosts);
    add_flag(command, "--uplink", forecast->uplink);
    add_flag(command, "--gradient", forecast->gradient);
}

static const char *plan_command(pace_estimates *estimates, const char *const *operands,
                                const pace_estimate_options *options, const pace_job_options *job) {
    command_words command = {&estimates->pool};
    add_flag(&command, "paceline", "plan");
    if (options->out) {
        add_operand(&command, options->out);
    } else {
        add_word(&command, "--estimate");
        for (; *operands; operands++)
            add_operand(&command, *operands);
        add_count(&command, "--samples", options->samples);
        for (const char *const *chips = options->chips; chips && *chips; chips++)
            add_flag(&command, "--on", *chips);
        add_request(&command, job, options->compare, options->forecast);
    }
    if (estimates->made.records.items[0].estimate.nominal)
        add_flag(&command, "--samples", "N");
    add_word(&command, NULL);
    return command.pool->exhausted
               ? ""
               : pace_pool_printable(
                     command.pool,
                     pace_pool_keep(command.pool,
                                    pace_shell_join((const char **)command.words.items)));
}

/* The reasons why something was not estimated are notes. If nothing was, the last is the error. */
static pace_status tell_notes(pace_estimates *estimates, const pace_monitor *monitor,
                              pace_error *error) {
    const pace_list notes = estimates->made.notes;
    const bool empty = estimates->made.records.count == 0;
    for (int64_t i = 0; i < notes.count - empty; i++)
        pace_note(monitor, "%s", (const char *)notes.items[i]);
    if (!empty)
        return PACE_OK;
    const char *last = notes.count > 0 ? notes.items[notes.count - 1]
                                       : "there is no training run to estimate from.";
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%.*s", (int)strlen(last) - 1, last);
}

static void keep_input(pace_estimates *estimates, const char *path) {
    pace_pool *pool = &estimates->pool;
    pace_list_add(pool, &estimates->inputs, pace_pool_format(pool, "%s", path));
    pace_list_add(pool, &estimates->inputs, pace_pool_format(pool, "%s/config.json", path));
}

/* `options` has its `compare` and its `forecast`, in this release's sizes. */
static pace_status estimate(pace_estimates *estimates, const char *const *given,
                            const pace_estimate_options *options, pace_error *error) {
    const pace_monitor *monitor = options->compare->monitor;
    pace_pool *pool = &estimates->pool;
    PACE_AUTO(pace_chips) chips = NULL;
    PACE_TRY(pace_chips_load(&chips, error));
    pace_operands operands;
    pace_estimate_request request = {&operands, chips, .samples = options->samples,
                                     .monitor = monitor};
    PACE_TRY(pace_targets_read(&request, options, pool, error));
    PACE_TRY(pace_estimates_check_folder(options->out, error));
    PACE_TRY(pace_operands_read(&operands, given, options->job, monitor, pool, error));
    if (*operands.paths)
        PACE_TRY(pace_compare(&estimates->measured, operands.paths, options->compare, error));
    PACE_TRY(pace_estimate_workloads(&estimates->made, &request, estimates->measured, pool, error));
    PACE_TRY(tell_notes(estimates, monitor, error));
    for (int64_t i = 0; i < operands.steps.count; i++)
        keep_input(estimates, ((const pace_counted_step *)operands.steps.items[i])->operand);
    if (options->forecast->topology)
        keep_input(estimates, options->forecast->topology);
    estimates->default_chips = !options->chips || !*options->chips;
    estimates->next_command = plan_command(estimates, given, options, &operands.job);
    if (pool->exhausted)
        return PACE_OUT_OF_MEMORY(error);
    return options->out ? pace_estimates_save(&estimates->made.records, options->out, error)
                        : PACE_OK;
}

static pace_status make(pace_estimates *estimates, const char *const *operands,
                        const pace_estimate_options *given, pace_error *error) {
    pace_estimate_options options;
    pace_compare_options compare;
    pace_forecast_options forecast;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(pace_options_copy(&compare, sizeof compare, options.compare, error));
    PACE_TRY(pace_options_copy(&forecast, sizeof forecast, options.forecast, error));
    if (!(options.samples >= 0 && options.samples <= most_samples))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--samples is a number from 1 to %g",
                         most_samples);
    if (compare.gate || compare.mix)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "an estimate has no gate, and mixes no workloads");
    compare.size = sizeof compare;
    forecast.size = sizeof forecast;
    options.compare = &compare;
    options.forecast = &forecast;
    return estimate(estimates, operands, &options, error);
}

pace_status pace_estimates_make(pace_estimates **out, const char *const *operands,
                                const pace_estimate_options *options, pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (!out)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` must not be NULL");
    pace_estimates *estimates = calloc(1, sizeof *estimates);
    const pace_status status =
        estimates ? make(estimates, operands, options, error) : PACE_OUT_OF_MEMORY(error);
    *out = status == PACE_OK ? estimates : NULL;
    if (status != PACE_OK)
        pace_estimates_free(estimates);
    return status;
}

void pace_estimates_free(pace_estimates *estimates) {
    if (!estimates)
        return;
    pace_records_free(&estimates->made.records);
    pace_comparison_free(estimates->measured);
    pace_pool_free(&estimates->pool);
    free(estimates);
}

static pace_status check_format(pace_format format, pace_error *error) {
    if ((unsigned)format > PACE_FORMAT_MARKDOWN)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "estimates have no format %d; a plan has a page",
                         (int)format);
    return PACE_OK;
}

pace_status pace_estimates_text(char **text, const pace_estimates *estimates, pace_format format,
                                pace_error *error) {
    static pace_printer *const printers[] = {[PACE_FORMAT_TEXT] = pace_estimates_write_terminal,
                                             [PACE_FORMAT_JSON] = pace_estimates_write_json,
                                             [PACE_FORMAT_CSV] = pace_estimates_write_csv,
                                             [PACE_FORMAT_MARKDOWN] =
                                                 pace_estimates_write_markdown};
    *text = NULL;
    format = format == PACE_FORMAT_BRIEF ? PACE_FORMAT_TEXT : format;
    PACE_TRY(check_format(format, error));
    return pace_render(text, printers[format], estimates, error);
}

static bool is_input(const pace_estimates *estimates, const char *path) {
    for (int64_t i = 0; i < estimates->inputs.count; i++)
        if (pace_path_is_same(estimates->inputs.items[i], path))
            return true;
    return estimates->measured &&
           pace_collection_has_visited(&estimates->measured->collection, path);
}

pace_status pace_estimates_export(const pace_estimates *estimates, pace_format format,
                                  const char *path, bool overwrite, pace_error *error) {
    PACE_TRY(check_format(format, error));
    pace_output_file output = {path, pace_report_kind(format), pace_named(overwrite),
                               estimates && path && is_input(estimates, path)};
    if (format == PACE_FORMAT_CSV)
        output.kind.opening = "workload,chip,chips,hosts,basis,";
    if (!estimates)
        return pace_output_check(output, error);
    PACE_AUTO_FREE char *text = NULL;
    PACE_TRY(pace_estimates_text(&text, estimates, format, error));
    return pace_report_save(output, format, text, error);
}

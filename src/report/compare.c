/* The public calls that compare: paths in, a report out. */
#include "base/monitor.h"
#include "cost/prices.h"
#include "io/duration.h"
#include "io/table/table.h"
#include "report/sheet.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

enum { NOTED_FILES = 20 };

static pace_status check_options(const pace_compare_options *options,
                                 const pace_timings_options *timings, pace_error *error) {
    char mark = 0;
    if (options->gate && !options->reference)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--fail-slower needs --reference: slower than what?");
    if (!(options->slower_percent >= 0 && isfinite(options->slower_percent)))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--fail-slower is a percentage from 0");
    if (timings->time_unit && pace_duration_unit(pace_cell_of(timings->time_unit)) == 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--time-unit is ms, s, min, h or days, not \"%s\"", timings->time_unit);
    return pace_decimal_mark_named(&mark, timings->decimal, error);
}

/* Every result that was left out is named; stray files may be too many for that. */
static void tell_skipped(const pace_collection *collection) {
    size_t strays = 0;
    for (size_t i = 0; i < json_array_size(collection->skipped); i++) {
        const json_t *entry = json_array_get(collection->skipped, i);
        if (json_is_true(json_object_get(entry, "is_result")) || strays++ < NOTED_FILES)
            pace_note(collection->monitor, "left out: %s", pace_json_text_at(entry, "reason"));
    }
    if (strays > NOTED_FILES)
        pace_note(collection->monitor,
                  "left out: %zu more files that hold no results; --json lists them",
                  strays - NOTED_FILES);
}

static pace_status collect(pace_collection *collection, const char *const *paths,
                           const char *prices, pace_error *error) {
    if (prices)
        pace_collection_visit(collection, prices);
    for (; *paths; paths++)
        PACE_TRY(pace_collect(collection, *paths, error));
    const bool empty = json_array_size(collection->records) == 0;
    if (empty && json_array_size(collection->skipped) == 1)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s",
                         pace_json_text_at(json_array_get(collection->skipped, 0), "reason"));
    tell_skipped(collection);
    if (empty)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "there are no results to compare");
    return prices ? pace_prices_apply(collection, prices, error) : PACE_OK;
}

static pace_status compare(pace_comparison *comparison, const char *const *paths,
                           const pace_compare_options *given, pace_error *error) {
    static pace_status (*const steps[])(pace_comparison *, const pace_compare_options *,
                                        pace_error *) = {
        pace_comparison_filter, pace_comparison_group, pace_comparison_label,
        pace_comparison_rank,   pace_comparison_scale, pace_comparison_explain,
        pace_comparison_gate};
    pace_compare_options options;
    pace_timings_options timings;
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(pace_options_copy(&timings, sizeof timings, options.timings, error));
    PACE_TRY(check_options(&options, &timings, error));
    PACE_TRY(pace_collection_open(&comparison->collection, &timings, options.monitor, error));
    PACE_TRY(collect(&comparison->collection, paths, options.prices, error));
    for (size_t i = 0; i < PACE_COUNT(steps); i++) {
        PACE_TRY(steps[i](comparison, &options, error));
        if (comparison->pool.exhausted)
            return PACE_OUT_OF_MEMORY(error);
    }
    const char **failures = comparison->regressions;
    if (!failures || !*failures)
        return PACE_OK;
    for (const char **other = failures + 1; *other; other++)
        pace_note(options.monitor, "%s", *other);
    return PACE_FAIL(error, PACE_MISSED, "%s (--fail-slower %g)", *failures,
                     options.slower_percent);
}

pace_status pace_compare(pace_comparison **out, const char *const *paths,
                         const pace_compare_options *options, pace_error *error) {
    pace_error unread;
    error = error ? error : &unread;
    if (out)
        *out = NULL;
    if (!out || !paths || !*paths)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `paths` must not be NULL or empty");
    pace_comparison *comparison = calloc(1, sizeof *comparison);
    if (!comparison)
        return PACE_OUT_OF_MEMORY(error);
    const pace_status status = compare(comparison, paths, options, error);
    comparison->collection.timings = NULL;
    comparison->collection.monitor = NULL;
    if (status == PACE_OK || status == PACE_MISSED)
        *out = comparison;
    else
        pace_comparison_free(comparison);
    return status;
}

/* A program that has set a locale with a decimal comma must still get valid SVG and CSV. */
static bool write_report(FILE *out, const pace_comparison *comparison, pace_format format) {
    static void (*const writers[])(FILE *, const pace_report *) = {
        pace_report_terminal, pace_report_json, pace_report_csv, pace_report_markdown,
        pace_report_page};
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    const locale_t theirs = uselocale(plain);
    pace_pool pool = {0};
    pace_report report = {.comparison = comparison, .pool = &pool};
    pace_report_lay_out(&report);
    if (!pool.exhausted)
        writers[format](out, &report);
    const bool whole = !pool.exhausted && !ferror(out);
    pace_pool_free(&pool);
    uselocale(theirs);
    freelocale(plain);
    return whole;
}

pace_status pace_comparison_text(char **text, const pace_comparison *comparison, pace_format format,
                                 pace_error *error) {
    size_t size = 0;
    *text = NULL;
    if ((unsigned)format > PACE_FORMAT_HTML)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "there is no format %d", (int)format);
    FILE *out = open_memstream(text, &size);
    if (!out)
        return PACE_OUT_OF_MEMORY(error);
    const bool whole = write_report(out, comparison, format);
    if (fclose(out) == 0 && whole)
        return PACE_OK;
    free(*text);
    *text = NULL;
    return PACE_OUT_OF_MEMORY(error);
}

pace_status pace_comparison_save(const pace_comparison *comparison, pace_format format,
                                 const char *path, pace_error *error) {
    if (pace_collection_has_visited(&comparison->collection, path))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s is among the inputs, and is not replaced",
                         path);
    char *text = NULL;
    pace_writer writer;
    PACE_TRY(pace_comparison_text(&text, comparison, format, error));
    pace_status status = pace_writer_open(&writer, path, error);
    if (status == PACE_OK) {
        pace_writer_write(&writer, text, strlen(text));
        status = pace_writer_commit(&writer, error);
    }
    free(text);
    return status;
}

void pace_comparison_free(pace_comparison *comparison) {
    if (!comparison)
        return;
    pace_collection_free(&comparison->collection);
    pace_pool_free(&comparison->pool);
    json_decref(comparison->kept);
    free(comparison);
}

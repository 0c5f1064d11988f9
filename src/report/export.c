/* A comparison or a plan in any format, as text or in a file. */
#include "report/lines.h"

#include <locale.h>
#include <stdlib.h>

enum { OTHER_SHEETS = 4 }; /* the summary; prices, owning and forecasts */

static void lay_out(pace_report *report, pace_format format) {
    const pace_comparison *comparison = report->comparison;
    const pace_plan *plan = report->plan;
    report->sheets = pace_pool_take(report->pool,
                                    comparison->workload_count + comparison->scaling_count +
                                        (plan ? plan->job_count : 0) + OTHER_SHEETS,
                                    sizeof(pace_sheet));
    if (!report->sheets)
        return;
    if (!plan || format == PACE_FORMAT_HTML)
        pace_comparison_lay_out(report);
    report->first_of_plan = report->sheet_count;
    if (plan)
        pace_plan_lay_out(report);
    for (int64_t i = 0; i < report->sheet_count; i++)
        pace_sheet_drop_empty_columns(&report->sheets[i]);
}

/* A program that has set a locale with a decimal comma must still get valid SVG and CSV. */
static bool write_report(FILE *out, pace_report report, pace_format format) {
    static void (*const writers[])(FILE *, const pace_report *) = {
        pace_report_terminal, pace_report_json, pace_report_csv, pace_report_markdown,
        pace_report_page};
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    const locale_t theirs = uselocale(plain);
    pace_pool pool = {0};
    report.pool = &pool;
    lay_out(&report, format);
    if (!pool.exhausted)
        writers[format](out, &report);
    const bool whole = !pool.exhausted && !ferror(out);
    pace_pool_free(&pool);
    uselocale(theirs);
    freelocale(plain);
    return whole;
}

pace_status pace_report_text(char **text, const pace_comparison *comparison, const pace_plan *plan,
                             pace_format format, pace_error *error) {
    size_t size = 0;
    *text = NULL;
    if ((unsigned)format > PACE_FORMAT_HTML)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "there is no format %d", (int)format);
    FILE *out = open_memstream(text, &size);
    if (!out)
        return PACE_OUT_OF_MEMORY(error);
    const bool whole = write_report(out, (pace_report){comparison, plan}, format);
    if (fclose(out) == 0 && whole && *text)
        return PACE_OK;
    free(*text);
    *text = NULL;
    return PACE_OUT_OF_MEMORY(error);
}

pace_status pace_report_save(const pace_comparison *comparison, const pace_plan *plan,
                             pace_format format, const char *path, pace_error *error) {
    if (pace_collection_has_visited(&comparison->collection, path))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s is among the inputs, and is not replaced",
                         path);
    char *text = NULL;
    pace_writer writer;
    PACE_TRY(pace_report_text(&text, comparison, plan, format, error));
    pace_status status = pace_writer_open(&writer, path, error);
    if (status == PACE_OK) {
        pace_writer_write(&writer, text, strlen(text));
        status = pace_writer_commit(&writer, error);
    }
    free(text);
    return status;
}

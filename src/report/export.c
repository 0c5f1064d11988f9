/* A comparison or a plan in any format, as text or in a file. */
#include "base/output.h"
#include "report/lines.h"

#include <locale.h>
#include <stdlib.h>

enum { OTHER_SHEETS = 4 }; /* the summary; prices, owning and forecasts */

/* Prose looks like anybody's, so a saved file begins with a line that tells it apart. */
#define TEXT_HEADING "Made with Paceline.\n\n"
#define MARKDOWN_HEADING "<!-- Made with Paceline. -->\n\n"

static void lay_out(pace_report *report, pace_format format) {
    const pace_comparison *comparison = report->comparison;
    const pace_plan *plan = report->plan;
    report->sheets = pace_pool_take(report->pool,
                                    comparison->workload_count + comparison->scaling_count +
                                        (plan ? plan->decision_count : 0) + OTHER_SHEETS,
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

static pace_status check_format(pace_format format, pace_error *error) {
    if ((unsigned)format > PACE_FORMAT_HTML)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "there is no format %d", (int)format);
    return PACE_OK;
}

pace_status pace_report_text(char **text, const pace_comparison *comparison, const pace_plan *plan,
                             pace_format format, pace_error *error) {
    size_t size = 0;
    *text = NULL;
    PACE_TRY(check_format(format, error));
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

/* A table whose header ends otherwise has been added to, or saved by a spreadsheet. */
static pace_status has_our_last_column(bool *is_ours, const pace_file_head *head,
                                       const void *context, pace_error *error) {
    (void)context, (void)error;
    const char *end = strchr(head->bytes, '\n');
    const char *last = end ? memrchr(head->bytes, ',', (size_t)(end - head->bytes)) : NULL;
    *is_ours = last && (strncmp(last, ",source\n", 8) == 0 || strncmp(last, ",remark\n", 8) == 0);
    return PACE_OK;
}

static pace_status has_our_title(bool *is_ours, const pace_file_head *head, const void *context,
                                 pace_error *error) {
    (void)context, (void)error;
    *is_ours = strstr(head->bytes, "<title>What to rent or buy</title>") ||
               strstr(head->bytes, "<title>Training time, energy and cost</title>");
    return PACE_OK;
}

static const pace_file_kind report_kinds[] = {
    [PACE_FORMAT_TEXT] = {"a report", TEXT_HEADING},
    [PACE_FORMAT_JSON] = {"a JSON report",
                          "{\n  \"format\": ", "\n  \"rows\": [\n    {\n      \"workload\": "},
    [PACE_FORMAT_CSV] = {"a CSV report", "workload,system,label,submitter,chip,",
                         .recognise = has_our_last_column},
    [PACE_FORMAT_MARKDOWN] = {"a Markdown report", MARKDOWN_HEADING},
    [PACE_FORMAT_HTML] = {"an HTML report", "<!doctype html>\n", .recognise = has_our_title},
};

pace_status pace_report_save(const pace_comparison *comparison, const pace_plan *plan,
                             pace_format format, const char *path, bool overwrite,
                             pace_error *error) {
    PACE_TRY(check_format(format, error));
    const pace_output_file output = {
        path, report_kinds[format], pace_named(overwrite),
        comparison && path && pace_collection_has_visited(&comparison->collection, path)};
    if (!comparison)
        return pace_output_check(output, error);
    char *text = NULL;
    pace_writer writer;
    PACE_TRY(pace_output_open(&writer, output, error));
    const pace_status status = pace_report_text(&text, comparison, plan, format, error);
    if (format == PACE_FORMAT_TEXT || format == PACE_FORMAT_MARKDOWN)
        fputs(output.kind.opening, writer.stream);
    if (status == PACE_OK)
        pace_writer_write(&writer, text, strlen(text));
    free(text);
    return pace_writer_end(&writer, status, error);
}

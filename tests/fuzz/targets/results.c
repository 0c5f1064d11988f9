/* All results in the folder "in", or the file "named", through `compare` into its reports. */
#include "fuzz/fuzz.h"

#include <paceline/compare.h>

static bool has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !pace_is_letter(at[-1])) && !pace_is_letter(at[strlen(word)]))
            return true;
    return false;
}

void check_report(const char *text, int format) {
    expect(is_utf8(pace_cell_of(text)));
    expect(format != PACE_FORMAT_JSON || is_json(text));
    expect(format != PACE_FORMAT_TEXT || !strpbrk(text, "\a\b\r\x1B"));
    expect(format != PACE_FORMAT_HTML || !strstr(text, "<img")); /* which only an input has */
    expect(!has_word(text, "nan") || input_holds("nan"));
    expect(!has_word(text, "inf") || input_holds("inf"));
    expect(!strstr(text, "(null)") || input_holds("(null)"));
}

void fuzz_results(void) {
    const char *const paths[] = {pace_path_exists("in") ? "in" : "named",
                                 pace_path_exists("other") ? "new=other" : NULL, NULL};
    const char *const workloads[] = {option("workload"), NULL};
    const char *const systems[] = {option("system"), NULL};
    const pace_timings_options timings = {sizeof timings, .time = option("time"),
                                          .time_unit = option("unit"),
                                          .decimal = option("decimal")};
    const pace_compare_options options = {sizeof options,
                                          .reference = option("reference"),
                                          .prices = pace_path_exists("prices") ? "prices" : NULL,
                                          .workloads = *workloads ? workloads : NULL,
                                          .systems = *systems ? systems : NULL,
                                          .mix = option("mix"),
                                          .gate = option("gate"),
                                          .timings = &timings,
                                          .monitor = &fuzz_monitor};
    pace_comparison *comparison = NULL;
    fuzz_error.message[0] = '\0';
    const pace_status status = pace_compare(&comparison, paths, &options, &fuzz_error);
    if (status != PACE_MISSED && !is_accepted(status))
        return;
    for (pace_format format = PACE_FORMAT_TEXT; format <= PACE_FORMAT_HTML; format++) {
        char *text = NULL;
        expect(pace_comparison_text(&text, comparison, format, &fuzz_error) == PACE_OK);
        check_report(text, format);
        pace_text_free(text);
    }
    pace_comparison_free(comparison);
}

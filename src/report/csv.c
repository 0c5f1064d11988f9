/* A report's rows as CSV, with the fields of the JSON report. An interval is two columns. */
#include "io/csv_text.h"
#include "report/json.h"

/* Whether a spreadsheet would turn the text into a number or a date that reads otherwise. */
static bool would_be_converted(const char *text) {
    const size_t length = strlen(text);
    const bool plain_number = *text != '0' && length <= 11 && strspn(text, "0123456789") == length;
    return pace_is_digit(text[strspn(text, " ")]) && !plain_number &&
           strspn(text, "0123456789eE+-./:,% ") == length;
}

static void print_value(FILE *out, pace_pool *pool, json_t *value) {
    const char *text = "", *key = NULL;
    json_t *item = NULL;
    if (json_is_number(value) || json_is_boolean(value)) {
        pool->exhausted |= json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) != 0;
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        text = pace_pool_join(pool, text, " ", json_string_value(json_array_get(value, i)));
    json_object_foreach(value, key, item) {
        text = pace_pool_join(pool, text, ", ", pace_describe_trait(pool, key, item));
    }
    text = json_is_string(value) ? json_string_value(value) : text;
    pace_csv_print(out, text, pace_is_formula(text) || would_be_converted(text));
}

static void print_row(FILE *out, pace_pool *pool, json_t *fields, bool header) {
    json_t *value = NULL;
    const char *key = NULL, *comma = "";
    json_object_del(fields, "paths");
    json_object_foreach(fields, key, value) {
        const char *interval = strstr(key, "_interval");
        for (size_t end = 0; end < (interval ? 2 : 1); end++, comma = ",") {
            fputs(comma, out);
            if (header && interval)
                fprintf(out, "%.*s_%s", (int)(interval - key), key, end ? "high" : "low");
            else if (header)
                fputs(key, out);
            else
                print_value(out, pool, interval ? json_array_get(value, end) : value);
        }
    }
    fputc('\n', out);
}

void pace_report_csv(FILE *out, const pace_report *report) {
    json_t *rows = report->plan ? pace_plan_rows_json(report->plan)
                                : pace_comparison_rows_json(report->comparison);
    report->pool->exhausted |= !rows;
    print_row(out, report->pool, json_array_get(rows, 0), true);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(out, report->pool, json_array_get(rows, i), false);
    json_decref(rows);
}

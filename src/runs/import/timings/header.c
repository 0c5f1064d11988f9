/* Parses a column's name for a unit of time, and for whether the column holds times at all. */
#include "io/duration.h"
#include "runs/import/timings/layout.h"

static const char time_words[] = "time times duration elapsed runtime walltime wall wallclock";

/* The punctuation before a word, ignoring spaces. */
static char separator_before(pace_cell header, pace_cell word) {
    const char *at = word.text;
    while (at > header.text && at[-1] == ' ')
        at--;
    if (at - header.text >= 3 && memcmp(at - 3, "（", 3) == 0)
        return '(';
    return (char)(at > header.text ? at[-1] : ' ');
}

/* "h" and "s" are units only where one is expected: "DGX-2H" has none. */
static double unit_at(pace_cell header, pace_cell word, bool says_time) {
    const char separator = separator_before(header, word);
    if (pace_cell_is_one_of(word, "hh mm"))
        return word.text[0] == 'h' || word.text[0] == 'H' ? 3600 : 60;
    return word.length > 1 || says_time || separator == '(' || separator == '['
               ? pace_duration_unit(word)
               : 0;
}

pace_time_header pace_time_header_read(pace_cell header) {
    pace_time_header found = {.title = header, .says_time = pace_cell_has_word(header, time_words)};
    pace_cell before = {header.text, 0};
    int64_t parts = 0; /* of a clock's pattern: "h:mm" has two */
    for (pace_cell rest = header, word; (word = pace_cell_take_word(&rest)).length > 0;
         before = word) {
        const char separator = separator_before(header, word);
        const bool divides = separator == '/' || pace_cell_is_one_of(before, "per");
        const double unit = unit_at(header, word, found.says_time || divides);
        found.is_no_time |= (unit > 0 && divides) ||
                            pace_cell_is_one_of(word, "throughput fps ips") ||
                            (unit >= 3600 && separator != '(' && separator != '[' &&
                             pace_cell_is_one_of(before, "gpu tpu chip core cpu node accelerator"));
        parts += found.unit > 0 && separator == ':';
        if (unit > 0 && found.unit == 0) {
            found.unit = unit;
            const char *end = before.text + before.length;
            if (end > header.text)
                found.title.length = end - header.text + (*end == ')' || *end == ']');
        }
    }
    if (parts > 1)
        found.unit = 1; /* under "h:mm:ss", a short 19:32 is still minutes and seconds */
    found.says_only_time =
        pace_duration_unit(header) > 0 || pace_cell_is_one_of(found.title, time_words);
    return found;
}

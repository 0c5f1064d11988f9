/* Finds what separates a table's cells, by trying each candidate on its first rows. */
#include "io/duration.h"
#include "io/table/date.h"
#include "io/table/state.h"

enum { TRIED_ROWS = 200, TRIED_CELLS = 16 };

/* How the first rows come out under one separator. */
typedef struct trial {
    int64_t width;    /* the commonest count of cells above one */
    int64_t fitting;  /* rows of that width */
    int64_t values;   /* numbers and dates among their first cells */
    int64_t examined; /* those first cells */
    int64_t titles;   /* rows above the first that fits */
    int64_t rows;
    bool has_header; /* the first row that fits holds no values */
} trial;

bool pace_cell_is_value(pace_cell cell) {
    double seconds = 0; /* a short "1h" or "30d" may well be a header */
    return pace_cell_is_number(cell) || pace_cell_is_date(cell) ||
           (cell.length > 3 && pace_duration_parse(cell, '.', 1, &seconds));
}

/* Of equally common widths the later wins, since titles and short headers come first. */
static int64_t commonest_width(const int64_t *widths, int64_t count) {
    int64_t best = 1, most = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t same = 0;
        for (int64_t j = 0; j <= i; j++)
            same += widths[j] == widths[i];
        if (widths[i] > 1 && same >= most) {
            most = same;
            best = widths[i];
        }
    }
    return best;
}

static trial try_separator(pace_splitter *splitter, pace_text text, char separator) {
    int64_t widths[TRIED_ROWS], values[TRIED_ROWS];
    trial result = {0};
    pace_splitter_use(splitter, separator);
    while (result.rows < TRIED_ROWS && pace_split_row(splitter, &text) == PACE_SPLIT_ROW) {
        if (pace_cells_filled(splitter->cells, splitter->count) == 0)
            continue;
        widths[result.rows] = splitter->count;
        values[result.rows] = 0;
        for (int64_t i = 0; i < splitter->count && i < TRIED_CELLS; i++)
            values[result.rows] += pace_cell_is_value(splitter->cells[i]);
        result.rows++;
    }
    result.width = commonest_width(widths, result.rows);
    for (int64_t i = 0; i < result.rows && result.width > 1; i++) {
        if (widths[i] != result.width)
            continue;
        if (result.fitting++ == 0) {
            result.titles = i;
            result.has_header = values[i] == 0;
        }
        result.values += values[i];
        if (result.fitting > 1 || !result.has_header)
            result.examined += result.width < TRIED_CELLS ? result.width : TRIED_CELLS;
    }
    return result;
}

/* At least `percent` of the rows fit, a few titles aside. */
static bool fits(const trial *result, int64_t percent) {
    return result->fitting > 0 && result->fitting * 8 >= result->rows &&
           result->fitting * 100 >= (result->rows - result->titles) * percent;
}

char pace_separator_guess(pace_splitter *splitter, pace_text text) {
    static const char candidates[] = "\t;|,"; /* the rarer in ordinary text, the earlier */
    char best = '\n';
    trial leader = {0};
    for (const char *candidate = candidates; *candidate; candidate++) {
        const trial result = try_separator(splitter, text, *candidate);
        if (!fits(&result, 40) || result.fitting + result.values <= leader.fitting + leader.values)
            continue;
        best = *candidate;
        leader = result;
        if (result.has_header && result.values > 0 && fits(&result, 90))
            return best;
    }
    /* Spaces are everywhere, so they beat a true separator only by leaving nothing but values,
     * or where they and tabs take turns. */
    const trial spaced = try_separator(splitter, text, ' ');
    const bool is_cleaner = spaced.values == spaced.examined && spaced.values > leader.values &&
                            leader.values < leader.examined;
    const bool is_mixed = best == '\t' && !fits(&leader, 90) && spaced.fitting > leader.fitting &&
                          spaced.values > leader.values;
    return (char)(fits(&spaced, 60) && (best == '\n' || is_cleaner || is_mixed) ? ' ' : best);
}

int64_t pace_separator_width(pace_splitter *splitter, pace_text text, char separator) {
    return try_separator(splitter, text, separator).width;
}

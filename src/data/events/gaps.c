#include "data/events/gaps.h"

#include "io/duration.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum {
    DAY = 86400,
    USUAL_YEARS = 5, /* a model may rest for some; a slip in the decade adds about ten */
    UNIT_SLIP = 500, /* milliseconds for seconds make a time a thousand times larger */
    MIN_EVENTS = 20, /* that tell how large a log's times are */
    FIRST_YEAR = 1800,
    LAST_YEAR = 2100,
    YEAR_SLACK = 14 * DAY, /* within which a gap counts as a whole number of years */
    MAX_STRAYS = 10,       /* rows of a file, */
    STRAY_GAP = 4 * DAY,   /* which lie beyond a long weekend */
    STRAY_SPANS = 4,       /* and this many times the span of its other rows */
};

pace_status pace_max_gap_parse(double *seconds, const char *text, pace_error *error) {
    double given = 0;
    if (text && !(pace_duration_parse(pace_cell_of(text), '.', 1, &given) && given > 0))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--max-gap is a length of time above 0, such as 3600s or 4000d, not %s",
                         pace_cell_quote(pace_cell_of(text)).text);
    *seconds = given;
    return PACE_OK;
}

static double seconds_of(const pace_history *history, double ticks) {
    return ticks * (double)history->clock.nanoseconds_per_tick / (double)PACE_SECOND;
}

static double gap_until(const pace_history *history, int64_t time) {
    return time > history->last
               ? seconds_of(history, (double)((uint64_t)time - (uint64_t)history->last))
               : 0;
}

static void advance(pace_history *history, int64_t time) {
    if (time > history->last)
        history->last_step = gap_until(history, time);
    history->last = pace_max(history->last, time);
}

/* The span starts a hundredth of the way in, so that a few stray early times do not stretch it. The
 * search for an earlier time gallops, since a whole day's events may share the last one. */
pace_history pace_history_of(const pace_events *events, int64_t count, pace_clock_form clock,
                             double max_gap) {
    if (count == 0)
        return (pace_history){clock, max_gap};
    const pace_event *list = events->list;
    int64_t back = 1;
    while (back < count && list[count - 1 - back].time == list[count - 1].time)
        back *= 2;
    pace_history history = {clock, max_gap, count, list[count / 100].time,
                            list[pace_max(count - 1 - back, 0)].time};
    advance(&history, list[count - 1].time);
    return history;
}

/* Plain numbers count from anywhere and may be no seconds at all, so their size counts too. */
static double longest_gap(const pace_history *history) {
    if (history->max_gap > 0)
        return history->max_gap;
    const double first = seconds_of(history, (double)history->first),
                 last = seconds_of(history, (double)history->last);
    const double span = last - first, size = fmax(span, fabs(last));
    double usual = USUAL_YEARS * 366.0 * DAY;
    if (!pace_clock_is_unix(history->clock, history->last) && history->count >= MIN_EVENTS &&
        size > 0) {
        const bool are_years = first >= FIRST_YEAR && last <= LAST_YEAR;
        usual = are_years ? USUAL_YEARS : fmin(usual, UNIT_SLIP * size);
    }
    return fmax(usual, span / 2);
}

/* A mistyped year lands near an anniversary of the last event. So does the next event of a yearly
 * log, but there the step before was as long. */
static bool is_mistyped_year(const pace_history *history, double gap) {
    const double year = 365.25 * DAY, years = round(gap / year);
    return history->max_gap == 0 && years >= 1 && years <= USUAL_YEARS &&
           fabs(gap - years * year) <= YEAR_SLACK && history->last_step > 0 &&
           gap > 2 * history->last_step && pace_clock_is_unix(history->clock, history->last);
}

static const char *describe(const pace_history *history, double gap, pace_gap_fault *fault) {
    const bool in_days = gap >= STRAY_GAP;
    snprintf(fault->text, sizeof fault->text,
             "is too far after %s, %s; correct it, or if the gap is real, set --max-gap %.0f%s",
             history->count > 0 ? "the time before it" : "the present",
             pace_time_format(history->last, history->clock).text,
             floor(in_days ? gap / DAY : gap) + 1, in_days ? "d" : "s");
    return fault->text;
}

const char *pace_gap_check(const pace_history *history, int64_t ticks, pace_gap_fault *fault) {
    pace_history own = *history;
    if (own.count == 0) {
        if (!pace_clock_is_unix(own.clock, ticks) ||
            !pace_ticks_of(&own.last, (pace_instant)time(NULL) * PACE_SECOND,
                           own.clock.nanoseconds_per_tick))
            return NULL;
        own.first = own.last;
    }
    const double gap = gap_until(&own, ticks);
    return gap > longest_gap(&own) || is_mistyped_year(&own, gap) ? describe(&own, gap, fault)
                                                                  : NULL;
}

/* Whether the events from `index` on are a few that lie far after the rest of their file, although
 * the first of them was written in its midst. Real late events stand at one of its ends. */
static bool is_stray(const pace_history *history, const pace_events *file, int64_t index) {
    const int64_t strays = file->count - index, row = pace_events_row(file, index);
    if (history->max_gap > 0 || strays > pace_min(MAX_STRAYS, file->count / 10) || row < strays ||
        row >= index)
        return false;
    const double gap = gap_until(history, file->list[index].time);
    return gap >= STRAY_GAP &&
           gap >
               STRAY_SPANS * pace_events_elapsed(file, file->list[index / 100].time, history->last);
}

static pace_status check_order(const pace_history *history, const pace_events *later,
                               const char *path, pace_error *error) {
    int64_t older = 0;
    while (older < later->count && pace_is_too_late(history, later->list[older].time))
        older++;
    if (older == 0)
        return PACE_OK;
    return PACE_FAIL(
        error, PACE_ERROR_INPUT,
        "%s: %s of %s events %s older than the state, which knows their future: row %s is at "
        "%s, and the state ends at %s%s; only an earlier --state can score them (the run's "
        "scores.csv has only the training log's validation and test events)",
        pace_log_name(path), pace_format_integer(older).text,
        pace_format_integer(later->count).text, older == 1 ? "is" : "are",
        pace_format_integer(pace_events_row(later, 0) + 1).text,
        pace_time_format(later->list[0].time, history->clock).text,
        pace_time_format(history->last, history->clock).text,
        history->lateness > 0 ? ", beyond the reach of --max-lateness" : "");
}

pace_status pace_gaps_check(pace_history history, const pace_events *later, const char *path,
                            pace_error *error) {
    PACE_TRY(check_order(&history, later, path, error));
    const int64_t begin = history.count > 0 ? 0 : later->count / 2 + 1;
    if (history.count == 0)
        history = pace_history_of(later, begin, history.clock, history.max_gap);
    double allowed = 0; /* a gap that passes every test, so that most events need none */
    for (int64_t i = begin; i < later->count;
         advance(&history, later->list[i++].time), history.count++) {
        const int64_t time = later->list[i].time;
        pace_gap_fault fault;
        if (gap_until(&history, time) <= allowed)
            continue;
        if (is_stray(&history, later, i) ? describe(&history, gap_until(&history, time), &fault)
                                         : pace_gap_check(&history, time, &fault))
            return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: row %s: the time %s %s",
                             pace_log_name(path),
                             pace_format_integer(pace_events_row(later, i) + 1).text,
                             pace_time_format(time, history.clock).text, fault.text);
        allowed = history.count < MIN_EVENTS ? 0 : fmin(longest_gap(&history), STRAY_GAP - 1);
    }
    return PACE_OK;
}

/* Orders the events by time, in place, and cuts them into training, validation and test. */
#include "base/memory.h"
#include "base/monitor.h"
#include "data/events/reader.h"

#include <stdlib.h>

enum { FEW_EVENTS = 48, DIGIT_BITS = 8, BUCKETS = 1 << DIGIT_BITS };

/* Events with their rows in the file. Sorting by time and then row is what makes it stable. */
typedef struct span {
    pace_event *events;
    int64_t *rows;
    int64_t count;
} span;

typedef unsigned __int128 sort_key;

static inline sort_key key_of(span part, int64_t index) {
    const uint64_t time = (uint64_t)part.events[index].time ^ (UINT64_C(1) << 63);
    return (sort_key)time << 64 | (uint64_t)part.rows[index];
}

static inline void swap(span part, int64_t a, int64_t b) {
    const pace_event event = part.events[a];
    const int64_t row = part.rows[a];
    part.events[a] = part.events[b];
    part.rows[a] = part.rows[b];
    part.events[b] = event;
    part.rows[b] = row;
}

static void sort_few(span part) {
    for (int64_t i = 1; i < part.count; i++)
        for (int64_t at = i; at > 0 && key_of(part, at) < key_of(part, at - 1); at--)
            swap(part, at, at - 1);
}

/* Where the highest digit starts in which the keys differ. */
static int leading_shift(span part) {
    sort_key differing = 0;
    for (int64_t i = 1; i < part.count; i++)
        differing |= key_of(part, i) ^ key_of(part, 0);
    int shift = 0;
    while (differing >> shift >= BUCKETS)
        shift++;
    return shift;
}

/* A radix sort from the highest digit: no second list, no bad case, at most 16 levels deep. */
static void sort(span part) {
    if (part.count <= FEW_EVENTS) {
        sort_few(part);
        return;
    }
    const int shift = leading_shift(part);
    int64_t next[BUCKETS], ends[BUCKETS] = {0};
    for (int64_t i = 0; i < part.count; i++)
        ends[(uint8_t)(key_of(part, i) >> shift)]++;
    for (int64_t bucket = 0, total = 0; bucket < BUCKETS; bucket++) {
        next[bucket] = total;
        ends[bucket] = total += ends[bucket];
    }
    for (int64_t bucket = 0, start = 0; bucket < BUCKETS; start = ends[bucket++]) {
        /* Each sweep sends every event that it meets home, in moves that do not wait on one
         * another, and leaves what it got in exchange to the next sweep. */
        while (next[bucket] < ends[bucket])
            for (int64_t i = next[bucket]; i < ends[bucket]; i++)
                swap(part, i, next[(uint8_t)(key_of(part, i) >> shift)]++);
        sort((span){part.events + start, part.rows + start, ends[bucket] - start});
    }
}

/* Row i of `table` takes what was row rows[i], cycle by cycle, with `spare` as the only copy.
 * Meanwhile the rows that are done are marked by their complement. */
static void move_rows(char *table, size_t size, span order, char *spare) {
    int64_t *rows = order.rows;
    for (int64_t start = 0; table && start < order.count; start++) {
        if (rows[start] < 0)
            continue;
        memcpy(spare, table + start * size, size);
        for (int64_t at = start; rows[at] >= 0; at = ~rows[at]) {
            memcpy(table + at * size, rows[at] == start ? spare : table + rows[at] * size, size);
            rows[at] = ~rows[at];
        }
    }
    for (int64_t i = 0; table && i < order.count; i++)
        rows[i] = ~rows[i];
}

pace_status pace_events_permute(pace_events *events, int64_t *order, int64_t feature_width,
                                pace_error *error) {
    const size_t size = (size_t)feature_width * sizeof(float);
    char *spare = pace_allocate((int64_t)size + 1, 1, "ordering the events", error);
    if (!spare)
        return PACE_ERROR_MEMORY;
    span all = {.count = events->count};
    all.rows = order;
    move_rows((char *)events->features, size, all, spare);
    move_rows((char *)events->labels, sizeof *events->labels, all, spare);
    free(spare);
    return PACE_OK;
}

pace_status pace_events_sort(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    int64_t steps_back = 0;
    for (int64_t i = 1; i < events->count; i++)
        steps_back += events->list[i].time < events->list[i - 1].time;
    if (steps_back == 0)
        return PACE_OK;
    if (reader->time_must_rise)
        return PACE_FAIL(
            error, PACE_ERROR_INPUT,
            "%s: column %s rises like a time only in the first rows; name the time with --time",
            reader->table->name, pace_column_name(reader->table, reader->time).text);
    PACE_TRY(PACE_STORE_RESERVE(events->rows, events->count,
                                pace_events_room(events, "sorting the events"), error));
    for (int64_t i = 0; i < events->count; i++)
        events->rows[i] = i;
    sort((span){events->list, events->rows, events->count});
    pace_note(reader->monitor, "sorted by time: %s row%s earlier than the row above",
              pace_format_integer(steps_back).text, steps_back == 1 ? " was" : "s were");
    return pace_events_permute(events, events->rows, reader->raw_width, error);
}

/* The first event at the time of event `index`, and the one after the last. */
static int64_t start_of_time(const pace_events *events, int64_t index) {
    while (index > 0 && events->list[index - 1].time == events->list[index].time)
        index--;
    return index;
}

static int64_t end_of_time(const pace_events *events, int64_t index) {
    while (index + 1 < events->count && events->list[index + 1].time == events->list[index].time)
        index++;
    return index + 1;
}

/* How many events lie at or before the time quantile, as NumPy defines it. */
static int64_t cut_at(const pace_events *events, double share) {
    return end_of_time(events, (int64_t)((double)(events->count - 1) * share + 1e-6));
}

pace_status pace_events_split(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    const bool has_val = reader->options.val_fraction > 0,
               has_test = reader->options.test_fraction > 0;
    /* The latest cuts that leave a time for each later part. */
    const int64_t last = has_test ? start_of_time(events, events->count - 1) : events->count;
    const int64_t second_last = has_val && last > 0 ? start_of_time(events, last - 1) : last;
    if (second_last == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: column %s has %s, too few to split into training, validation and "
                         "test; if another column is the time, name it with --time",
                         reader->table->name, pace_column_name(reader->table, reader->time).text,
                         end_of_time(events, 0) < events->count ? "two distinct times"
                                                                : "one distinct time");
    const double before_test = 1 - reader->options.test_fraction;
    const int64_t train_end = cut_at(events, before_test - reader->options.val_fraction);
    const int64_t val_end = cut_at(events, before_test);
    events->train_end = pace_min(train_end, second_last);
    events->val_end =
        has_val ? pace_max(pace_min(val_end, last), end_of_time(events, events->train_end))
                : events->train_end;
    if (events->train_end != train_end || events->val_end != val_end)
        pace_note(reader->monitor, "the split was moved, or a part would have had no events");
    return PACE_OK;
}

#include "data/events/repeats.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Logs do repeat events, so a match counts only from this many different ones on. A run that may
 * start anywhere has many more chances to match, and must be longer. */
enum { BEYOND_CHANCE = 8, SHORTEST_RUN = 32 };

uint64_t pace_hash_words(uint64_t hash, const void *bytes, int64_t size) {
    for (int64_t at = 0; at < size; at += (int64_t)sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, (size_t)pace_min(size - at, sizeof word));
        hash = pace_random_at(hash ^ word, (uint64_t)size);
    }
    return hash;
}

static uint64_t hash_of_ends(const pace_events *events, pace_event event) {
    const pace_cell source = pace_ids_at(&events->ids, event.source).text;
    const pace_cell destination = pace_ids_at(&events->ids, event.destination).text;
    return pace_hash_words(pace_hash_words(0, source.text, source.length), destination.text,
                           destination.length);
}

uint64_t pace_event_key(const pace_events *events, pace_event event) {
    return pace_hash_words(hash_of_ends(events, event), &event.time, sizeof event.time);
}

pace_status pace_events_count_shared(int64_t *count, const pace_events *log, pace_range range,
                                     const pace_events *other, pace_error *error) {
    *count = 0;
    if (range.begin >= range.end)
        return PACE_OK;
    const int64_t first = pace_events_before(other, log->list[range.begin].time);
    const int64_t size = pace_events_through(other, log->list[range.end - 1].time) - first;
    PACE_AUTO_FREE uint64_t *keys = pace_allocate(size + 1, sizeof *keys, "the events", error);
    if (!keys)
        return PACE_ERROR_MEMORY;
    for (int64_t i = 0; i < size; i++)
        keys[i] = pace_event_key(other, other->list[first + i]);
    qsort(keys, (size_t)size, sizeof *keys, pace_compare_uint64);
    for (int64_t i = range.begin; i < range.end; i++) {
        const uint64_t key = pace_event_key(log, log->list[i]);
        *count += bsearch(&key, keys, (size_t)size, sizeof *keys, pace_compare_uint64) != NULL;
    }
    return PACE_OK;
}

static uint64_t hash_of(const pace_events *events, int64_t index) {
    uint64_t hash = hash_of_ends(events, events->list[index]);
    if (events->feature_count > 0)
        hash = pace_hash_words(hash, events->features + index * events->feature_count,
                               events->feature_count * (int64_t)sizeof(float));
    return hash;
}

/* The hashes are sums, and so do not depend on the order. */
typedef struct tally {
    pace_event_hashes sums;
    uint64_t latest;
    int64_t variety; /* how many events differed from the one before */
} tally;

static void add_event(tally *seen, pace_file_rows rows, int64_t index) {
    const uint64_t hash = hash_of(rows.events, index);
    seen->sums.events += hash;
    seen->variety += hash != seen->latest;
    seen->latest = hash;
    if (rows.ids) {
        pace_short_text spare;
        const pace_cell id =
            pace_id_plain(pace_cell_of(rows.ids[pace_events_row(rows.events, index)]), &spare);
        seen->sums.ids += pace_hash_words(0, id.text, id.length);
    }
}

/* The first event of the last time, among the last `most`. */
static int64_t start_of_last_time(const pace_events *events, int64_t most) {
    int64_t start = events->count;
    while (start > pace_max(events->count - most, 0) &&
           events->list[start - 1].time == events->list[events->count - 1].time)
        start--;
    return start;
}

pace_file_fingerprint pace_file_fingerprint_of(pace_file_rows rows) {
    const pace_events *events = rows.events;
    pace_file_fingerprint print = {events->list[events->count - 1].time};
    tally seen = {0};
    for (int64_t i = start_of_last_time(events, events->count); i < events->count; i++) {
        const bool is_in_head = seen.variety < BEYOND_CHANCE;
        add_event(&seen, rows, i);
        print.head = is_in_head ? seen.sums : print.head;
    }
    print.all = seen.sums;
    return print;
}

static pace_short_text key_of(uint64_t hash) {
    pace_short_text key;
    snprintf(key.text, sizeof key.text, "%" PRIx64, hash);
    return key;
}

static bool remember(json_t *set, pace_event_hashes sums) {
    const pace_short_text events = key_of(sums.events), ids = key_of(sums.ids);
    json_t *alike = json_object_get(set, events.text);
    return json_is_object(alike)
               ? json_object_set_new(alike, ids.text, json_true()) == 0
               : json_object_set_new(set, events.text, json_pack("{sb}", ids.text, true)) == 0;
}

pace_status pace_fingerprints_add(pace_fingerprints *known, pace_file_fingerprint print,
                                  pace_error *error) {
    const pace_short_text head = key_of(print.head.events);
    json_t *set = known->set && known->time == print.time ? json_incref(known->set) : json_object();
    const bool had_head = json_object_get(set, head.text) != NULL;
    if (!remember(set, print.head) || !remember(set, print.all)) {
        if (!had_head)
            json_object_del(set, head.text);
        json_decref(set);
        return PACE_OUT_OF_MEMORY(error);
    }
    json_decref(known->set);
    *known = (pace_fingerprints){print.time, set};
    return PACE_OK;
}

/* Row ids decide where both files have them. Otherwise the events must be enough to tell. */
static bool is_known(const pace_fingerprints *known, pace_event_hashes sums, bool is_enough) {
    const json_t *alike = json_object_get(known->set, key_of(sums.events).text);
    if (!alike || sums.ids == 0)
        return alike && is_enough;
    return json_object_get(alike, key_of(sums.ids).text) ||
           (is_enough && json_object_get(alike, key_of(0).text));
}

bool pace_fingerprints_have(const pace_fingerprints *known, pace_file_rows rows) {
    const pace_file_fingerprint print = pace_file_fingerprint_of(rows);
    return print.time == known->time && is_known(known, print.all, true);
}

/* How many of the file's first events are known to be those of an earlier file. */
static int64_t count_known(const pace_fingerprints *known, pace_file_rows rows) {
    const pace_events *events = rows.events;
    tally seen = {0};
    int64_t count = 0;
    if (json_object_get(known->set, events->sha256))
        return events->count;
    for (int64_t i = 0; i < events->count && events->list[i].time == known->time; i++) {
        add_event(&seen, rows, i);
        if (is_known(known, seen.sums, i + 1 == events->count || seen.variety >= BEYOND_CHANCE))
            count = i + 1;
    }
    return count;
}

/* How many of the file's first events follow one another among the last of `earlier`. It looks back
 * only a few times the file's length, or many small files of one date would take quadratic time. */
static int64_t count_run(const pace_events *earlier, const pace_events *later) {
    tally seen = {0};
    for (int64_t i = 0; i < pace_min(later->count, SHORTEST_RUN); i++)
        add_event(&seen, (pace_file_rows){later}, i);
    if (seen.variety < BEYOND_CHANCE)
        return 0;
    for (int64_t start = start_of_last_time(earlier, 4 * later->count); start < earlier->count;
         start++) {
        int64_t run = 0;
        while (run < pace_min(later->count, earlier->count - start) &&
               later->list[run].time == earlier->list[start].time &&
               hash_of(later, run) == hash_of(earlier, start + run))
            run++;
        if (run >= SHORTEST_RUN)
            return run;
    }
    return 0;
}

/* A state keeps no row ids, so its events say nothing about a file that has them. */
pace_status pace_repeats_check(const pace_fingerprints *known, const pace_events *earlier,
                               pace_file_rows rows, pace_clock_form clock, const char *path,
                               pace_error *error) {
    int64_t count =
        pace_max(count_known(known, rows), rows.ids ? 0 : count_run(earlier, rows.events));
    const int64_t last = earlier->count > 0 ? earlier->list[earlier->count - 1].time : INT64_MIN;
    const pace_range overlap = {0, pace_events_through(rows.events, last)};
    if (rows.events->list[0].time < last)
        PACE_TRY(pace_events_count_shared(&count, rows.events, overlap, earlier, error));
    if (count == 0)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: the state has taken in these very events already: %s of %s, at %s; leave "
                     "them out, or if they did happen again, set --allow-repeats; predict "
                     "--no-update scores events without taking them in",
                     pace_log_name(path), pace_format_integer(count).text,
                     pace_format_integer(rows.events->count).text,
                     pace_time_format(rows.events->list[0].time, clock).text);
}

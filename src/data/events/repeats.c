#include "data/events/repeats.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t mix(uint64_t hash, const void *bytes, int64_t size) {
    for (int64_t at = 0; at < size; at += (int64_t)sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, (size_t)pace_min(size - at, sizeof word));
        hash = pace_random_at(hash ^ word, (uint64_t)size);
    }
    return hash;
}

/* Sums do not depend on the order. Returns the event's own hash. */
static uint64_t add_event(pace_file_fingerprint *print, pace_file_rows rows, int64_t index) {
    const pace_events *events = rows.events;
    const pace_event event = events->list[index];
    const pace_cell source = pace_ids_at(&events->ids, event.source).text;
    const pace_cell destination = pace_ids_at(&events->ids, event.destination).text;
    uint64_t hash = mix(mix(0, source.text, source.length), destination.text, destination.length);
    if (events->feature_count > 0)
        hash = mix(hash, events->features + index * events->feature_count,
                   events->feature_count * (int64_t)sizeof(float));
    print->events += hash;
    if (rows.ids) {
        pace_label spare;
        const pace_cell id =
            pace_id_plain(pace_cell_of(rows.ids[pace_events_row(events, index)]), &spare);
        print->ids += mix(0, id.text, id.length);
    }
    return hash;
}

pace_file_fingerprint pace_file_fingerprint_of(pace_file_rows rows) {
    const pace_events *events = rows.events;
    pace_file_fingerprint print = {events->list[events->count - 1].time};
    for (int64_t i = events->count - 1; i >= 0 && events->list[i].time == print.time; i--)
        add_event(&print, rows, i);
    return print;
}

static pace_label key_of(uint64_t hash) {
    pace_label key;
    snprintf(key.text, sizeof key.text, "%" PRIx64, hash);
    return key;
}

pace_status pace_fingerprints_add(pace_fingerprints *known, pace_file_fingerprint print,
                                  pace_error *error) {
    const pace_label events = key_of(print.events), ids = key_of(print.ids);
    json_t *set = known->set && known->time == print.time ? json_incref(known->set) : json_object();
    json_t *alike = json_object_get(set, events.text);
    if (json_is_object(alike)
            ? json_object_set_new(alike, ids.text, json_true())
            : json_object_set_new(set, events.text, json_pack("{sb}", ids.text, true))) {
        json_decref(set);
        return PACE_OUT_OF_MEMORY(error);
    }
    json_decref(known->set);
    *known = (pace_fingerprints){print.time, set};
    return PACE_OK;
}

/* How many of the file's first events are those of a known file; 0 if there is no such file.
 * Logs do repeat events, so a few at the start of a longer file prove nothing. Row ids decide where
 * both files have them. */
static int64_t count_known(const pace_fingerprints *known, pace_file_rows rows) {
    enum { BEYOND_CHANCE = 8 };
    const pace_events *events = rows.events;
    pace_file_fingerprint print = {known->time};
    uint64_t before = 0;
    if (json_object_get(known->set, events->sha256))
        return events->count;
    for (int64_t i = 0, variety = 0; i < events->count && events->list[i].time == known->time;
         i++) {
        const uint64_t hash = add_event(&print, rows, i);
        variety += hash != before;
        before = hash;
        const json_t *alike = json_object_get(known->set, key_of(print.events).text);
        const bool is_enough = alike && (i + 1 == events->count || variety >= BEYOND_CHANCE);
        if (print.ids == 0 ? is_enough
                           : alike && (json_object_get(alike, key_of(print.ids).text) ||
                                       (is_enough && json_object_get(alike, key_of(0).text))))
            return i + 1;
    }
    return 0;
}

pace_status pace_repeats_check(const pace_fingerprints *known, pace_file_rows rows,
                               pace_clock_form clock, const char *path, pace_error *error) {
    const int64_t count = count_known(known, rows);
    if (count == 0)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: the state has taken in these very events already: %s of %s, at %s; leave "
                     "them out, or if they did happen again, set --allow-repeats; predict "
                     "--no-update scores events without taking them in",
                     pace_log_name(path), pace_grouped(count).text,
                     pace_grouped(rows.events->count).text,
                     pace_time_format(known->time, clock).text);
}

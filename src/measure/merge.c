/* One record from those of a launch's ranks. They come from files, so nothing in them is trusted to
 * be there. */
#include "io/json.h"
#include "measure/results.h"
#include "measure/verdict.h"
#include "runs/record.h"

#include <math.h>

static const char *text_at(const json_t *record, const char *path) {
    const char *text = pace_json_text_at(record, path);
    return text ? text : "";
}

static bool says(const json_t *record, const char *path, const char *text) {
    return strcmp(text_at(record, path), text) == 0;
}

/* Often only one rank prints. The first that has most to tell gives the quality and the progress.
 */
static json_t *find_speaker(const json_t *records) {
    json_t *speaker = NULL, *record = NULL;
    size_t rank = 0;
    int best = -1;
    json_array_foreach(records, rank, record) {
        const bool stopped_all =
            json_object_get(record, "projection") ||
            (says(record, "status", "reached") && says(record, "command.stopped", "target"));
        const int score = stopped_all ? 3
                          : json_array_size(json_object_get(record, "history")) ||
                                  json_object_get(record, "mllog")
                              ? 2
                              : json_is_number(json_object_get(record, "samples"));
        if (json_is_object(record) && score > best) {
            best = score;
            speaker = record;
        }
    }
    return speaker;
}

/* A failure comes before the interruptions that it caused, and both before a missing rank. */
static int merge_status(json_t *merged, const json_t *records, const json_t *missing) {
    const char *status = NULL;
    json_t *reason = NULL, *record = NULL;
    size_t rank = 0;
    json_array_foreach(records, rank, record) {
        const bool failed = says(record, "status", "failed") && says(record, "command.stopped", "");
        if (!failed && (status || !says(record, "status", "interrupted")))
            continue;
        json_decref(reason);
        status = failed ? "failed" : "interrupted";
        reason = json_sprintf("rank %zu on %s: %s", rank, text_at(record, "machine.host"),
                              text_at(record, "reason"));
        if (failed)
            break;
    }
    if (!status && json_array_size(missing) > 0) {
        status = "failed";
        reason =
            json_sprintf("no record came from %zu of %zu ranks, the first being rank %lld; all "
                         "hosts must see one --out folder",
                         json_array_size(missing), json_array_size(records),
                         json_integer_value(json_array_get(missing, 0)));
    }
    if (!status)
        return 0;
    json_object_del(merged, "projection");
    return json_object_update_new(merged, json_pack("{ss so}", "status", status, "reason", reason));
}

/* Of the ranks that came: the sum, which is NaN if one lacks the number, or the largest. */
static double combine(const json_t *records, const char *path, bool sum) {
    double result = 0;
    json_t *record = NULL;
    size_t rank = 0;
    json_array_foreach(records, rank, record) {
        if (json_is_object(record))
            result = sum ? result + pace_json_number_at(record, path)
                         : fmax(result, pace_json_number_at(record, path));
    }
    return result;
}

static double measured_seconds(const json_t *record) {
    return pace_json_number_at(record, json_object_get(record, "projection")
                                           ? "projection.measured_seconds"
                                           : "seconds.total");
}

static int merge_usage(json_t *merged, const json_t *records, double longest) {
    static const char *const sums[] = {"seconds.cpu", "seconds.user", "seconds.system"};
    json_t *seconds = json_object_get(merged, "seconds");
    json_t *projection = json_object_get(merged, "projection");
    int failed = 0;
    for (size_t i = 0; i < PACE_COUNT(sums); i++)
        failed |= json_object_set_new(seconds, strchr(sums[i], '.') + 1,
                                      pace_json_measured(combine(records, sums[i], true)));
    failed |= json_object_set_new(seconds, "suspended",
                                  json_real(combine(records, "seconds.suspended", false)));
    if (projection)
        failed |= json_object_set_new(projection, "measured_cpu_seconds", json_null());
    else
        failed |= json_object_set_new(seconds, "total", json_real(longest));
    const double peak = combine(records, "peak_bytes", true);
    failed |= json_object_set_new(merged, "peak_bytes",
                                  pace_json_count(peak < 0x1p62 ? (int64_t)peak : 0));
    return failed;
}

/* Meters on one host see the same counters and GPUs. Of each, the view with the most `by` stays. */
static int keep_each_once(json_t *kept, const json_t *record, const char *list, const char *key,
                          const char *by) {
    json_t *item = NULL;
    size_t index = 0;
    int failed = 0;
    json_array_foreach(pace_json_at(record, list), index, item) {
        if (json_is_false(json_object_get(item, "counted")))
            continue;
        char name[256];
        snprintf(name, sizeof name, "%s %s", text_at(record, "machine.host"), text_at(item, key));
        const json_t *earlier = json_object_get(kept, name);
        if (earlier && !(pace_json_number_at(item, by) > pace_json_number_at(earlier, by)))
            continue;
        json_t *copy = json_deep_copy(item);
        failed |= json_object_set_new(copy, "host", json_string(text_at(record, "machine.host")));
        if (json_object_get(copy, "shared")) /* the other ranks are no strangers */
            failed |= json_object_set_new(copy, "shared", json_null());
        failed |= json_object_set_new(kept, name, copy);
    }
    return failed;
}

static json_t *values_of(json_t *object) {
    json_t *values = json_array(), *value = NULL;
    const char *key = NULL;
    json_object_foreach(object, key, value) {
        values = pace_json_append(values, json_incref(value));
    }
    return values;
}

static unsigned parts_of(const json_t *sources) {
    unsigned parts = 0;
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (json_is_true(json_object_get(json_array_get(sources, i), "counted")))
            parts |= pace_energy_part(pace_json_text_at(json_array_get(sources, i), "part"));
    return parts;
}

/* Why the ranks' energy cannot be added up, or NULL. A rank that used no GPU need have no figure,
 * as long as no host counts its processor. */
static const char *energy_obstacle(const json_t *records, unsigned parts) {
    json_t *record = NULL;
    size_t rank = 0;
    json_array_foreach(records, rank, record) {
        const unsigned own = parts_of(pace_json_at(record, "energy.sources"));
        if (!own && (parts != PACE_PART_GPU || json_array_size(json_object_get(record, "gpus"))))
            return text_at(record, "energy.reason");
        if ((own | PACE_PART_GPU) != (parts | PACE_PART_GPU) || !pace_energy_covers(parts))
            return "the hosts' counters cover different things";
    }
    return NULL;
}

/* Takes over `sources`. */
static int merge_energy(json_t *merged, const json_t *records, json_t *sources) {
    const unsigned parts = parts_of(sources);
    const char *reason = energy_obstacle(records, parts);
    double joules = reason ? NAN : 0;
    bool rough = false;
    int failed = 0;
    for (size_t i = 0; i < json_array_size(sources); i++)
        joules += pace_json_number_at(json_array_get(sources, i), "joules");
    for (size_t i = 0; i < json_array_size(records); i++)
        rough |= pace_json_at(json_array_get(records, i), "energy.rough") != NULL;
    json_t *projection = json_object_get(merged, "projection");
    if (projection) { /* all hosts go on as the one that projected does */
        const double growth = pace_json_number_at(merged, "joules") /
                              pace_json_number_at(projection, "measured_joules");
        failed |= json_object_set_new(projection, "measured_joules", pace_json_measured(joules));
        joules *= growth;
    }
    failed |= json_object_set_new(merged, "joules", pace_json_measured(joules));
    json_t *energy =
        json_pack("{ss? ss? so so}", "covers", reason ? NULL : pace_energy_covers(parts), "reason",
                  reason, "sources", sources, "rough", rough ? json_true() : json_null());
    return failed | json_object_set_new(merged, "energy", pace_json_omit(energy, "reason rough"));
}

/* `hosts` has the processor packages that each host's ranks may use, a bit each. */
static json_t *system_json(json_t *hosts, size_t ranks) {
    int chips = 0;
    const char *host = NULL;
    json_t *packages = NULL;
    json_object_foreach(hosts, host, packages) {
        chips += __builtin_popcountll(json_integer_value(packages));
    }
    return json_pack("{si sI sI}", "chips", chips, "hosts", (json_int_t)json_object_size(hosts),
                     "ranks", (json_int_t)ranks);
}

/* What the ranks' records give, one by one. */
typedef struct gathering {
    json_t *hosts, *sources, *gpus; /* objects, by name */
    json_t *ranks, *missing, *warnings;
    double longest;
} gathering;

static int gather(gathering *all, const json_t *record, size_t rank) {
    if (!json_is_object(record))
        return json_array_append_new(all->missing, json_integer((json_int_t)rank));
    const char *host = text_at(record, "machine.host");
    int failed = json_object_set_new(
        all->hosts, host,
        json_integer(json_integer_value(json_object_get(all->hosts, host)) |
                     json_integer_value(pace_json_at(record, "system.packages"))));
    failed |= keep_each_once(all->sources, record, "energy.sources", "name", "joules");
    failed |= keep_each_once(all->gpus, record, "gpus", "id", "peak_bytes");
    all->longest = fmax(all->longest, measured_seconds(record));
    failed |= json_array_append_new(
        all->ranks, json_pack("{sI ss so sO? sO?}", "rank", (json_int_t)rank, "host", host,
                              "seconds", pace_json_measured(measured_seconds(record)), "peak_bytes",
                              json_object_get(record, "peak_bytes"), "exit_status",
                              pace_json_at(record, "command.exit_status")));
    const json_t *warnings = json_object_get(record, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            pace_warn(all->warnings, "%s", json_string_value(json_array_get(warnings, i)));
    return failed;
}

json_t *pace_results_merge(const json_t *records, const char *launcher) {
    gathering all = {json_object(), json_object(), json_object(),
                     json_array(),  json_array(),  json_array()};
    int failed = !all.sources || !all.gpus;
    for (size_t rank = 0; rank < json_array_size(records); rank++)
        failed |= gather(&all, json_array_get(records, rank), rank);
    failed |= pace_warnings_are_lost(all.warnings);
    json_t *merged = json_deep_copy(find_speaker(records));
    failed |= merge_status(merged, records, all.missing);
    failed |= merge_usage(merged, records, all.longest);
    failed |= merge_energy(merged, records, values_of(all.sources));
    json_t *rest = json_pack("{so so so s{ss so so}}", "system",
                             system_json(all.hosts, json_array_size(records)), "gpus",
                             values_of(all.gpus), "warnings", all.warnings, "launch", "launcher",
                             launcher, "ranks", all.ranks, "missing", all.missing);
    json_decref(all.hosts);
    json_decref(all.sources);
    json_decref(all.gpus);
    if (json_object_update_new(merged, rest) == 0 && !failed)
        return merged;
    json_decref(merged);
    return NULL;
}

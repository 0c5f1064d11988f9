/* The one table of the record's fields, and the reader and the writer that it drives. */
#include "runs/masking.h"
#include "runs/record.h"

#include <stdlib.h>
#include <time.h>

static const char *const kind_names[] = {"train",     "bench", "measure",  "estimate", "mlperf",
                                         "dawnbench", "table", "imported", NULL};
static const char *const status_names[] = {"",       "finished",    "reached", "projected",
                                           "missed", "interrupted", "failed",  NULL};
static const char *const direction_names[] = {"", "rising", "falling", NULL};

typedef enum field_type {
    TYPE_REAL,
    TYPE_COUNT, /* a double that is written as an integer when it is whole */
    TYPE_TEXT,
    TYPE_FLAG,
    TYPE_MAYBE, /* an int for true, false or unknown */
    TYPE_ENUM,  /* which is 0 unless one of its names is stored */
    TYPE_JSON,
    TYPE_TEXTS,
    TYPE_GROUP,
    TYPE_OPTIONAL, /* a group whose first member is `present` */
    TYPE_ARRAY,    /* a pointer to structs, followed by their count */
} field_type;

typedef struct field {
    const char *path; /* whose last part is the key */
    size_t offset;    /* in the record, or in an array's item */
    field_type type;
    unsigned kinds; /* that write it even when it is unknown, as null, false or [] */
    const struct field *members;
    size_t item_size;
    const char *const *names;
} field;

enum {
    TRAIN = 1 << PACE_KIND_TRAIN,
    BENCH = 1 << PACE_KIND_BENCH,
    MEASURE = 1 << PACE_KIND_MEASURE,
    ESTIMATE = 1 << PACE_KIND_ESTIMATE,
    ALL = TRAIN | BENCH | MEASURE | ESTIMATE, /* imported records hold only what is known */
};

// clang-format off
#define MEMBER(owner, name) (((owner *)0)->name)
#define TYPE_OF(owner, name) \
    _Generic(MEMBER(owner, name), double: TYPE_REAL, const char *: TYPE_TEXT, bool: TYPE_FLAG, \
             int: TYPE_MAYBE, json_t *: TYPE_JSON, pace_list: TYPE_TEXTS)
#define AT(owner, name) #name, offsetof(owner, name)
#define MEMBERS(...) (const field[]){__VA_ARGS__ {0}}

#define ITEM(owner, name, kinds) {AT(owner, name), TYPE_OF(owner, name), kinds}
#define ITEM_COUNT(owner, name, kinds) {AT(owner, name), TYPE_COUNT, kinds}
#define ITEM_ENUM(owner, name, texts, kinds) {AT(owner, name), TYPE_ENUM, kinds, .names = (texts)}
#define FIELD(name, kinds) ITEM(pace_record, name, kinds)
#define COUNT(name, kinds) ITEM_COUNT(pace_record, name, kinds)
#define GROUP(name, ...) {AT(pace_record, name), TYPE_GROUP, 0, MEMBERS(__VA_ARGS__)}
#define OPTIONAL(name, kinds, ...) \
    {AT(pace_record, name), TYPE_OPTIONAL, kinds, MEMBERS(__VA_ARGS__)}
#define ARRAY(name, kinds, ...) \
    {AT(pace_record, name), TYPE_ARRAY, kinds, MEMBERS(__VA_ARGS__), \
     sizeof *MEMBER(pace_record, name)}

/* In the order of run.json, where they follow "format". A field's type follows from its
 * member's. It is written if it is known, and by the kinds of record named here in any case. */
static const field record_fields[] = {
    ITEM_ENUM(pace_record, kind, kind_names, 0),
    ITEM_ENUM(pace_record, status, status_names, 0),
    FIELD(reason, 0),
    FIELD(paceline, 0),
    FIELD(ended, 0),
    GROUP(workload,
        FIELD(workload.name, ALL),
        FIELD(workload.benchmark, 0),
        FIELD(workload.origin, 0),
        FIELD(workload.model, 0),
        FIELD(workload.data_sha256, ALL),
        FIELD(workload.metric, ALL),
        FIELD(workload.target, ALL),
        ITEM_ENUM(pace_record, workload.direction, direction_names, MEASURE),
        FIELD(workload.unit, ALL),
        FIELD(workload.ceiling, BENCH),
    ),
    FIELD(settings, 0),
    GROUP(system,
        FIELD(system.name, ALL),
        FIELD(system.submitter, 0),
        FIELD(system.chip, ALL),
        COUNT(system.chips, ALL),
        COUNT(system.chips_occupied, 0),
        COUNT(system.hosts, ALL),
        COUNT(system.ranks, ALL),
        COUNT(system.threads, ALL),
        COUNT(system.packages, 0),
        FIELD(system.isa, TRAIN | BENCH),
        FIELD(system.hardware, 0),
        FIELD(system.framework, 0),
        FIELD(system.dollars_per_hour, ALL),
        FIELD(system.sizes, 0),
        FIELD(system.emulated, 0),
    ),
    OPTIONAL(machine, 0,
        FIELD(machine.host, ALL),
        FIELD(machine.model, ALL),
        FIELD(machine.processor, ALL),
        COUNT(machine.packages, ALL),
        COUNT(machine.cores, ALL),
        COUNT(machine.hardware_threads, ALL),
        COUNT(machine.usable_cores, ALL),
        FIELD(machine.governor, ALL),
        COUNT(machine.memory_bytes, ALL),
        FIELD(machine.architecture, ALL),
        FIELD(machine.os, ALL),
        FIELD(machine.kernel, ALL),
        ARRAY(machine.accelerators, 0,
            ITEM(pace_accelerator, name, ALL),
            ITEM(pace_accelerator, id, ALL),
            ITEM_COUNT(pace_accelerator, memory_bytes, ALL),
            ITEM(pace_accelerator, driver, ALL),
            ITEM(pace_accelerator, cuda, 0),
        ),
    ),
    GROUP(command,
        FIELD(command.words, MEASURE),
        COUNT(command.place, MEASURE),
        COUNT(command.run, MEASURE),
        COUNT(command.exit_status, MEASURE),
        COUNT(command.signal, MEASURE),
        FIELD(command.stopped, MEASURE),
    ),
    GROUP(bench,
        FIELD(bench.suite, BENCH),
        FIELD(bench.name, BENCH),
        COUNT(bench.run, BENCH),
        FIELD(bench.check, BENCH),
        FIELD(bench.stolen, BENCH),
        COUNT(bench.place, 0),
    ),
    FIELD(data, 0),
    COUNT(parameters, TRAIN | BENCH),
    COUNT(global_batch, TRAIN | BENCH),
    COUNT(steps, TRAIN | BENCH),
    COUNT(samples, ALL),
    COUNT(damaged_samples, TRAIN),
    FIELD(label_column, 0),
    GROUP(seconds,
        FIELD(seconds.total, ALL),
        FIELD(seconds.train, ALL),
        FIELD(seconds.to_target, ALL),
        FIELD(seconds.startup, 0),
        FIELD(seconds.omits_startup, 0),
        FIELD(seconds.cpu, MEASURE),
        FIELD(seconds.user, MEASURE),
        FIELD(seconds.system, MEASURE),
        FIELD(seconds.suspended, MEASURE),
    ),
    FIELD(samples_per_second, ALL),
    OPTIONAL(step_seconds, TRAIN,
        FIELD(step_seconds.compute, ALL),
        FIELD(step_seconds.exchange, ALL),
        FIELD(step_seconds.data, ALL),
    ),
    OPTIONAL(slowest_rank, TRAIN,
        COUNT(slowest_rank.rank, ALL),
        FIELD(slowest_rank.host, ALL),
        OPTIONAL(slowest_rank.step_seconds, ALL,
            FIELD(slowest_rank.step_seconds.compute, ALL),
            FIELD(slowest_rank.step_seconds.exchange, ALL),
            FIELD(slowest_rank.step_seconds.data, ALL),
        ),
    ),
    COUNT(peak_bytes, ALL),
    FIELD(joules, ALL),
    GROUP(energy,
        FIELD(energy.covers, ALL),
        FIELD(energy.reason, 0),
        ARRAY(energy.sources, ALL,
            ITEM(pace_energy_source, name, ALL),
            ITEM(pace_energy_source, counter, ALL),
            ITEM_ENUM(pace_energy_source, part, pace_part_names, ALL),
            ITEM(pace_energy_source, joules, ALL),
            ITEM(pace_energy_source, counted, ALL),
            ITEM(pace_energy_source, host, 0),
        ),
        FIELD(energy.rough, 0),
        FIELD(energy.watts, 0),
    ),
    FIELD(dollars, ALL),
    FIELD(estimated, ALL),
    FIELD(warnings, BENCH | MEASURE),
    ARRAY(gpus, BENCH | MEASURE,
        ITEM(pace_gpu_usage, name, ALL),
        ITEM(pace_gpu_usage, id, ALL),
        ITEM(pace_gpu_usage, found_by, ALL),
        ITEM(pace_gpu_usage, busy, TRAIN | MEASURE),
        ITEM_COUNT(pace_gpu_usage, peak_bytes, ALL),
        ITEM(pace_gpu_usage, shared, MEASURE),
        ITEM(pace_gpu_usage, host, 0),
    ),
    OPTIONAL(bottleneck, 0,
        FIELD(bottleneck.cause, ALL),
        FIELD(bottleneck.finding, ALL),
        FIELD(bottleneck.advice, ALL),
        FIELD(bottleneck.faster_accelerator_helps, ALL),
        FIELD(bottleneck.seconds, ALL),
        FIELD(bottleneck.gpu_busy, ALL),
        COUNT(bottleneck.cores, ALL),
        FIELD(bottleneck.cores_busy, ALL),
        FIELD(bottleneck.busiest_process, ALL),
        FIELD(bottleneck.runnable, ALL),
        FIELD(bottleneck.io_wait, ALL),
    ),
    OPTIONAL(projection, 0,
        FIELD(projection.measured_seconds, ALL),
        COUNT(projection.measured_samples, ALL),
        FIELD(projection.measured_cpu_seconds, MEASURE),
        FIELD(projection.measured_joules, MEASURE),
        FIELD(projection.startup_seconds, MEASURE),
        FIELD(projection.steady_seconds, MEASURE),
        FIELD(projection.drift, MEASURE),
    ),
    OPTIONAL(jobs, 0,
        COUNT(jobs.count, ALL),
        FIELD(jobs.seconds, ALL),
        FIELD(jobs.solo_seconds, ALL),
        FIELD(jobs.slowdown, ALL),
        FIELD(jobs.throughput, ALL),
        FIELD(jobs.runs_per_hour, ALL),
        FIELD(jobs.samples_per_second, ALL),
        FIELD(jobs.share, ALL),
        ARRAY(jobs.copies, ALL,
            ITEM_ENUM(pace_job_result, status, status_names, ALL),
            ITEM(pace_job_result, seconds, ALL),
            ITEM(pace_job_result, to_target, ALL),
            ITEM(pace_job_result, slowdown, ALL),
        ),
    ),
    OPTIONAL(launch, 0,
        FIELD(launch.launcher, ALL),
        ARRAY(launch.ranks, ALL,
            ITEM_COUNT(pace_rank_result, rank, ALL),
            ITEM(pace_rank_result, host, ALL),
            ITEM(pace_rank_result, seconds, ALL),
            ITEM_COUNT(pace_rank_result, peak_bytes, ALL),
            ITEM_COUNT(pace_rank_result, exit_status, ALL),
        ),
        FIELD(launch.missing, ALL),
    ),
    OPTIONAL(mllog, 0,
        FIELD(mllog.benchmark, ALL),
        FIELD(mllog.seconds, ALL),
        FIELD(mllog.succeeded, ALL),
    ),
    OPTIONAL(estimate, 0,
        FIELD(estimate.basis, ESTIMATE),
        FIELD(estimate.operand, 0),
        FIELD(estimate.measured_on, 0),
        FIELD(estimate.retells, 0),
        FIELD(estimate.command, ESTIMATE),
        FIELD(estimate.precision, ESTIMATE),
        FIELD(estimate.assumed, 0),
        FIELD(estimate.bound, ESTIMATE),
        FIELD(estimate.calibrated, ESTIMATE),
        FIELD(estimate.seconds_low, ESTIMATE),
        FIELD(estimate.seconds_high, ESTIMATE),
        FIELD(estimate.samples_per_second_low, ESTIMATE),
        FIELD(estimate.samples_per_second_high, ESTIMATE),
        FIELD(estimate.roofline_seconds, 0),
        FIELD(estimate.roofline_samples_per_second, 0),
        FIELD(estimate.nominal, 0),
        FIELD(estimate.fits, ESTIMATE),
        COUNT(estimate.peak_bytes, ESTIMATE),
        COUNT(estimate.memory_bytes, ESTIMATE),
        COUNT(estimate.largest_batch, ESTIMATE),
        FIELD(estimate.data_parallel, 0),
        FIELD(estimate.sharded, ESTIMATE),
        COUNT(estimate.place, 0),
    ),
    OPTIONAL(mlperf, 0,
        FIELD(mlperf.folder, 0),
        FIELD(mlperf.round, 0),
        FIELD(mlperf.open, 0),
        COUNT(mlperf.dropped, ALL),
        COUNT(mlperf.handicap, ALL),
    ),
    GROUP(quality,
        FIELD(quality.val, ALL),
        FIELD(quality.test, ALL),
        FIELD(quality.baselines, 0),
        COUNT(quality.best_epoch, 0),
        COUNT(quality.best_step, 0),
    ),
    FIELD(history, 0),
    GROUP(source,
        FIELD(source.path, 0),
        FIELD(source.importer, 0),
    ),
    {0},
};
// clang-format on

/* How the struct lays out a field of TYPE_ARRAY. */
typedef struct array {
    char *items;
    int64_t count;
} array;

static const char *key_of(const field *at) {
    const char *dot = strrchr(at->path, '.');
    return dot ? dot + 1 : at->path;
}

/* 0 unless `text` is one of the `names`. */
static int index_among(const char *const *names, const char *text) {
    for (int i = 0; names[i] && text; i++)
        if (strcmp(names[i], text) == 0)
            return i;
    return 0;
}

/* The functions below recurse only as deep as the table. NOLINTBEGIN(misc-no-recursion) */

/* Fills in the zeroed struct at `base`. Without an `object`, every field becomes unknown. */
static void read_object(pace_pool *pool, char *base, const field *fields, const json_t *object) {
    for (const field *at = fields; at->path; at++) {
        json_t *value = object ? json_object_get(object, key_of(at)) : NULL;
        void *member = base + at->offset;
        switch (at->type) {
        case TYPE_REAL:
        case TYPE_COUNT:
            *(double *)member = json_is_number(value) ? json_number_value(value) : NAN;
            break;
        case TYPE_TEXT:
            *(const char **)member = json_string_value(value);
            break;
        case TYPE_FLAG:
            *(bool *)member = json_is_true(value);
            break;
        case TYPE_MAYBE:
            *(int *)member = json_is_boolean(value) ? json_is_true(value) : -1;
            break;
        case TYPE_ENUM:
            *(int *)member = index_among(at->names, json_string_value(value));
            break;
        case TYPE_JSON:
            *(json_t **)member = json_is_null(value) ? NULL : value;
            break;
        case TYPE_TEXTS:
            for (size_t i = 0; i < json_array_size(value); i++)
                if (json_is_string(json_array_get(value, i)))
                    pace_list_add(pool, member, json_string_value(json_array_get(value, i)));
            break;
        case TYPE_OPTIONAL:
            *(bool *)member = json_is_object(value);
            /* fall through */
        case TYPE_GROUP:
            read_object(pool, base, at->members, value);
            break;
        case TYPE_ARRAY: {
            array list = {NULL, (int64_t)json_array_size(value)};
            list.items =
                json_is_array(value) ? pace_pool_take(pool, list.count, at->item_size) : NULL;
            for (size_t i = 0; list.items && i < (size_t)list.count; i++)
                read_object(pool, list.items + i * at->item_size, at->members,
                            json_array_get(value, i));
            memcpy(member, &list, sizeof list);
        }
        }
    }
}

static json_t *write_object(json_t *object, const char *base, const field *fields, unsigned kind);

/* Null for a field that is unknown, unless the record's `kind`, a bit, writes it as false or []. */
static json_t *write_field(const char *base, const field *at, unsigned kind) {
    const void *member = base + at->offset;
    const bool always = at->kinds & kind;
    json_t *value = NULL;
    switch (at->type) {
    case TYPE_REAL:
        return pace_json_measured(*(const double *)member);
    case TYPE_COUNT:
        return pace_json_number(*(const double *)member);
    case TYPE_TEXT:
        return pace_json_name(*(const char *const *)member);
    case TYPE_FLAG:
        return *(const bool *)member || always ? json_boolean(*(const bool *)member) : json_null();
    case TYPE_MAYBE:
        return *(const int *)member < 0 ? json_null() : json_boolean(*(const int *)member);
    case TYPE_ENUM:
        return pace_json_text(at->names[*(const int *)member]);
    case TYPE_JSON:
        return *(json_t *const *)member ? json_incref(*(json_t *const *)member) : json_null();
    case TYPE_TEXTS: {
        const pace_list *texts = member;
        value = texts->count > 0 || always ? json_array() : json_null();
        for (int64_t i = 0; i < texts->count; i++)
            pace_json_push(&value, pace_json_name(texts->items[i]));
        return value;
    }
    case TYPE_ARRAY: {
        array list;
        memcpy(&list, member, sizeof list);
        value = list.items || always ? json_array() : json_null();
        for (size_t i = 0; list.items && i < (size_t)list.count; i++)
            pace_json_push(&value, write_object(json_object(), list.items + i * at->item_size,
                                                at->members, kind));
        return value;
    }
    default:
        if (at->type == TYPE_OPTIONAL && !*(const bool *)member)
            return json_null();
        value = write_object(json_object(), base, at->members, kind);
        if (!value || json_object_size(value) > 0)
            return value;
        json_decref(value);
        return json_null();
    }
}

/* Takes over `object`, and gives it back with the `fields` of the struct at `base`. */
static json_t *write_object(json_t *object, const char *base, const field *fields, unsigned kind) {
    for (const field *at = fields; at->path; at++) {
        json_t *value = write_field(base, at, kind);
        if (!json_is_null(value) || at->kinds & kind)
            pace_json_set(&object, key_of(at), value);
    }
    return object;
}

/* NOLINTEND(misc-no-recursion) */

const char *pace_run_kind_name(pace_run_kind kind) {
    return kind_names[kind];
}

pace_record pace_record_new(pace_run_kind kind, pace_run_status status) {
    pace_record record = {0};
    read_object(&record.pool, (char *)&record, record_fields, NULL);
    record.kind = kind;
    record.status = status;
    struct tm parts;
    char now[32] = "";
    if (!pace_record_is_imported(&record)) {
        if (gmtime_r(&(time_t){time(NULL)}, &parts))
            strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ", &parts);
        record.paceline = pace_version();
        record.ended = pace_record_text(&record, now);
        /* Whether a measured command used the emulator cannot be told, so every run is marked. */
        record.system.emulated = kind != PACE_KIND_ESTIMATE && getenv("PACELINE_EMULATOR");
    }
    return record;
}

pace_status pace_record_from_json(pace_record *record, json_t *json, const char *path,
                                  pace_error *error) {
    *record = (pace_record){0};
    const json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (format > PACE_RECORD_FORMAT)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has format %lld, and this release reads up to %d; upgrade Paceline",
                         path, format, PACE_RECORD_FORMAT);
    if (format < 1 || !json_is_string(json_object_get(json, "status")))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is no run record: it lacks a format or status", path);
    const char *kind = pace_json_text_at(json, "kind");
    if (kind && strcmp(kind, kind_names[index_among(kind_names, kind)]) != 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s is a kind of record that this release does not know; upgrade Paceline",
                         path);
    record->pool.exhausted = !pace_record_mask(json);
    record->stored = pace_record_hold(record, json_incref(json));
    read_object(&record->pool, (char *)record, record_fields, json);
    /* Records from before the field "kind" show it by the group that only their command writes. */
    if (!kind)
        record->kind = json_object_get(json, "bench")     ? PACE_KIND_BENCH
                       : json_object_get(json, "command") ? PACE_KIND_MEASURE
                                                          : PACE_KIND_TRAIN;
    if (!record->pool.exhausted)
        return PACE_OK;
    pace_record_free(record);
    *record = (pace_record){0};
    return PACE_OUT_OF_MEMORY(error);
}

json_t *pace_record_to_json(const pace_record *record) {
    json_auto_t *json = write_object(json_pack("{si}", "format", PACE_RECORD_FORMAT),
                                     (const char *)record, record_fields, 1U << record->kind);
    return json && !record->pool.exhausted && pace_record_mask(json) ? json_incref(json) : NULL;
}

pace_status pace_record_copy(pace_record *copy, const pace_record *record, pace_error *error) {
    json_auto_t *json = pace_record_to_json(record);
    *copy = (pace_record){0};
    return json ? pace_record_from_json(copy, json, "a new record", error)
                : PACE_OUT_OF_MEMORY(error);
}

pace_status pace_records_add(pace_records *records, const pace_record *record, pace_error *error) {
    pace_record copy;
    PACE_TRY(pace_record_copy(&copy, record, error));
    return pace_records_take(records, &copy, error);
}

json_t *pace_records_to_json(const pace_records *records) {
    json_t *list = json_array();
    for (int64_t i = 0; i < records->count; i++)
        pace_json_push(&list, pace_record_to_json(&records->items[i]));
    return list;
}

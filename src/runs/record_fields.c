/* The one table of the record's fields, which drives both reading and writing. */
#include "runs/record_fields.h"

static const char *const status_names[] = {"",       "finished",    "reached", "projected",
                                           "missed", "interrupted", "failed",  NULL};
static const char *const direction_names[] = {"", "rising", "falling", NULL};

typedef enum field_type {
    TYPE_REAL,
    TYPE_COUNT, /* a double that is written as an integer when it is whole */
    TYPE_TEXT,
    TYPE_FLAG,
    TYPE_MAYBE, /* an int for true, false or unknown */
    TYPE_ENUM,  /* whose 0 is unknown */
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
    ALL = TRAIN | BENCH | MEASURE, /* that are stored; imported records hold only what is known */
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

/* In the order of run.json, where they follow "format" and "kind". A field's type follows from its
 * member's. It is written if it is known, and by the kinds of record named here in any case. */
static const field record_fields[] = {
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
    GROUP(seconds,
        FIELD(seconds.total, ALL),
        FIELD(seconds.train, ALL),
        FIELD(seconds.to_target, ALL),
        FIELD(seconds.startup, 0),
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
            ITEM(pace_energy_counter, name, ALL),
            ITEM(pace_energy_counter, counter, ALL),
            ITEM(pace_energy_counter, part, ALL),
            ITEM(pace_energy_counter, joules, ALL),
            ITEM(pace_energy_counter, counted, ALL),
            ITEM(pace_energy_counter, host, 0),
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
        ITEM(pace_gpu_usage, busy, MEASURE),
        ITEM_COUNT(pace_gpu_usage, peak_bytes, ALL),
        ITEM(pace_gpu_usage, shared, MEASURE),
        ITEM(pace_gpu_usage, host, 0),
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
    OPTIONAL(mlperf, 0,
        FIELD(mlperf.folder, 0),
        COUNT(mlperf.dropped, ALL),
        COUNT(mlperf.handicap, ALL),
    ),
    GROUP(quality,
        FIELD(quality.val, ALL),
        FIELD(quality.test, ALL),
        FIELD(quality.baselines, 0),
        COUNT(quality.best_epoch, 0),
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

/* 0, which is unknown, unless `value` is one of the `names`. */
static int index_among(const char *const *names, const json_t *value) {
    for (int i = 0; names[i] && json_is_string(value); i++)
        if (strcmp(names[i], json_string_value(value)) == 0)
            return i;
    return 0;
}

/* The functions below recurse only as deep as the table. NOLINTBEGIN(misc-no-recursion) */

static void read_object(pace_pool *pool, char *base, const field *fields, const json_t *object);

static void read_array(pace_pool *pool, void *member, const field *at, const json_t *list) {
    array read = {0};
    if (json_is_array(list))
        read.items = pace_pool_take(pool, (int64_t)json_array_size(list), at->item_size);
    for (size_t i = 0; read.items && i < json_array_size(list); i++, read.count++)
        read_object(pool, read.items + i * at->item_size, at->members, json_array_get(list, i));
    memcpy(member, &read, sizeof read);
}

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
            *(int *)member = index_among(at->names, value);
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
        case TYPE_ARRAY:
            read_array(pool, member, at, value);
            break;
        }
    }
}

typedef struct writing {
    const char *base;     /* the record, or an array's item */
    const json_t *stored; /* the part of the stored JSON that it was read from, if any */
    unsigned kind;        /* the record's, as a bit; with 0, only known fields are written */
} writing;

static json_t *write_object(json_t *object, const field *fields, writing from);

static json_t *write_array(const void *member, const field *at, writing from) {
    array written;
    memcpy(&written, member, sizeof written);
    json_t *list = written.items ? json_array() : json_null();
    for (size_t i = 0; written.items && i < (size_t)written.count; i++) {
        const writing item = {written.items + i * at->item_size, json_array_get(from.stored, i),
                              from.kind};
        pace_json_push(&list, write_object(json_object(), at->members, item));
    }
    return list;
}

static json_t *write_texts(const pace_list *texts) {
    json_t *list = texts->count > 0 ? json_array() : json_null();
    for (int64_t i = 0; i < texts->count; i++)
        pace_json_push(&list, pace_json_name(texts->items[i]));
    return list;
}

/* Null for a field that is unknown. */
static json_t *write_field(const field *at, writing from) {
    const void *member = from.base + at->offset;
    switch (at->type) {
    case TYPE_REAL:
        return pace_json_measured(*(const double *)member);
    case TYPE_COUNT:
        return pace_json_number(*(const double *)member);
    case TYPE_TEXT:
        return pace_json_name(*(const char *const *)member);
    case TYPE_FLAG:
        return *(const bool *)member ? json_true() : json_null();
    case TYPE_MAYBE:
        return *(const int *)member < 0 ? json_null() : json_boolean(*(const int *)member);
    case TYPE_ENUM:
        return pace_json_text(at->names[*(const int *)member]);
    case TYPE_JSON:
        return *(json_t *const *)member ? json_incref(*(json_t *const *)member) : json_null();
    case TYPE_TEXTS:
        return write_texts(member);
    case TYPE_ARRAY:
        return write_array(member, at, from);
    default:
        if (at->type == TYPE_OPTIONAL && !*(const bool *)member)
            return json_null();
        return write_object(json_object(), at->members, from);
    }
}

/* Whether a stored value holds something that the reader takes into the struct. */
static bool is_read(const field *at, const json_t *value) {
    switch (at->type) {
    case TYPE_REAL:
    case TYPE_COUNT:
        return json_is_number(value);
    case TYPE_TEXT:
        return json_is_string(value);
    case TYPE_FLAG:
        return json_is_true(value);
    case TYPE_MAYBE:
        return json_is_boolean(value);
    case TYPE_ENUM:
        return index_among(at->names, value) > 0;
    case TYPE_JSON:
        return !json_is_null(value);
    case TYPE_TEXTS:
    case TYPE_ARRAY:
        return json_array_size(value) > 0;
    default:
        return json_is_object(value);
    }
}

static json_t *placeholder_of(const field *at) {
    return at->type == TYPE_FLAG                              ? json_false()
           : at->type == TYPE_TEXTS || at->type == TYPE_ARRAY ? json_array()
                                                              : json_null();
}

/* Adds the `fields` to `object`, and then all that was stored and has no place in the struct. An
 * object that was stored gains no placeholders, so it is written as it was read. */
static json_t *write_object(json_t *object, const field *fields, writing from) {
    json_t *rest = json_object();
    if (json_is_object(from.stored))
        pace_json_merge(&rest, json_incref((json_t *)from.stored));
    for (const field *at = fields; at->path; at++) {
        const char *key = key_of(at);
        json_t *stored = json_object_get(from.stored, key);
        const bool is_new = from.stored && !stored;
        const bool is_group = at->type == TYPE_GROUP;
        json_t *value =
            write_field(at, (writing){from.base, stored, is_new && is_group ? 0 : from.kind});
        if (value && is_group && json_object_size(value) == 0 && !json_is_object(stored)) {
            json_decref(value);
            value = json_null();
        }
        if (!json_is_null(value))
            pace_json_set(&object, key, value);
        else if (stored && !is_read(at, stored))
            pace_json_set(&object, key, json_incref(stored));
        else if (at->kinds & from.kind && !is_new)
            pace_json_set(&object, key, placeholder_of(at));
        json_object_del(rest, key);
    }
    pace_json_merge(&object, rest);
    return object;
}

/* NOLINTEND(misc-no-recursion) */

void pace_record_read_fields(pace_record *record, const json_t *json) {
    read_object(&record->pool, (char *)record, record_fields, json);
}

json_t *pace_record_write_fields(json_t *json, const pace_record *record) {
    const writing whole = {(const char *)record, record->stored, 1U << record->kind};
    return write_object(json, record_fields, whole);
}

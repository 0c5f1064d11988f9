/* The run record: what was trained, on which system, how well and how fast. Members have the names
 * of run.json's fields, which docs/runs.md explains. To add a field, add a member here and a line
 * to the table in record_fields.c.
 *
 * A number that is unknown is NaN, counts included, and such text or JSON is NULL. A group with a
 * `present` member counts only if that is true.
 *
 * Every pointer in a record is borrowed: from a literal, from something that outlives the record,
 * or from the record's own storage. Running out of memory sets `pool.exhausted` and makes the
 * writer fail, so code that fills in a record needs no checks. */
#ifndef PACE_RUNS_RECORD_H
#define PACE_RUNS_RECORD_H

#include "base/index.h"
#include "io/json.h"
#include "meter/description.h"
#include "meter/energy.h"

#include <math.h>

#include <paceline/measure.h>
#include <paceline/train.h>

enum { PACE_RECORD_FORMAT = 1 };
#define PACE_RECORD_FILE "run.json"

/* "fp32", "tf32" or "bf16", as records spell them. NULL, or any other name, is PACE_PRECISION_AUTO.
 */
const char *pace_precision_text(pace_precision precision);
pace_precision pace_precision_named(const char *name);

/* The command or the importer that made a record. */
typedef enum pace_run_kind {
    PACE_KIND_TRAIN,
    PACE_KIND_BENCH,
    PACE_KIND_MEASURE,
    PACE_KIND_ESTIMATE, /* nothing ran */
    PACE_KIND_MLPERF,
    PACE_KIND_DAWNBENCH,
    PACE_KIND_TABLE,
    PACE_KIND_IMPORTED, /* by any importer whose runs need no rules of their own */
} pace_run_kind;

/* The known statuses go from the best to the worst. */
typedef enum pace_run_status {
    PACE_RUN_UNKNOWN,  /* one that a later release wrote */
    PACE_RUN_FINISHED, /* without a target */
    PACE_RUN_REACHED,
    PACE_RUN_PROJECTED, /* stopped early, with its time extrapolated */
    PACE_RUN_MISSED,
    PACE_RUN_INTERRUPTED,
    PACE_RUN_FAILED,
} pace_run_status;

typedef struct pace_system {
    const char *name, *submitter, *chip, *hardware, *framework, *isa;
    double chips, chips_occupied, hosts, ranks, threads, dollars_per_hour;
    double packages; /* a rank's processor packages, a bit each, until the ranks are merged */
    json_t *sizes;
    bool emulated; /* it ran under the GPU emulator, so the times mean nothing */
} pace_system;

/* Where the time of a mean step went. */
typedef struct pace_step_seconds {
    bool present;
    double compute, exchange, data;
} pace_step_seconds;

/* One of the concurrent jobs of --jobs. */
typedef struct pace_job_result {
    pace_run_status status;
    double seconds, to_target, slowdown;
} pace_job_result;

typedef struct pace_rank_result {
    const char *host;
    double rank, seconds, peak_bytes, exit_status;
} pace_rank_result;

/* What only a record of PACE_KIND_ESTIMATE has. Its ranges hold 80% of outcomes. */
typedef struct pace_estimate_details {
    bool present;
    const char *basis;       /* "model", "trace", "measurement" or "model and measurement" */
    const char *operand;     /* the model or the trace, as it was given */
    const char *measured_on; /* the sizes that it was carried over from: "1 × L40S" */
    const char *retells;     /* the measured system, if this is that system's own time */
    const char *command;     /* for a shell: a short measurement that would replace it */
    const char *precision;   /* "fp32", "tf32", or "bf16" for mixed precision */
    const char *assumed;     /* phrases, with semicolons between them */
    const char *bound;       /* "arithmetic", "bandwidth", "launches", "host" or "network" */

    /* An uncalibrated chip has no time and no range, and only its roofline bound. */
    bool calibrated;
    double seconds_low, seconds_high; /* of the time to the target, or else the total */
    double samples_per_second_low, samples_per_second_high;
    double roofline_seconds, roofline_samples_per_second;
    bool nominal; /* nothing gave the job's length, and `samples` only stands for it */

    int fits;                        /* in the chips' memory: 1 or 0, or -1 if unknown */
    double peak_bytes, memory_bytes; /* needed on each chip, and what it has */
    double largest_batch;            /* on each chip */
    bool data_parallel; /* the exchange among its chips was modelled, not scaled with the rest */
    bool sharded;       /* the state is divided among the chips, as by FSDP */
    double place;       /* among the records of its folder, from 1 */
} pace_estimate_details;

/* What limited the speed, and the readings that show it. */
typedef struct pace_bottleneck {
    bool present;
    const char *cause, *finding, *advice;
    int faster_accelerator_helps; /* 1 or 0, or -1 if unknown */
    double seconds, gpu_busy, cores, cores_busy, busiest_process, runnable, io_wait;
} pace_bottleneck;

typedef struct pace_record {
    pace_run_kind kind;
    pace_run_status status;
    const char *reason, *paceline, *ended;
    struct {
        const char *name, *benchmark, *origin, *data_sha256, *metric, *unit;
        double target;
        pace_direction direction;
        bool ceiling;
        json_t *model;
    } workload;
    json_t *settings, *data;
    pace_system system;
    pace_host_description machine;

    const char *label_column;
    double parameters, global_batch, steps, samples, damaged_samples;
    struct {
        double total, train, to_target, startup, cpu, user, system, suspended;
        bool omits_startup; /* `total` does, and how long that took is unknown */
    } seconds;
    double samples_per_second, peak_bytes, joules, dollars;
    pace_step_seconds step_seconds;
    struct {
        bool present;
        double rank;
        const char *host;
        pace_step_seconds step_seconds;
    } slowest_rank;
    struct {
        const char *covers, *reason;
        double watts;
        bool rough;
        const pace_energy_source *sources;
        int64_t source_count;
    } energy;
    const pace_gpu_usage *gpus;
    int64_t gpu_count;
    pace_bottleneck bottleneck;
    pace_list estimated, warnings; /* of texts */
    struct {
        json_t *val, *test, *baselines;
        double best_epoch, best_step;
    } quality;
    json_t *history;

    struct {
        pace_list words;
        double place, run, exit_status, signal;
        const char *stopped;
    } command;
    struct {
        const char *suite, *name;
        double run, place, stolen;
        json_t *check;
    } bench;
    struct {
        bool present;
        double measured_seconds, measured_samples, measured_cpu_seconds, measured_joules;
        double startup_seconds, steady_seconds, drift;
    } projection;
    struct {
        bool present;
        double seconds, solo_seconds, slowdown, throughput, runs_per_hour, samples_per_second;
        double count, share;
        pace_job_result *copies;
        int64_t copy_count;
    } jobs;
    struct {
        bool present;
        const char *launcher;
        pace_rank_result *ranks;
        int64_t rank_count;
        json_t *missing;
    } launch;
    struct {
        bool present, succeeded;
        const char *benchmark;
        double seconds;
    } mllog;
    pace_estimate_details estimate;
    struct {
        bool present;
        bool open; /* of the open division */
        const char *folder;
        double round; /* 5.1 for v5.1, so a later round is greater */
        double dropped, handicap;
    } mlperf;
    struct {
        const char *path;     /* of the file that `compare` or `plan` read it from */
        const char *importer; /* the name of the tool that wrote it, if its kind does not tell */
        const char *place;    /* the path that names its system, where its file names none */
    } source;

    pace_pool pool; /* the record's own storage for text and arrays, */
    json_t *held;   /* and for JSON values */
    json_t *stored; /* what it was read from, if it was, with any fields that this struct lacks */
} pace_record;

/* A record in which all else is unknown. Those of our own commands get this release and the time.
 */
pace_record pace_record_new(pace_run_kind kind, pace_run_status status);

/* Frees the record's own storage. Safe on a zeroed record. */
void pace_record_free(pace_record *record);

/* The reader. It masks the secrets in `json`, and keeps a reference to it. A field of the wrong
 * type reads as unknown, and after a failure the record is zeroed. `path` is for the message. */
pace_status pace_record_from_json(pace_record *record, json_t *json, const char *path,
                                  pace_error *error);

/* The writer, which masks secrets. NULL when memory runs out. */
json_t *pace_record_to_json(const pace_record *record);

/* A copy that borrows nothing from outside, with its secrets masked. */
pace_status pace_record_copy(pace_record *copy, const pace_record *record, pace_error *error);

/* Takes over `value`, which is NULL if memory ran out. Gives it back, or NULL for a JSON null. */
json_t *pace_record_hold(pace_record *record, json_t *value);

/* A copy of text that is not ours, printable and with secrets masked; NULL if it is empty. */
const char *pace_record_cell(pace_record *record, pace_cell cell);

static inline const char *pace_record_text(pace_record *record, const char *text) {
    return text ? pace_record_cell(record, pace_cell_of(text)) : NULL;
}

/* Adds a warning, unless the record has it already. */
void pace_record_warn(pace_record *record, const char *format, ...) PACE_PRINTF(2);

/* Whether the record lists a field, such as "seconds.total", as an estimate; and listing it. */
bool pace_record_is_estimate(const pace_record *record, const char *path);
void pace_record_mark_estimate(pace_record *record, const char *path);

const char *pace_run_kind_name(pace_run_kind kind);

static inline bool pace_record_is_imported(const pace_record *record) {
    return record->kind >= PACE_KIND_MLPERF;
}

/* Whether the run came to its end, with or without reaching a target. */
static inline bool pace_record_is_finished(const pace_record *record) {
    return record->status < PACE_RUN_INTERRUPTED;
}

/* Whether seconds.total is the time for all of the run's work, measured or projected. */
static inline bool pace_record_has_total(const pace_record *record) {
    return record->status == PACE_RUN_FINISHED || record->status == PACE_RUN_PROJECTED;
}

/* Whether an estimate has no time to rank: the job does not fit, or the chip is uncalibrated. */
static inline bool pace_record_is_untimed_estimate(const pace_record *record) {
    return record->kind == PACE_KIND_ESTIMATE &&
           (record->estimate.fits == 0 || !record->estimate.calibrated);
}

/* Whether the chip that did the work is the machine's own processor. */
static inline bool pace_record_chip_is_processor(const pace_record *record) {
    return record->system.chip && record->machine.processor &&
           strcmp(record->system.chip, record->machine.processor) == 0;
}

/* For a count or a price of which 0 means unknown. */
static inline double pace_positive(double number) {
    return number > 0 ? number : NAN;
}

static inline const char *pace_text_or_empty(const char *text) {
    return text ? text : "";
}

/* A growing array, which starts zeroed. */
typedef struct pace_records {
    pace_record *items;
    int64_t count, capacity;
} pace_records;

/* Takes over the record, also after a failure; or adds a copy, as pace_record_copy makes it. */
pace_status pace_records_take(pace_records *records, pace_record *record, pace_error *error);
pace_status pace_records_add(pace_records *records, const pace_record *record, pace_error *error);

/* Frees the records that are not `kept`, and closes the gaps. */
void pace_records_keep(pace_records *records, const bool *kept);

/* Frees the records from `first` on; or all of them, and the array. */
void pace_records_truncate(pace_records *records, int64_t first);
void pace_records_free(pace_records *records);

/* A list of what the writer gives for each. */
json_t *pace_records_to_json(const pace_records *records);

#endif

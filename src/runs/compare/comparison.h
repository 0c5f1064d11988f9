/* What a set of run records says: who is faster, by how much, and how surely.
 *
 * A number that is not known is NaN, and such text is empty. All text is printable UTF-8. */
#ifndef PACE_RUNS_COMPARE_COMPARISON_H
#define PACE_RUNS_COMPARE_COMPARISON_H

#include "hardware/chips.h"
#include "runs/compare/diff.h"
#include "runs/compare/machine.h"
#include "runs/import/collection.h"
#include "runs/metric.h"
#include "runs/record.h"
#include "runs/statistics.h"

typedef enum pace_row_outcome {
    PACE_TIMED,            /* only such rows are ranked */
    PACE_ROW_MISSED,       /* a run fell short of the target */
    PACE_ROW_FAILED,       /* no run finished */
    PACE_ROW_VOID,         /* more failures than MLPerf's rule allows */
    PACE_ROW_TOO_LARGE,    /* by estimate, the job does not fit in the chips' memory */
    PACE_ROW_UNCALIBRATED, /* an estimate that has only a roofline bound */
} pace_row_outcome;

/* Why a row has no time, as in "missed the target"; empty if it has one. */
const char *pace_row_outcome_text(pace_row_outcome outcome);

/* One system, on one type of machine, at one size and with one set of settings, on one workload. */
typedef struct pace_row {
    struct pace_workload *workload;
    const pace_record **runs;
    int64_t run_count;
    int64_t failed, missed; /* runs without a time, and those of them that ran to their end */
    pace_row_outcome outcome;

    /* NULL for a measurement. An estimate's one run is no run, and its labels say "(estimate)". */
    const pace_estimate_details *estimate;

    const char *system, *submitter, *chip, *hardware, *source;
    const char *chip_name, *chip_model; /* "H100 SXM", "H100"; NULL if no known chip matches */
    const char *system_key; /* shared by the rows of one system, on any machine and at any size */
    double chips, chips_occupied, hosts, ranks, threads;
    const pace_machine_type *machine;
    const char *machine_label; /* "64 cores", if its system's name stands for several machines */
    const json_t *setup;       /* how the machine was used: chips, threads and the like */
    const json_t *settings;    /* without the seed, and with the software's version */
    const json_t *work;        /* its workload's traits, unless that is mixed */
    const char *size;          /* "1,024 × tpu-v3" */
    const char *variant;       /* what sets it apart from its rivals: "batch 10" */
    const char *label;         /* system, machine and variant */
    struct pace_competitor *competitor;

    pace_estimate seconds;
    double low, high;              /* its 95% confidence interval, or an estimate's 80% range */
    double deviation, least, most; /* of the seconds of the runs that finished */
    double total_seconds;          /* from start to exit, of the last copy if there are several */
    double chip_hours, joules, dollars, dollars_per_hour, startup_seconds;
    double score_seconds, score_joules;
    double samples_per_second, global_batch, peak_bytes, quality;
    const char *joules_cover;
    bool time_estimated, joules_estimated, omits_startup, dollars_omit_startup;
    const json_t *history;  /* of the run with the middle time, */
    double history_seconds; /* which is this */

    pace_ratio speedup;
} pace_row;

enum { PACE_FINDINGS = 3 };

/* One piece of work. Only its own rows are ranked against each other. */
typedef struct pace_workload {
    const char *name; /* with what tells it from others of that name */
    const char *task; /* a key shared by workloads that differ only in their number of samples */
    const json_t *traits;
    const char *metric;       /* of its first run that has one; rows with another have no quality */
    pace_direction direction; /* of that metric; PACE_DIRECTION_AUTO if it is unknown */
    double target;
    bool to_target; /* whether time runs to a target, or from start to exit */
    bool generated, mixed;
    bool shares_name; /* with a workload that is other work */
    bool ceiling;     /* a test of the hardware's peak, which is left out of the summary */

    pace_row *rows; /* the timed ones first, from the fastest on */
    int64_t row_count, timed_count;
    const pace_row *reference;           /* NULL if it has no time here */
    pace_list scalings;                  /* those whose smallest size is one of its rows */
    const char *findings[PACE_FINDINGS]; /* on time, chip-hours and cost; each may be empty */
    const char *verdict;                 /* those as one text */
} pace_workload;

/* One system over all workloads, with its best row in each. */
typedef struct pace_competitor {
    const char *system, *label, *size;
    pace_list rows; /* that best one of each workload that it has, in their order */
    bool is_reference;
    bool is_estimate;         /* all of its rows are; otherwise none is */
    pace_product own, theirs; /* its times and the reference's, where both have one */
    pace_ratio speedup;
    bool estimated;
    const char **slower_on, **missed_on; /* lists of workloads, ending with NULL */
    pace_list shared;                    /* the workloads that its mean covers */
} pace_competitor;

typedef struct pace_scaling_point {
    const pace_row *row;
    double size, speedup, efficiency; /* against the first point */
} pace_scaling_point;

typedef struct pace_scaling {
    const char *workload, *family;
    const char *unit; /* of the sizes: "chips", "hosts", "ranks" or "threads" */
    bool by_rate;     /* by samples a second, or else by the time for the same work */
    bool weak;        /* by rate, and not at one global batch */
    pace_scaling_point *points;
    int64_t point_count;
} pace_scaling;

struct pace_comparison {
    pace_collection collection;
    pace_pool pool;
    const pace_chips *chips; /* borrowed while it is being made */

    pace_workload *workloads;
    pace_row *rows; /* in the order of their workloads */
    pace_competitor *competitors;
    pace_competitor **summary; /* those that share work with the reference, fastest first */
    pace_scaling *scalings;
    int64_t workload_count, row_count, competitor_count, summary_count, scaling_count;

    const pace_competitor *reference; /* NULL if no run finished */
    const char *reference_label;
    bool reference_is_row; /* one of a system's variants was named, not the system */
    const char *verdict;
    const char **assumptions; /* ends with NULL */
    const char **caveats;     /* likewise: those of them that hold for any use of the times */
    const char **regressions; /* likewise; NULL without a gate */
    double slower_percent;
};

/* An assumption, which is listed if it holds. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): tables leave the last field out */
typedef struct pace_statement {
    bool holds;
    const char *text;
    bool is_caveat;
} pace_statement;

/* The steps of a comparison, in their order. Running out of memory may show only in the pool, so
 * the caller checks that after each. */
typedef pace_status pace_comparison_step(pace_comparison *comparison,
                                         const pace_compare_options *options, pace_error *error);
pace_comparison_step pace_comparison_filter, pace_comparison_group, pace_comparison_label,
    pace_comparison_rank, pace_comparison_scale, pace_comparison_explain, pace_comparison_gate;

/* Sets each row's `chip_name` and `chip_model`, as a part of labelling. */
void pace_comparison_name_chips(pace_comparison *comparison);

/* A row's size with that name, "8 × B200"; and its label with the size, unless that says it. */
const char *pace_size_text(pace_pool *pool, const pace_row *row);
const char *pace_row_name(pace_pool *pool, const pace_row *row);

/* Fills in a row's figures from its runs. Its workload may be NULL. */
pace_status pace_row_measure(pace_row *row, pace_pool *pool, pace_error *error);

/* The direction that a record states for its metric, or else the one that its name has. */
pace_direction pace_record_direction(const pace_record *record);

/* Whether a run was scored by the metric of a workload. */
bool pace_has_metric_of(const pace_workload *workload, const pace_record *record);

/* Whether `name`, in any letter case, is "submitter/system". `submitter` may be NULL. */
bool pace_is_full_name(const char *name, const char *submitter, const char *system);

/* A setting or a trait as a person would say it: "batch 10". */
const char *pace_describe_trait(pace_pool *pool, const char *key, const json_t *value);

#endif

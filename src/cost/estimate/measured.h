/* What a row of a comparison tells an estimate: on which chip it ran, and where its time went. */
#ifndef PACE_COST_ESTIMATE_MEASURED_H
#define PACE_COST_ESTIMATE_MEASURED_H

#include "hardware/chips.h"
#include "runs/compare/comparison.h"

#include <paceline/train.h>

typedef struct pace_measured {
    const pace_row *row;
    const pace_chip *chip;    /* NULL for a CPU */
    bool chip_is_stated;      /* by --measured-on */
    double chips, batch;      /* the batch is each chip's, and NaN if it is unknown */
    pace_precision precision; /* PACE_PRECISION_AUTO if it is unknown */

    double seconds, training;     /* the row's time, and the part of it in training steps */
    double total, total_training; /* likewise from start to exit; NaN if unknown */
    double rate;                  /* of training, in the workload's unit a second; or NaN */
    double host_share;            /* of the training, spent waiting for the host; or NaN */
    double exchange_share;        /* likewise for other chips */
    double peak_bytes;            /* on the fullest chip */
} pace_measured;

/* Reads a row that has a time. `stated` holds the chips of --measured-on. Gives NULL, or else a
 * phrase that says why the row cannot be carried over to other chips. */
const char *pace_measured_read(pace_measured *out, const pace_row *row, const pace_chips *chips,
                               pace_list stated, pace_pool *pool);

/* The samples in a mean step on each chip, rounded up; NaN unless both were counted. */
double pace_measured_step_size(const pace_measured *measured);

/* Whether a unit is the steps themselves, or the samples of which a batch is made. */
bool pace_unit_is_steps(const char *unit);
bool pace_unit_is_samples(const char *unit);

/* The chips' names, with commas between them. */
const char *pace_variants_text(pace_pool *pool, const pace_chip_match *match);

#endif

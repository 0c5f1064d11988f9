/* The parts of a run's summary that come from the meters. */
#ifndef PACE_REPORT_MEASURED_H
#define PACE_REPORT_MEASURED_H

#include "io/result/table.h"
#include "runs/run.h"

/* A summary ends with its facts: a table whose rows have a name, such as "time", and a phrase. */
void pace_add_fact(pace_result_table *facts, const char *name, const char *format, ...)
    PACE_PRINTF(3);

/* The facts on memory, energy and cost, of any record. */
void pace_add_resources(pace_result_table *facts, const pace_record *record);

/* For what pace_measure returned: prints all that comes before the facts, and adds those. */
void pace_summarise_measured(FILE *out, pace_result_table *facts, const pace_run *run);

static inline const char *pace_or_unknown(const char *text) {
    return text ? text : "unknown";
}

#endif

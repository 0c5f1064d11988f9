/* The parts of a summary that come from the meters. */
#ifndef PACE_REPORT_MEASURED_H
#define PACE_REPORT_MEASURED_H

#include "runs/run.h"

/* All but the folder, for what pace_measure returned: one record, or several. */
void pace_print_measured(FILE *out, const json_t *result);

/* The lines on memory, energy and cost, of any record. */
void pace_print_resources(FILE *out, const json_t *record);

#endif

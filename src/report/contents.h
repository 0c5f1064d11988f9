/* What is reported of a comparison and of a plan: sections for a person, and JSON for a program. */
#ifndef PACE_REPORT_CONTENTS_H
#define PACE_REPORT_CONTENTS_H

#include "cost/plan/plan.h"
#include "report/report.h"

/* These exhaust the report's pool if memory runs out. */
void pace_report_add_comparison(pace_report *report, const pace_comparison *comparison);
void pace_report_add_plan(pace_report *report, const pace_plan *plan);

/* These give NULL if memory runs out. */
json_t *pace_comparison_json(const pace_comparison *comparison);
json_t *pace_plan_json(const pace_plan *plan);

/* Writes the "rows" of such a document. */
void pace_write_rows_as_csv(FILE *out, pace_pool *pool, const json_t *rows);

#endif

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
json_t *pace_json_texts(const char *const *texts); /* of a list that ends with NULL */

/* Writes the "rows" of such a document. */
void pace_write_rows_as_csv(FILE *out, pace_pool *pool, const json_t *rows);

/* What the public calls of both do. `plan` is NULL, or the one that holds `comparison`. */
pace_status pace_report_text(char **text, const pace_comparison *comparison, const pace_plan *plan,
                             pace_format format, pace_error *error);
pace_status pace_report_save(const pace_comparison *comparison, const pace_plan *plan,
                             pace_format format, const char *path, bool overwrite,
                             pace_error *error);

/* pace_compare with prices that have been read, from `files`, in place of those of the options. */
pace_status pace_compare_priced(pace_comparison **out, const char *const *paths,
                                const pace_compare_options *options, pace_prices *prices,
                                const char *const *files, pace_error *error);

#endif

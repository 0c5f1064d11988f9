/* Building the JSON reports. Whatever gives a value gives NULL when memory runs out. */
#ifndef PACE_REPORT_JSON_H
#define PACE_REPORT_JSON_H

#include "report/sheet.h"

typedef struct pace_json_field {
    const char *key;
    json_t *value;
} pace_json_field;

/* These two take over their values, and give NULL if any is. */
json_t *pace_json_object(const pace_json_field *fields, size_t count);
json_t *pace_json_appended(json_t *array, json_t *value);

#define PACE_JSON_OBJECT(fields) pace_json_object(fields, PACE_COUNT(fields))

/* Of a list that ends with NULL. */
json_t *pace_json_texts(const char *const *texts);

json_t *pace_plan_json(const pace_plan *plan);

/* The documents' "rows", which the CSV follows. */
json_t *pace_comparison_rows_json(const pace_comparison *comparison);
json_t *pace_plan_rows_json(const pace_plan *plan);

#endif

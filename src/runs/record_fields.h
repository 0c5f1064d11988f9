/* Moves a record's fields between the struct and JSON. Only record.c needs this. */
#ifndef PACE_RUNS_RECORD_FIELDS_H
#define PACE_RUNS_RECORD_FIELDS_H

#include "runs/record.h"

/* Fills in a zeroed record, which borrows from `json`. Without that, every field is unknown. */
void pace_record_read_fields(pace_record *record, const json_t *json);

/* Takes over `json` and gives it back with the fields added, or NULL when memory runs out. */
json_t *pace_record_write_fields(json_t *json, const pace_record *record);

#endif

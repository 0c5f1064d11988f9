/* Keeping secrets out of run records: of new ones before they are stored, and of older and imported
 * ones as they are read. */
#ifndef PACE_RUNS_MASKING_H
#define PACE_RUNS_MASKING_H

#include <jansson.h>
#include <stdbool.h>

/* Masks the text in a record, or in any object. What it shares with other values is copied, and
 * stays as it is there. False when memory runs out. */
bool pace_record_mask(json_t *record);

/* The same for a record's settings alone, which it takes over. NULL when memory runs out. */
json_t *pace_settings_masked(json_t *settings);

#endif

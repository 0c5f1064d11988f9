/* Merges ranks' records that a test writes as JSON, with null for a rank that is missing. */
#ifndef PACE_TESTS_MERGE_JSON_H
#define PACE_TESTS_MERGE_JSON_H

#include "measure/merge.h"

#include <stdlib.h>

/* Gives each record a format and a kind. One that is no record even then counts as missing. */
static inline pace_status merge_json(pace_record *merged, const json_t *list, pace_error *error) {
    const size_t count = json_array_size(list);
    pace_record *ranks = calloc(count + 1, sizeof *ranks);
    bool exhausted = !ranks;
    *merged = (pace_record){0};
    for (size_t i = 0; !exhausted && i < count; i++) {
        json_t *json = json_array_get(list, i);
        exhausted = json_is_object(json) &&
                    (json_object_set_new(json, "format", json_integer(1)) != 0 ||
                     json_object_set_new(json, "kind", json_string("measure")) != 0 ||
                     pace_record_from_json(&ranks[i], json, "", NULL) == PACE_ERROR_MEMORY);
    }
    const pace_status status =
        exhausted ? PACE_OUT_OF_MEMORY(error)
                  : pace_merge_ranks(merged, ranks, (int64_t)count, "Slurm", error);
    for (size_t i = 0; ranks && i < count; i++)
        pace_record_free(&ranks[i]);
    free(ranks);
    return status;
}

#endif

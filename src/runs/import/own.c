/* Takes in a run record, once it is known to hold what a comparison needs. */
#include "runs/import/importers.h"

static const char *fault_of(const pace_record *record) {
    if (record->status == PACE_RUN_UNKNOWN)
        return "a status that this release knows";
    if (!record->workload.name || !*record->workload.name)
        return "workload.name";
    if (!record->system.name || !*record->system.name)
        return "system.name";
    if (record->status == PACE_RUN_REACHED && !(record->seconds.to_target > 0))
        return "a positive seconds.to_target";
    if (pace_record_has_total(record) && !(record->seconds.total > 0))
        return "a positive seconds.total";
    return NULL;
}

pace_status pace_import_record(pace_collection *collection, json_t *json, const char *path,
                               pace_error *error) {
    pace_record record;
    PACE_TRY(pace_record_from_json(&record, json, path, error));
    const char *fault = fault_of(&record);
    if (!fault)
        return pace_collection_add(collection, &record, path, error);
    pace_record_free(&record);
    return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: the run record lacks %s", path, fault);
}

/* Takes in a run record, once it is known to hold what a comparison needs. */
#include "runs/import/importers.h"
#include "runs/record.h"

#include <math.h>

static const char *fault_of(const json_t *record) {
    const char *workload = pace_json_text_at(record, "workload.name");
    const char *system = pace_json_text_at(record, "system.name");
    if (!pace_status_is(record, "reached finished projected missed failed interrupted"))
        return "a status that this release knows";
    if (!workload || !*workload)
        return "workload.name";
    if (!system || !*system)
        return "system.name";
    if (pace_status_is(record, "reached") &&
        !(pace_json_number_at(record, "seconds.to_target") > 0))
        return "a positive seconds.to_target";
    if (pace_status_is(record, "finished projected") &&
        !(pace_json_number_at(record, "seconds.total") > 0))
        return "a positive seconds.total";
    return NULL;
}

pace_status pace_import_record(pace_collection *collection, json_t *record, const char *path,
                               pace_error *error) {
    PACE_TRY(pace_record_check(record, path, error));
    const char *fault = fault_of(record);
    if (fault)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s: the run record lacks %s", path, fault);
    return pace_collection_add(collection, json_incref(record), "paceline", path, error);
}

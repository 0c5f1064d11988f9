/* Paceline's own records: a run.json, or the {"runs": [...]} that `measure --json` prints. */
#include "runs/import/importer.h"

static bool is_json(const pace_import_file *file) {
    return file->json || file->json_status != PACE_OK;
}

/* Broken JSON, which no other importer accepts, is known only by its name and its first bytes. */
static bool looks_like_results(const pace_import_file *file) {
    if (!file->json)
        return PACE_MATCHES(file->name, PACE_RECORD_FILE, "*trainer_state*") ||
               PACE_MATCHES(file->start, "{*\"format\":*\"status\"*", "{*\"runs\":*",
                            "{*\"results\":*\"command\"*", "{*\"version\":*\"author\"*");
    const json_t *first = json_array_get(json_object_get(file->json, "runs"), 0);
    first = first ? first : file->json;
    return json_is_integer(json_object_get(first, "format")) &&
           (json_object_get(first, "status") || PACE_MATCHES(file->name, PACE_RECORD_FILE));
}

static pace_status read_records(pace_collection *collection, pace_import_file *file,
                                pace_error *error) {
    file->is_result = file->named || looks_like_results(file);
    PACE_TRY(file->json_status);
    const json_t *runs = json_object_get(file->json, "runs");
    for (size_t i = 0; i == 0 || i < json_array_size(runs); i++) {
        json_t *json = json_array_size(runs) > 0 ? json_array_get(runs, i) : file->json;
        pace_record record;
        /* The path goes in first, since a swept secret may be in it, and the reader masks that. */
        if (json_is_object(json) &&
            json_object_set_new(json, "source",
                                json_pack("{so}", "path", pace_json_text(file->path))))
            return PACE_OUT_OF_MEMORY(error);
        PACE_TRY(pace_record_from_json(&record, json, file->path, error));
        /* The steps of a progress bar are no amount of work: they change with the batch size and
         * the number of GPUs. So such runs are compared by their times alone, and their speed only
         * tells how much of that was training. */
        if (record.kind == PACE_KIND_MEASURE && !isnan(record.steps)) {
            record.seconds.train = pace_positive(record.steps / record.samples_per_second);
            record.samples = record.samples_per_second = NAN;
        }
        PACE_TRY(pace_collection_add(collection, &record, file->path, error));
    }
    return PACE_OK;
}

const pace_importer pace_paceline_importer = {"paceline", is_json, read_records};

#include "support/training.h"

const char *generate(const char *path, pace_generate_options options) {
    pace_error error;
    options.size = sizeof options;
    options.overwrite = true;
    assert_ok(pace_generate_events(path, &options, &error));
    return path;
}

pace_status train_small(pace_run **out, const char *data, pace_train_options options,
                        pace_error *error) {
    const pace_tgn_options tgn = {.size = sizeof tgn,
                                  .memory_width = 6,
                                  .time_width = 6,
                                  .embedding_width = 8,
                                  .neighbours = 3};
    options.size = sizeof options;
    pace_run *run = NULL;
    const pace_status status = pace_train_tgn(&run, data, &options, &tgn, error);
    if (out)
        *out = run;
    else
        pace_run_free(run);
    return status;
}

const json_t *field_at(const pace_run *run, const char *path) {
    static json_t *list;
    if (!run->is_list)
        return pace_json_at(run->record->stored, path);
    json_t *runs = json_array();
    for (int64_t i = 0; i < run->records.count; i++)
        json_array_append(runs, (json_t *)run->records.items[i].stored);
    json_decref(list);
    list = json_pack("{so}", "runs", runs);
    return pace_json_at(list, path);
}

double number_at(const pace_run *run, const char *path) {
    require(json_is_number(field_at(run, path)), "%s is no number", path);
    return json_number_value(field_at(run, path));
}

const char *text_at(const pace_run *run, const char *path) {
    require(json_is_string(field_at(run, path)), "%s is no text", path);
    return json_string_value(field_at(run, path));
}

bool same_file(const char *folder, const char *other_folder, const char *name) {
    pace_path path, other_path;
    pace_path_format(&path, NULL, "%s/%s", folder, name);
    pace_path_format(&other_path, NULL, "%s/%s", other_folder, name);
    size_t size = 0, other_size = 0;
    char *bytes = read_bytes(path.text, &size), *other = read_bytes(other_path.text, &other_size);
    const bool same = size == other_size && memcmp(bytes, other, size) == 0;
    free(bytes);
    free(other);
    return same;
}

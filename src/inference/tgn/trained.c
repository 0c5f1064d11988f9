#include "inference/tgn/trained.h"

#include "base/commit.h"
#include "io/json.h"
#include "meter/machine.h"
#include "models/options.h"
#include "models/tgn/config.h"
#include "ops/team.h"

#include <paceline/live.h>

bool pace_is_tgn_run(const char *path) {
    pace_path file;
    json_t *config = NULL;
    if (path && pace_folder_recover(path, NULL) == PACE_OK &&
        pace_path_format(&file, NULL, "%s/config.json", path) == PACE_OK)
        pace_json_read(&config, file.text, NULL);
    const char *type = pace_json_text_at(config, "model_type");
    const bool is_tgn = type && strcmp(type, "tgn") == 0;
    json_decref(config);
    return is_tgn;
}

pace_status pace_trained_open(pace_trained *trained, const char *folder, int64_t threads,
                              pace_model_setup setup, pace_error *error) {
    PACE_TRY(pace_isa_choose(&setup.isa, error));
    PACE_TRY(pace_check_hardware(threads, setup.precision, setup.isa, error));
    PACE_TRY(pace_path_format(&trained->folder, error, "%s", folder));
    PACE_TRY(pace_tgn_config_read(&trained->config, folder, error));
    if (pace_folder_holds(folder, PACE_RECORD_FILE))
        PACE_TRY(pace_record_load(&trained->record, folder, error));
    setup.threads =
        (int)(threads ? threads : pace_min(pace_machine_describe().cores, PACE_MOST_THREADS));
    setup.batch = setup.batch
                      ? setup.batch
                      : json_integer_value(json_object_get(trained->record.settings, "batch"));
    setup.seed = (uint64_t)json_integer_value(json_object_get(trained->record.settings, "seed"));
    setup.precision = setup.precision ? setup.precision : PACE_PRECISION_FP32;
    return pace_tgn_settle_as(&trained->settings, trained->config, setup, (pace_tgn_options){0},
                              error);
}

void pace_trained_free(pace_trained *trained) {
    json_decref(trained->config);
    pace_record_free(&trained->record);
}

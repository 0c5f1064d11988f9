#include "models/tgn/config.h"

#include "base/commit.h"
#include "io/json.h"
#include "models/config_reader.h"

enum { FIRST_FORMAT = 1, CONFIG_FORMAT = 2 };

json_t *pace_tgn_config_json(const pace_tgn_settings *settings, const pace_events *events) {
    const bool is_first = settings->is_first_format;
    json_t *config = json_pack("{si ss so}", "format", is_first ? FIRST_FORMAT : CONFIG_FORMAT,
                               "model_type", "tgn", "network", pace_tgn_settings_json(settings));
    if (!is_first)
        pace_json_set(&config, "batch", json_integer(settings->batch));
    pace_json_merge(&config, json_pack("{sI sO sO* sO*}", "features",
                                       (json_int_t)events->feature_count, "table", events->schema,
                                       "label", settings->label ? events->label_schema : NULL,
                                       "nodes", events->node_schema));
    return config;
}

static int64_t integer_at(const json_t *config, const char *path) {
    return json_integer_value(pace_json_at(config, path));
}

bool pace_tgn_config_is_first(const json_t *config) {
    return integer_at(config, "format") == FIRST_FORMAT;
}

pace_status pace_tgn_config_read(json_t **config, const char *folder, pace_error *error) {
    pace_path path;
    *config = NULL;
    PACE_TRY(pace_folder_recover(folder, error));
    PACE_TRY(pace_path_format(&path, error, "%s/config.json", folder));
    if (!pace_path_exists(path.text))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s %s", folder,
                         pace_path_exists(folder) ? "is not the folder of a finished run"
                                                  : "does not exist; name a run's folder");
    PACE_TRY(pace_json_read(config, path.text, error));
    if (pace_config_kind(*config) != PACE_EVENT_MODEL)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s holds no TGN; this needs a run of paceline train tgn", folder);
    if (integer_at(*config, "format") > CONFIG_FORMAT)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has format %lld, and this release reads up to %d; upgrade Paceline",
                         path.text, (long long)integer_at(*config, "format"), CONFIG_FORMAT);
    if (!json_is_object(json_object_get(*config, "table")) ||
        !json_is_object(json_object_get(*config, "network")))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is damaged: it lacks its table or network",
                         path.text);
    return PACE_OK;
}

static pace_status adopt_sizes(pace_tgn_options *options, const json_t *network,
                               pace_error *error) {
    const struct {
        const char *key, *flag;
        int64_t *size;
    } sizes[] = {{"memory_width", "--memory-width", &options->memory_width},
                 {"time_width", "--time-width", &options->time_width},
                 {"embedding_width", "--embedding-width", &options->embedding_width},
                 {"neighbours", "--neighbours", &options->neighbours},
                 {"heads", "--heads", &options->heads}};
    for (size_t i = 0; i < PACE_COUNT(sizes); i++) {
        const int64_t trained = integer_at(network, sizes[i].key);
        if (*sizes[i].size != 0 && *sizes[i].size != trained)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s is %lld in the run, and cannot change",
                             sizes[i].flag, (long long)trained);
        *sizes[i].size = trained;
    }
    return PACE_OK;
}

pace_status pace_tgn_settle_as(pace_tgn_settings *settings, const json_t *config,
                               pace_model_setup setup, pace_tgn_options options,
                               pace_error *error) {
    const json_t *network = json_object_get(config, "network");
    const bool has_pairs = json_is_true(json_object_get(network, "pair_history"));
    const char *kind = pace_json_text_at(network, "messages");
    const pace_messages messages =
        kind && strcmp(kind, "mean") == 0 ? PACE_MESSAGES_MEAN : PACE_MESSAGES_LAST;
    if ((options.no_pair_history && has_pairs) ||
        (options.messages && options.messages != messages))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--no-pair-history and --messages are as in the run, and cannot change");
    PACE_TRY(adopt_sizes(&options, network, error));
    const double dropout = json_number_value(json_object_get(network, "dropout"));
    options.dropout = options.dropout != 0 ? options.dropout : dropout != 0 ? dropout : PACE_OFF;
    options.no_pair_history = !has_pairs;
    options.messages = messages;
    setup.batch = setup.batch ? setup.batch : integer_at(config, "batch");
    PACE_TRY(pace_tgn_settle(settings, &setup, &options, error));
    settings->pair_context = has_pairs && json_is_true(json_object_get(network, "pair_context"));
    settings->label = json_is_true(json_object_get(network, "label"));
    return PACE_OK;
}

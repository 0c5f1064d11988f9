#include "models/tgn/settings.h"

#include "base/commit.h"
#include "base/memory.h"
#include "base/random.h"
#include "data/events/events.h"
#include "io/config_reader.h"
#include "io/duration.h"
#include "io/json.h"
#include "models/options.h"

#include <math.h>

enum {
    USUAL_BATCH = 200,
    MAX_BATCH = 1000 * 1000, /* rows of a step are counted in 32 bits */
    MAX_NEIGHBOURS = 512,
    MAX_WIDTH = 65536,
    MIN_BF16_BATCH = 10, /* below this, rounding the weights costs more than bf16 saves */
    EVENTS_PER_THREAD = 16,
};

static int64_t integer_at(const json_t *config, const char *path) {
    return json_integer_value(pace_json_at(config, path));
}

/* Here and below, `trained` is the network of a run's config, or NULL. */
static pace_status settle_sizes(pace_tgn_settings *s, const json_t *trained,
                                const pace_tgn_options *o, pace_error *error) {
    /* Beside profiles, wider layers and more neighbours cost time and only overfit. */
    const int64_t width = pace_tgn_has_profiles(s) ? 16 : 100;
    const int64_t whole_heads =
        o->heads > 0 && o->heads <= MAX_WIDTH ? pace_round_up(width, o->heads) : width;
    const struct {
        const char *key, *flag;
        int64_t *setting, given, usual, most;
    } sizes[] = {
        {"memory_width", "--memory-width", &s->memory_width, o->memory_width, width, MAX_WIDTH},
        {"time_width", "--time-width", &s->time_width, o->time_width, width, MAX_WIDTH},
        {"embedding_width", "--embedding-width", &s->embedding_width, o->embedding_width,
         whole_heads, MAX_WIDTH},
        {"neighbours", "--neighbours", &s->neighbours, o->neighbours,
         pace_tgn_has_profiles(s) ? 5 : 10, MAX_NEIGHBOURS},
        {"heads", "--heads", &s->heads, o->heads, 2, MAX_WIDTH}};
    for (size_t i = 0; i < PACE_COUNT(sizes); i++) {
        const int64_t size = trained ? integer_at(trained, sizes[i].key) : sizes[i].given;
        if (sizes[i].given != 0 && sizes[i].given != size)
            return PACE_FAIL(error, PACE_ERROR_USAGE, "%s is %lld in the run, and cannot change",
                             sizes[i].flag, (long long)size);
        PACE_TRY(pace_settle_count(sizes[i].setting, sizes[i].flag, size, sizes[i].usual,
                                   sizes[i].most, error));
    }
    if (s->embedding_width % s->heads != 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--embedding-width (%lld) must be a multiple of --heads (%lld)",
                         (long long)s->embedding_width, (long long)s->heads);
    return PACE_OK;
}

static pace_status settle_model(pace_tgn_settings *s, const json_t *trained,
                                const pace_tgn_options *options, pace_error *error) {
    if ((unsigned)options->messages > PACE_MESSAGES_LAST)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--messages can be mean or last");
    if ((unsigned)options->negatives > PACE_NEGATIVES_MIXED)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--negatives can be random or mixed");
    s->pair_history = s->pair_context = !options->no_pair_history;
    s->mean_messages = options->messages != PACE_MESSAGES_LAST;
    s->mixed_negatives = pace_tgn_has_profiles(s) && options->negatives != PACE_NEGATIVES_RANDOM;
    double dropout = options->dropout;
    if (trained) {
        const char *messages = pace_json_text_at(trained, "messages");
        const char *negatives = pace_json_text_at(trained, "negatives");
        const double rate = json_number_value(json_object_get(trained, "dropout"));
        dropout = dropout != 0 ? dropout : rate != 0 ? rate : PACE_OFF;
        s->pair_history = json_is_true(json_object_get(trained, "pair_history"));
        s->pair_context = s->pair_history && json_is_true(json_object_get(trained, "pair_context"));
        s->mean_messages = messages && strcmp(messages, "mean") == 0;
        s->mixed_negatives =
            pace_tgn_has_profiles(s) && negatives && strcmp(negatives, "mixed") == 0;
        s->label = json_is_true(json_object_get(trained, "label"));
    }
    if ((options->no_pair_history && s->pair_history) ||
        (options->messages && (options->messages == PACE_MESSAGES_MEAN) != s->mean_messages))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--no-pair-history and --messages are as in the run, and cannot change");
    if (options->negatives && (options->negatives == PACE_NEGATIVES_MIXED) != s->mixed_negatives)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s",
                         trained ? "--negatives is as in the run, and cannot change"
                                 : "--negatives mixed needs the pair history");
    PACE_TRY(settle_sizes(s, trained, options, error));
    return pace_settle_number(&s->dropout, "--dropout", dropout, 0.1, 1, error);
}

static pace_status settle_label_delay(pace_tgn_settings *s, const json_t *trained, const char *text,
                                      pace_error *error) {
    double given = -1;
    if (text && !(pace_duration_parse(pace_cell_of(text), '.', 1, &given) && given >= 0))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--label-delay is a length of time, such as 7d or 0, not %s",
                         pace_cell_quote(pace_cell_of(text)).text);
    const double stored = pace_json_number_at(trained, "label_delay");
    s->label_delay = !trained ? given : stored >= 0 ? stored : -1;
    if (text && given != s->label_delay)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--label-delay is as in the run, and cannot change");
    if (text && s->protocol == PACE_PROTOCOL_DYGLIB)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--protocol dyglib takes no --label-delay");
    return PACE_OK;
}

static pace_status settle_protocol(pace_tgn_settings *settings, const pace_tgn_options *options,
                                   pace_error *error) {
    pace_events_options events;
    PACE_TRY(pace_options_copy(&events, sizeof events, options->events, error));
    settings->protocol = options->protocol;
    if ((unsigned)options->protocol > PACE_PROTOCOL_DYGLIB)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "--protocol can be paceline or dyglib");
    const bool has_usual_split =
        (events.val_fraction == 0 || events.val_fraction == PACE_USUAL_FRACTION) &&
        (events.test_fraction == 0 || events.test_fraction == PACE_USUAL_FRACTION);
    if (options->protocol == PACE_PROTOCOL_DYGLIB &&
        (settings->batch != PACE_DYGLIB_BATCH || !has_usual_split || options->from))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--protocol dyglib fixes the batch and the split, so it takes no other "
                         "--batch than %d, no other --val-fraction or --test-fraction than %g, and "
                         "no --from",
                         PACE_DYGLIB_BATCH, PACE_USUAL_FRACTION);
    return PACE_OK;
}

pace_status pace_tgn_settle(pace_tgn_settings *settings, const json_t *config,
                            const pace_model_setup *setup, const pace_tgn_options *options,
                            pace_error *error) {
    *settings = (pace_tgn_settings){.seed = setup->seed, .isa = setup->device.isa};
    settings->format = config            ? (int)pace_max(1, integer_at(config, "format"))
                       : setup->split_v1 ? 2
                                         : PACE_TGN_FORMAT;
    PACE_TRY(settle_model(settings, json_object_get(config, "network"), options, error));
    const int64_t batch = setup->batch ? setup->batch : integer_at(config, "batch");
    PACE_TRY(pace_settle_count(&settings->batch, "--batch", batch, USUAL_BATCH, MAX_BATCH, error));
    PACE_TRY(settle_protocol(settings, options, error));
    PACE_TRY(settle_label_delay(settings, json_object_get(config, "network"), options->label_delay,
                                error));

    /* Adam's steps keep their size as the batch shrinks, while their noise grows as its root. */
    const double usual_rate = (pace_tgn_has_profiles(settings) ? 3e-3 : 1e-3) *
                              fmin(1, sqrt((double)settings->batch / USUAL_BATCH));
    /* A new optimiser at the full rate would forget months of events over one day's. */
    const double fine_tuning = options->from && settings->format >= 3 ? 0.1 : 1;
    settings->learning_rate =
        setup->learning_rate > 0 ? setup->learning_rate : fine_tuning * usual_rate;
    settings->bf16 =
        setup->precision == PACE_PRECISION_AUTO
            ? pace_isa_has_fast_bf16(setup->device.isa) && settings->batch >= MIN_BF16_BATCH
            : setup->precision == PACE_PRECISION_BF16;
    const int64_t busy = 2 + settings->batch / EVENTS_PER_THREAD;
    settings->threads =
        setup->device.threads ? setup->device.threads : (int)pace_min(setup->cores, busy);
    return PACE_OK;
}

json_t *pace_tgn_settings_json(const pace_tgn_settings *settings) {
    json_t *all = json_pack(
        "{sI sI sI sI sI sf sb}", "memory_width", (json_int_t)settings->memory_width, "time_width",
        (json_int_t)settings->time_width, "embedding_width", (json_int_t)settings->embedding_width,
        "neighbours", (json_int_t)settings->neighbours, "heads", (json_int_t)settings->heads,
        "dropout", settings->dropout, "pair_history", settings->pair_history);
    if (settings->format > 1)
        pace_json_merge(
            &all, json_pack("{sb ss sb ss}", "pair_context", settings->pair_context, "messages",
                            settings->mean_messages ? "mean" : "last", "label", settings->label,
                            "protocol",
                            settings->protocol == PACE_PROTOCOL_DYGLIB ? "dyglib" : "paceline"));
    if (settings->format >= 3)
        pace_json_set(&all, "negatives",
                      json_string(settings->mixed_negatives ? "mixed" : "random"));
    if (settings->label_delay >= 0)
        pace_json_set(&all, "label_delay", json_real(settings->label_delay));
    return all;
}

void pace_tgn_settings_revert(pace_tgn_settings *settings) {
    settings->format = 1;
    settings->pair_context = settings->mean_messages = settings->label = false;
}

uint64_t pace_tgn_key(const pace_tgn_settings *settings, pace_tgn_draws draws, int64_t number) {
    return pace_stream_key(settings->seed, draws, number);
}

json_t *pace_tgn_config_json(const pace_tgn_settings *settings, const pace_events *events) {
    json_t *config = json_pack("{si ss so}", "format", settings->format, "model_type", "tgn",
                               "network", pace_tgn_settings_json(settings));
    if (settings->format > 1)
        pace_json_set(&config, "batch", json_integer(settings->batch));
    pace_json_merge(&config, json_pack("{sI sO sO* sO*}", "features",
                                       (json_int_t)events->feature_count, "table", events->schema,
                                       "label", settings->label ? events->label_schema : NULL,
                                       "nodes", events->node_schema));
    return config;
}

bool pace_tgn_config_is_first(const json_t *config) {
    return integer_at(config, "format") == 1;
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
    if (integer_at(*config, "format") > PACE_TGN_FORMAT)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has format %lld, and this release reads up to %d; upgrade Paceline",
                         path.text, (long long)integer_at(*config, "format"), PACE_TGN_FORMAT);
    if (!json_is_object(json_object_get(*config, "table")) ||
        !json_is_object(json_object_get(*config, "network")))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s is damaged: it lacks its table or network",
                         path.text);
    return PACE_OK;
}

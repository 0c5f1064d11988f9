/* A TGN's settings with their defaults filled in, and its config.json, which stores them together
 * with how the run reads its tables. */
#ifndef PACE_MODELS_TGN_SETTINGS_H
#define PACE_MODELS_TGN_SETTINGS_H

#include "data/events/events.h"
#include "models/model.h"

enum { PACE_DYGLIB_BATCH = 200, PACE_TGN_FORMAT = 3 };

typedef struct pace_tgn_settings {
    int64_t memory_width, time_width, embedding_width;
    int64_t neighbours, heads;
    double dropout;
    bool pair_history, pair_context;
    bool mean_messages;
    bool mixed_negatives;
    bool label;
    double label_delay; /* seconds until a label is an input; negative for never */
    pace_protocol protocol;

    /* Of the config. The first had none of the last four settings. Before the third, negatives came
     * from all of a log's destinations, the future's too. */
    int format;

    int64_t batch;
    double learning_rate;
    uint64_t seed;
    pace_isa isa;
    bool bf16;
    int threads;
} pace_tgn_settings;

/* With a run's `config`, these are that model's. Options may then repeat its sizes, but not differ.
 * Without one the format is the latest, or under the setup's `split_v1` the second. */
pace_status pace_tgn_settle(pace_tgn_settings *settings, const json_t *config,
                            const pace_model_setup *setup, const pace_tgn_options *options,
                            pace_error *error);

/* Both came with the third format. */
static inline bool pace_tgn_has_profiles(const pace_tgn_settings *settings) {
    return settings->format >= 3 && settings->pair_history;
}

static inline bool pace_tgn_has_counters(const pace_tgn_settings *settings) {
    return settings->format >= 3 && settings->label;
}

/* The settings that shape the model. NULL when memory runs out. */
json_t *pace_tgn_settings_json(const pace_tgn_settings *settings);

/* Back to the model of the first release. */
void pace_tgn_settings_revert(pace_tgn_settings *settings);

/* The independent streams of random numbers that a seed gives. */
typedef enum pace_tgn_draws {
    PACE_DRAW_WEIGHTS,
    PACE_DRAW_TEST_NEGATIVES, /* for validation too, and the same in every epoch */
    PACE_DRAW_NEGATIVES,
    PACE_DRAW_DROPOUT,
    PACE_DRAW_OTHER_NEGATIVES, /* those of `paceline eval` */
} pace_tgn_draws;

uint64_t pace_tgn_key(const pace_tgn_settings *settings, pace_tgn_draws draws, int64_t number);

/* NULL when memory runs out. */
json_t *pace_tgn_config_json(const pace_tgn_settings *settings, const pace_events *events);

/* Whether a config is of the first format, whose runs kept no graph. */
bool pace_tgn_config_is_first(const json_t *config);

/* Refuses a folder that holds no finished TGN. The caller frees `*config`, even after a failure. */
pace_status pace_tgn_config_read(json_t **config, const char *folder, pace_error *error);

#endif

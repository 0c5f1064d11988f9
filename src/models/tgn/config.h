/* A TGN's config.json: with the weights, all that defines the model and how it reads a table. */
#ifndef PACE_MODELS_TGN_CONFIG_H
#define PACE_MODELS_TGN_CONFIG_H

#include "data/events/events.h"
#include "models/tgn/settings.h"

/* NULL when memory runs out. */
json_t *pace_tgn_config_json(const pace_tgn_settings *settings, const pace_events *events);

/* Whether a config is of the first format, whose runs kept no graph. */
bool pace_tgn_config_is_first(const json_t *config);

/* Refuses a folder that holds no finished TGN. The caller frees `*config`, even after a failure. */
pace_status pace_tgn_config_read(json_t **config, const char *folder, pace_error *error);

/* As pace_tgn_settle, for the model of a config. Options may repeat its sizes, but not differ. */
pace_status pace_tgn_settle_as(pace_tgn_settings *settings, const json_t *config,
                               pace_model_setup setup, pace_tgn_options options, pace_error *error);

#endif

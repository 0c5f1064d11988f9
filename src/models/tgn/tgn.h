/* The temporal graph network behind the training loop's interface. */
#ifndef PACE_MODELS_TGN_TGN_H
#define PACE_MODELS_TGN_TGN_H

#include "models/model.h"

#define PACE_MEMORY_TENSOR "state.memory" /* in checkpoints */

/* Reads the log and builds the network. `options` is a pace_tgn_options, or NULL. */
pace_status pace_tgn_open(pace_model **out, const pace_model_setup *setup, const void *options,
                          pace_error *error);

#endif

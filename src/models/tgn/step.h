/* Running batches through the network, on all its threads. */
#ifndef PACE_MODELS_TGN_STEP_H
#define PACE_MODELS_TGN_STEP_H

#include "models/tgn/network.h"

/* The next `batches` of the stream. */
typedef struct pace_tgn_pass {
    pace_purpose purpose;
    int64_t batches;
    uint64_t negative_key;

    /* To score: the event whose scores come first in `positives` and `negatives`. */
    int64_t first_scored;

    /* To learn. */
    int64_t steps_before;
    double learning_rate;
    pace_losses *losses;
} pace_tgn_pass;

void pace_tgn_run(pace_tgn_network *network, const pace_tgn_pass *pass);

#endif

/* Two rules that need no training, scored on the test events with the model's negatives. */
#ifndef PACE_MODELS_TGN_BASELINES_H
#define PACE_MODELS_TGN_BASELINES_H

#include "models/tgn/pairs.h"
#include "nn/ranking.h"

typedef struct pace_baselines {
    pace_ranking pair_seen;      /* whether the pair has met before */
    pace_ranking latest_meeting; /* how recently it met */
} pace_baselines;

/* Rewrites the meetings in `pairs`. `positives` and `negatives` are room for the test's scores. */
pace_baselines pace_baselines_score(const pace_events *events, pace_pairs *pairs,
                                    uint64_t negative_key, double *positives, double *negatives);

#endif

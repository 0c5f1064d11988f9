/* A run's scores.csv: what the kept epoch made of each validation and test event. */
#ifndef PACE_MODELS_TGN_SCORES_H
#define PACE_MODELS_TGN_SCORES_H

#include "models/tgn/quality.h"
#include "models/tgn/state.h"

#include <math.h>

#define PACE_SCORES_FILE "scores.csv"

static inline float pace_probability_of(float logit) {
    return (float)(1 / (1 + exp(-(double)logit)));
}

/* `scored` covers both splits. */
void pace_scores_write(pace_writer *file, const pace_split_scores *scored, pace_clock_form clock);

#endif

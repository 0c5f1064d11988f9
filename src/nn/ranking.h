/* How well scores set positives above negatives. */
#ifndef PACE_NN_RANKING_H
#define PACE_NN_RANKING_H

#include <stdint.h>

typedef struct pace_ranking {
    double average_precision; /* as scikit-learn's: equal scores share one threshold */
    double auc;               /* a tie counts half */
} pace_ranking;

/* `count` scores of each kind, none of them NaN. Sorts both arrays. */
pace_ranking pace_rank(double *positives, double *negatives, int64_t count);

#endif

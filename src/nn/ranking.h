/* Ranking metrics: average precision, ROC AUC and recall. */
#ifndef PACE_NN_RANKING_H
#define PACE_NN_RANKING_H

#include <stdint.h>

typedef struct pace_ranking {
    double average_precision; /* as scikit-learn's: equal scores share one threshold */
    double auc;               /* a tie counts half */
} pace_ranking;

typedef struct pace_scored {
    double *positives, *negatives;          /* none of them NaN */
    int64_t positive_count, negative_count; /* at least one of each */
} pace_scored;

/* Both sort the arrays, the highest first. The second takes `count` scores of each kind. */
pace_ranking pace_rank_scored(pace_scored scored);
pace_ranking pace_rank(double *positives, double *negatives, int64_t count);

/* The share of the positives that are among the `alerts` highest of all the sorted scores. Those
 * that tie for the last places get an equal share of them. */
double pace_recall_among(pace_scored sorted, int64_t alerts);

#endif

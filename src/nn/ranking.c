#include "nn/ranking.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

static int descending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* Moves `*passed` over the scores above `threshold`, and with `ties` over those equal to it. */
static void pass(const double *scores, int64_t count, int64_t *passed, double threshold,
                 bool ties) {
    while (*passed < count &&
           (scores[*passed] > threshold || (ties && scores[*passed] == threshold)))
        ++*passed;
}

pace_ranking pace_rank_scored(pace_scored scored) {
    const int64_t positives = scored.positive_count, negatives = scored.negative_count;
    qsort(scored.positives, (size_t)positives, sizeof(double), descending);
    qsort(scored.negatives, (size_t)negatives, sizeof(double), descending);
    double precisions = 0, wins = 0;
    for (int64_t found = 0, reached = 0; found < positives;) {
        const double threshold = scored.positives[found];
        const int64_t found_before = found;
        pass(scored.positives, positives, &found, threshold, true);
        pass(scored.negatives, negatives, &reached, threshold, false);
        const int64_t above = reached;
        pass(scored.negatives, negatives, &reached, threshold, true);
        const double tied = (double)(found - found_before);
        precisions += tied * (double)found / (double)(found + reached);
        wins += tied * ((double)negatives - (double)(above + reached) / 2);
    }
    return (pace_ranking){.average_precision = precisions / (double)positives,
                          .auc = wins / ((double)positives * (double)negatives)};
}

pace_ranking pace_rank(double *positives, double *negatives, int64_t count) {
    return pace_rank_scored((pace_scored){positives, negatives, count, count});
}

double pace_recall_among(pace_scored sorted, int64_t alerts) {
    double caught = 0;
    for (int64_t found = 0, reached = 0; found < sorted.positive_count;) {
        const double threshold = sorted.positives[found];
        pass(sorted.negatives, sorted.negative_count, &reached, threshold, false);
        const int64_t found_before = found, above = found + reached;
        if (above >= alerts)
            break;
        pass(sorted.positives, sorted.positive_count, &found, threshold, true);
        pass(sorted.negatives, sorted.negative_count, &reached, threshold, true);
        caught += (double)(found - found_before) *
                  fmin(1, (double)(alerts - above) / (double)(found + reached - above));
    }
    return caught / (double)sorted.positive_count;
}

#include "nn/ranking.h"

#include <stdlib.h>

static int descending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

pace_ranking pace_rank(double *positives, double *negatives, int64_t count) {
    qsort(positives, (size_t)count, sizeof *positives, descending);
    qsort(negatives, (size_t)count, sizeof *negatives, descending);
    double precisions = 0, wins = 0;
    for (int64_t found = 0, reached = 0; found < count;) {
        const double threshold = positives[found];
        const int64_t found_before = found;
        while (found < count && positives[found] == threshold)
            found++;
        while (reached < count && negatives[reached] > threshold)
            reached++;
        const int64_t above = reached;
        while (reached < count && negatives[reached] == threshold)
            reached++;
        const double tied = (double)(found - found_before);
        precisions += tied * (double)found / (double)(found + reached);
        wins += tied * ((double)count - (double)(above + reached) / 2);
    }
    return (pace_ranking){.average_precision = precisions / (double)count,
                          .auc = wins / ((double)count * (double)count)};
}

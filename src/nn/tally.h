/* A classifier's scores. */
#ifndef PACE_NN_TALLY_H
#define PACE_NN_TALLY_H

#include <stdint.h>

typedef struct pace_class_tally {
    int64_t labelled, chosen, right;
} pace_class_tally;

typedef struct pace_class_scores {
    double accuracy;
    double macro_f1; /* over the classes that were labelled or chosen, as in scikit-learn */
} pace_class_scores;

static inline void pace_class_count(pace_class_tally *tallies, int32_t label, int32_t choice) {
    tallies[label].labelled++;
    tallies[choice].chosen++;
    tallies[label].right += label == choice;
}

/* Leaves the tallies zero. */
static inline pace_class_scores pace_class_score(pace_class_tally *tallies, int64_t classes) {
    double rows = 0, right = 0, present = 0, sum = 0;
    for (int64_t i = 0; i < classes; i++) {
        const double mentions = (double)(tallies[i].labelled + tallies[i].chosen);
        rows += (double)tallies[i].labelled;
        right += (double)tallies[i].right;
        present += mentions > 0;
        sum += mentions > 0 ? 2 * (double)tallies[i].right / mentions : 0;
        tallies[i] = (pace_class_tally){0};
    }
    return (pace_class_scores){right / rows, sum / present};
}

#endif

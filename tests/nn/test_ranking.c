#include "support/support.h"

#include "base/random.h"
#include "nn/ranking.h"

static void a_worked_example(void **state) {
    (void)state;
    const pace_ranking ranking = pace_rank((double[]){0.35, 0.8}, (double[]){0.1, 0.4}, 2);
    assert_near(ranking.average_precision, (1 + 2.0 / 3) / 2, 1e-12);
    assert_near(ranking.auc, 0.75, 1e-12);
}

static void equal_scores_earn_nothing(void **state) {
    (void)state;
    const pace_ranking ranking = pace_rank((double[]){1, 1, 1}, (double[]){1, 1, 1}, 3);
    assert_near(ranking.average_precision, 0.5, 0);
    assert_near(ranking.auc, 0.5, 0);
}

static void agrees_with_the_definitions_under_ties(void **state) {
    (void)state;
    enum { COUNT = 40 };
    pace_random random = {.key = 3};
    for (int levels = 2; levels < 200; levels += 3) {
        double positives[COUNT], negatives[COUNT], precisions = 0, wins = 0;
        for (int i = 0; i < COUNT; i++) {
            positives[i] = log((double)pace_random_below(pace_random_next(&random), levels + 1));
            negatives[i] = log((double)pace_random_below(pace_random_next(&random), levels));
        }
        for (int i = 0; i < COUNT; i++) {
            double right = 0, wrong = 0;
            for (int j = 0; j < COUNT; j++) {
                right += positives[j] >= positives[i];
                wrong += negatives[j] >= positives[i];
                wins += (positives[i] > negatives[j]) + 0.5 * (positives[i] == negatives[j]);
            }
            precisions += right / (right + wrong);
        }
        const pace_ranking ranking = pace_rank(positives, negatives, COUNT);
        assert_near(ranking.average_precision, precisions / COUNT, 1e-12);
        assert_near(ranking.auc, wins / COUNT / COUNT, 1e-12);
    }
}

/* The three highest are a positive, a negative, and one of a tie of two positives and a negative.
 */
static void rare_positives_and_their_recall(void **state) {
    (void)state;
    const pace_scored scored = {(double[]){5, 9, 5, 1}, (double[]){7, 5, 2, 0, 0}, 4, 5};
    const pace_ranking ranking = pace_rank_scored(scored);
    assert_near(ranking.auc, (5 + 3.5 + 3.5 + 2) / 20, 1e-12);
    assert_near(ranking.average_precision, (1 + 2 * 3. / 5 + 4. / 7) / 4, 1e-12);
    assert_near(pace_recall_among(scored, 2), 0.25, 1e-12);
    assert_near(pace_recall_among(scored, 3), (1 + 2. / 3) / 4, 1e-12);
    assert_near(pace_recall_among(scored, 9), 1, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worked_example),
        cmocka_unit_test(rare_positives_and_their_recall),
        cmocka_unit_test(equal_scores_earn_nothing),
        cmocka_unit_test(agrees_with_the_definitions_under_ties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "models/classifier.h"

#include "base/monitor.h"
#include "models/config_reader.h"

#include <stdlib.h>
#include <string.h>

typedef struct class_counts {
    int64_t labelled, predicted, correct;
} class_counts;

/* Without `choices`, every sample is predicted as `constant`. The caller frees the result. */
static class_counts *count_classes(pace_samples samples, const pace_class_choice *choices,
                                   int32_t constant, pace_error *error) {
    class_counts *counts = pace_allocate(samples.class_count, sizeof *counts, "the scores", error);
    for (int64_t i = 0, at = samples.places.begin; counts && at < samples.places.end; i++, at++) {
        const int64_t sample = samples.list ? samples.list[at] : at;
        const int32_t label = samples.labels[sample], choice = choices ? choices[i].best : constant;
        if (choice < 0 || (samples.skipped && samples.skipped[sample]))
            continue;
        counts[label].labelled++;
        counts[choice].predicted++;
        counts[label].correct += label == choice;
    }
    return counts;
}

/* Macro F1 is over the classes that were labelled or predicted, as in scikit-learn. */
static json_t *scores_json(const class_counts *counts, int64_t classes) {
    double samples = 0, correct = 0, present = 0, sum = 0;
    for (int64_t i = 0; i < classes; i++) {
        const double mentions = (double)(counts[i].labelled + counts[i].predicted);
        samples += (double)counts[i].labelled;
        correct += (double)counts[i].correct;
        present += mentions > 0;
        sum += mentions > 0 ? 2 * (double)counts[i].correct / mentions : 0;
    }
    return json_pack("{sf sf}", "accuracy", correct / samples, "macro_f1", sum / present);
}

pace_status pace_classifier_score(json_t *scores, pace_samples samples,
                                  const pace_class_choice *choices, pace_ranks *ranks,
                                  pace_error *error) {
    class_counts *counts = count_classes(samples, choices, 0, error);
    if (!counts)
        return PACE_ERROR_MEMORY;
    pace_ranks_sum_counts(ranks, &counts->labelled,
                          samples.class_count * (int64_t)(sizeof *counts / sizeof(int64_t)));
    const int failed = json_object_update_new(scores, scores_json(counts, samples.class_count));
    free(counts);
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_classifier_score_baseline(json_t *baselines, pace_samples train,
                                           pace_samples scored, pace_error *error) {
    class_counts *trained = count_classes(train, NULL, 0, error);
    int32_t commonest = 0;
    for (int32_t i = 1; trained && i < train.class_count; i++)
        commonest = trained[i].labelled > trained[commonest].labelled ? i : commonest;
    class_counts *counts = trained ? count_classes(scored, NULL, commonest, error) : NULL;
    const bool failed = !counts || json_object_set_new(baselines, "commonest_class",
                                                       scores_json(counts, scored.class_count));
    free(trained);
    free(counts);
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

static bool is_misplaced(const char *name, int64_t place, const char *const *ours, int64_t count) {
    if (!name || strcmp(name, ours[place]) == 0)
        return false;
    for (int64_t i = 0; i < count; i++)
        if (i != place && strcasecmp(name, ours[i]) == 0)
            return true;
    return false;
}

bool pace_classifier_keeps_head(const json_t *config, int64_t their_count, const char *const *ours,
                                int64_t count, const pace_monitor *monitor) {
    bool fits = their_count == count;
    for (int64_t i = 0; fits && i < count; i++)
        fits = !is_misplaced(pace_config_class_name(config, i), i, ours, count);
    pace_note(monitor, fits ? "training goes on from the model's own classifier"
                            : "the model's classes are not these, so its classifier starts afresh");
    return fits;
}

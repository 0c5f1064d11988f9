#include "models/classifier.h"

#include "base/monitor.h"

#include <string.h>

pace_status pace_tallies_score(json_t *scores, pace_class_tally *tallies, int64_t classes,
                               pace_ranks *ranks, pace_error *error) {
    pace_ranks_sum_counts(ranks, &tallies->labelled,
                          classes * (int64_t)(sizeof *tallies / sizeof(int64_t)));
    const pace_class_scores found = pace_class_score(tallies, classes);
    json_t *both = json_pack("{sf sf}", "accuracy", found.accuracy, "macro_f1", found.macro_f1);
    return json_object_update_new(scores, both) ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

pace_status pace_tallies_score_baseline(json_t *baselines, pace_class_tally *tallies,
                                        int64_t classes, pace_ranks *ranks, pace_error *error) {
    static const char name[] = "commonest_class";
    json_object_set_new(baselines, name, json_object());
    return pace_tallies_score(json_object_get(baselines, name), tallies, classes, ranks, error);
}

int32_t pace_tallies_commonest(pace_class_tally *tallies, int64_t classes) {
    int32_t commonest = 0;
    for (int32_t i = 1; i < classes; i++)
        commonest = tallies[i].labelled > tallies[commonest].labelled ? i : commonest;
    memset(tallies, 0, (size_t)classes * sizeof *tallies);
    return commonest;
}

static bool is_misplaced(const char *name, int64_t place, const char *const *ours, int64_t count) {
    if (!name || strcmp(name, ours[place]) == 0)
        return false;
    for (int64_t i = 0; i < count; i++)
        if (i != place && strcasecmp(name, ours[i]) == 0)
            return true;
    return false;
}

bool pace_classifier_is_kept(pace_stored_classes theirs, const char *const *ours, int64_t count,
                             const pace_monitor *monitor) {
    bool fits = theirs.count == count;
    for (int64_t i = 0; fits && i < count; i++)
        fits = !is_misplaced(theirs.name(theirs.source, i), i, ours, count);
    pace_note(monitor, fits ? "training goes on from the model's own classifier"
                            : "the model's classes are not these, so its classifier starts afresh");
    return fits;
}

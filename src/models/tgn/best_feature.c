#include "models/tgn/best_feature.h"

#include "base/pool.h"
#include "data/events/reader.h"
#include "data/events/schema.h"
#include "io/json.h"
#include "models/tgn/quality.h"

#include <math.h>
#include <stdlib.h>

/* The choice is made on a sample of each label: so many values in all, and at least so many events.
 */
enum { SAMPLED_VALUES = 1 << 18, MIN_SAMPLED_EVENTS = 1000 };

/* The column's header, and which of its encoded values is meant. */
static json_t *name_json(const json_t *schema, const pace_feature *feature, int64_t place) {
    const char *header = pace_schema_name(schema, feature->column).text;
    const json_t *values =
        json_object_get(pace_schema_column(schema, feature->column), "categories");
    const char *value = json_string_value(json_array_get(values, (size_t)place));
    const bool is_flag = feature->flags_blanks && place == feature->width - 1;
    char number[32];
    snprintf(number, sizeof number, "column %lld", (long long)feature->column + 1);
    return json_sprintf("%s%s%s", *header ? header : number,
                        is_flag ? " is blank"
                        : value ? " = "
                                : "",
                        value && !is_flag ? value : "");
}

static pace_status describe(json_t **choice, const json_t *schema, int64_t index, int sign,
                            pace_error *error) {
    pace_feature *features = NULL;
    int64_t count = 0, width = 0, place = index;
    pace_status status = pace_features_of_schema(&features, &count, &width, schema, error);
    for (int64_t i = 0; i < count && status == PACE_OK && place >= 0; place -= features[i++].width)
        if (place < features[i].width &&
            !(*choice = json_pack("{so sI si}", "feature", name_json(schema, &features[i], place),
                                  "index", (json_int_t)index, "sign", sign)))
            status = PACE_OUT_OF_MEMORY(error);
    pace_features_free(features, count);
    return status;
}

/* Lists evenly spaced training events with this label, and returns how many. */
static int64_t sample(int64_t *chosen, const pace_events *events, int8_t label, int64_t most) {
    int64_t all = 0, count = 0;
    for (int64_t i = events->begin; i < events->train_end; i++)
        all += events->labels[i] == label;
    for (int64_t i = events->begin, seen = 0; i < events->train_end; i++)
        if (events->labels[i] == label && seen++ % pace_ceil_div(all, most) == 0)
            chosen[count++] = i;
    return count;
}

pace_status pace_best_feature_choose(json_t **choice, const pace_events *events,
                                     pace_error *error) {
    const int64_t width = events->feature_count;
    *choice = NULL;
    if (!events->labels || width == 0)
        return PACE_OK;
    const int64_t most = pace_max(SAMPLED_VALUES / width, MIN_SAMPLED_EVENTS);
    PACE_AUTO_FREE int64_t *chosen =
        pace_allocate(2 * most, sizeof *chosen, "the baselines", error);
    PACE_AUTO_FREE double *values = pace_allocate(2 * most, sizeof *values, "the baselines", error);
    if (!chosen || !values)
        return PACE_ERROR_MEMORY;
    const int64_t ones = sample(chosen, events, 1, most),
                  zeros = sample(chosen + ones, events, 0, most);
    if (ones == 0 || zeros == 0)
        return PACE_OK;
    double best = 0;
    int64_t winner = 0;
    for (int64_t tried = 0; tried < 2 * width; tried++) { /* each feature, and then its negation */
        for (int64_t i = 0; i < ones + zeros; i++)
            values[i] = (tried % 2 ? -1. : 1.) * events->features[chosen[i] * width + tried / 2];
        const double precision =
            pace_rank_scored((pace_scored){values, values + ones, ones, zeros}).average_precision;
        winner = precision > best ? tried : winner;
        best = fmax(best, precision);
    }
    return describe(choice, events->schema, winner / 2, winner % 2 ? -1 : 1, error);
}

pace_status pace_best_feature_add(json_t *baselines, const json_t *choice,
                                  const pace_events *events, pace_range range, pace_error *error) {
    const char *name = pace_json_text_at(choice, "feature");
    const int64_t width = events->feature_count;
    const int64_t index = json_integer_value(json_object_get(choice, "index"));
    const int sign = pace_json_number_at(choice, "sign") < 0 ? -1 : 1;
    if (!name || index < 0 || index >= width)
        return PACE_OK;
    json_auto_t *quality = json_object();
    const pace_label_scores scores = {events->features + range.begin * width + index,
                                      width * (int64_t)sizeof(float), sign < 0};
    PACE_TRY(pace_label_metrics_add(quality, events, range, scores, error));
    json_t *own = json_pack("{ss sI si sO sO}", "feature", name, "index", (json_int_t)index, "sign",
                            sign, "label_auc", json_object_get(quality, "label_auc"), "label_ap",
                            json_object_get(quality, "label_ap"));
    return json_object_set_new(baselines, PACE_BEST_FEATURE, own) ? PACE_OUT_OF_MEMORY(error)
                                                                  : PACE_OK;
}

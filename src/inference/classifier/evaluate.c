/* `paceline eval` for a classifier: predicts labelled texts or images, and counts the outcomes. */
#include "inference/classifier/figures.h"
#include "inference/classifier/labels.h"
#include "inference/classifier/predictor.h"
#include "models/metrics.h"
#include "runs/run.h"

#include <math.h>
#include <stdlib.h>

enum { FIGURES_FORMAT = 1, MOST_MATRIX_CLASSES = 2000, LISTED_MISTAKES = 10 };

typedef struct outcome {
    int32_t label, choice;
    int64_t count;
} outcome;

typedef struct evaluation {
    pace_classified all;
    pace_score_options options;
    pace_run *run; /* that made the model; NULL without a record */
    pace_pool pool;
    pace_label_request labels;
    pace_label_match match;
    pace_class_counts *counts; /* by class */
    outcome *outcomes;         /* the cells of the confusion matrix that are not zero, in order */
    int64_t outcome_count, scored;
} evaluation;

static void free_evaluation(evaluation *e) {
    pace_classified_free(&e->all);
    pace_run_free(e->run);
    pace_pool_free(&e->pool);
}

static const char *trained_label(const evaluation *e) {
    return e->run ? e->run->record->label_column : NULL;
}

static const int32_t *labels_of(const evaluation *e) {
    return e->all.predictor->is_image_model ? e->all.images.labels : e->all.texts.labels;
}

static pace_status read_texts(evaluation *e, pace_names expected, pace_error *error) {
    const pace_score_options *options = &e->options;
    pace_texts *texts = &e->all.texts;
    if (options->image)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--image is for images, and this model reads texts");
    const pace_texts known = {
        .class_count = expected.count, .classes = expected.names, .label_name = trained_label(e)};
    const pace_texts_request request = {.path = e->labels.path,
                                        .text = options->text,
                                        .label = options->label,
                                        .encoding = options->encoding,
                                        .like = &known,
                                        .monitor = e->all.predictor->options.monitor,
                                        .skip_blank = options->skip_blank,
                                        .adds_classes = true};
    PACE_TRY(pace_texts_load_alike(texts, request, pace_trained_layout(e->all.predictor), error));
    e->labels.data = (pace_names){texts->classes, texts->class_count};
    e->all.count = texts->count;
    for (int64_t i = 0; i < texts->count * texts->width; i++)
        if (texts->cells[i].length > 0)
            return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: every text is empty; name another column with --text", e->labels.path);
}

static pace_status read_images(evaluation *e, pace_names expected, pace_error *error) {
    const pace_score_options *options = &e->options;
    pace_images *images = &e->all.images;
    if (options->text)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "--text is for texts, and this model is a ResNet");
    const pace_images_request request = {.path = e->labels.path,
                                         .monitor = e->all.predictor->options.monitor,
                                         .columns = {.image = options->image,
                                                     .label = options->label,
                                                     .skip_blank = options->skip_blank,
                                                     .as_written = options->as_written,
                                                     .encoding = options->encoding}};
    const pace_images known = {
        .class_count = expected.count, .classes = expected.names, .label_name = trained_label(e)};
    PACE_TRY(pace_images_open_test(images, &request, &known, error));
    e->labels.data = (pace_names){images->classes, images->class_count};
    e->all.count = images->count;
    return PACE_OK;
}

static pace_status read_samples(evaluation *e, const char *data, pace_error *error) {
    const pace_predictor *predictor = e->all.predictor;
    e->labels = (pace_label_request){data,
                                     {predictor->classes, predictor->class_count},
                                     .pairs = e->options.map,
                                     .as_written = e->options.as_written};
    pace_names expected;
    PACE_TRY(pace_labels_expect(&expected, e->labels.model, e->options.map, &e->pool, error));
    PACE_TRY((predictor->is_image_model ? read_images : read_texts)(e, expected, error));
    int64_t *sizes = pace_pool_take(&e->pool, e->labels.data.count, sizeof *sizes);
    if (!sizes)
        return PACE_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < e->all.count; i++)
        sizes[labels_of(e)[i]]++;
    e->labels.sizes = sizes;
    return pace_labels_match(&e->match, &e->labels, &e->pool, error);
}

static int by_classes(const void *left, const void *right) {
    const outcome *a = left, *b = right;
    return a->label != b->label ? a->label - b->label : a->choice - b->choice;
}

static int by_falling_count(const void *left, const void *right) {
    const outcome *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : by_classes(a, b);
}

static pace_status count_outcomes(evaluation *e, pace_error *error) {
    e->counts = pace_pool_take(&e->pool, e->match.classes.count, sizeof *e->counts);
    outcome *list = e->outcomes = pace_pool_take(&e->pool, e->all.count, sizeof *list);
    if (!e->counts || !list)
        return PACE_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < e->all.count; i++) {
        const int32_t choice = e->all.answers.choices[i].best;
        if (choice < 0)
            continue;
        const outcome one = {e->match.of_label[labels_of(e)[i]], e->match.of_choice[choice], 1};
        pace_class_count(e->counts, one.label, one.choice);
        list[e->scored++] = one;
    }
    if (e->scored == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s holds no image that can be read",
                         e->labels.path);
    qsort(list, (size_t)e->scored, sizeof *list, by_classes);
    for (int64_t i = 0; i < e->scored; i++)
        if (i > 0 && by_classes(&list[e->outcome_count - 1], &list[i]) == 0)
            list[e->outcome_count - 1].count++;
        else
            list[e->outcome_count++] = list[i];
    return PACE_OK;
}

/* Wilson's 95% interval, which holds for few samples and near 0 and 1 too. */
static json_t *interval_json(double share, double samples) {
    const double z = 1.959963984540054, pull = z * z / samples;
    const double centre = share + pull / 2, half = sqrt(pull * (share * (1 - share) + pull / 4));
    return json_pack("[ff]", share > 0 ? (centre - half) / (1 + pull) : 0,
                     share < 1 ? (centre + half) / (1 + pull) : 1);
}

static json_t *name_json(const evaluation *e, int64_t class) {
    return pace_json_name(e->match.classes.names[class]);
}

/* The scores of always naming the data's most frequent class that the model has. */
static json_t *majority_json(evaluation *e) {
    const int64_t classes = e->match.classes.count;
    pace_class_counts *counts = pace_pool_take(&e->pool, classes, sizeof *counts);
    if (!counts)
        return NULL;
    int64_t most = 0;
    for (int64_t i = 0; i < classes; i++) {
        counts[i].labelled = e->counts[i].labelled;
        most = i < e->labels.model.count && counts[i].labelled > counts[most].labelled ? i : most;
    }
    counts[most].predicted = e->scored;
    counts[most].correct = counts[most].labelled;
    json_t *majority = json_pack("{so}", "label", name_json(e, most));
    pace_json_merge(&majority, pace_class_scores_json(counts, classes));
    return majority;
}

static bool is_listed(const evaluation *e, int64_t class) {
    return !isnan(pace_class_f1(e->counts[class]));
}

static json_t *classes_json(const evaluation *e) {
    json_t *list = json_array();
    for (int64_t i = 0; i < e->match.classes.count; i++) {
        const pace_class_counts own = e->counts[i];
        if (is_listed(e, i))
            pace_json_push(
                &list,
                json_pack("{so sf sf sf sI sI sb}", "label", name_json(e, i), "precision",
                          (double)own.correct / (double)pace_max(own.predicted, 1), "recall",
                          (double)own.correct / (double)pace_max(own.labelled, 1), "f1",
                          pace_class_f1(own), "support", (json_int_t)own.labelled, "predicted",
                          (json_int_t)own.predicted, "known", i < e->labels.model.count));
    }
    return list;
}

static json_t *confusion_json(const evaluation *e) {
    const int64_t classes = e->match.classes.count;
    const outcome *next = e->outcomes, *end = next + e->outcome_count;
    json_t *matrix = json_array();
    for (int32_t label = 0; label < classes; label++) {
        if (!is_listed(e, label))
            continue;
        json_t *row = json_array();
        for (int32_t choice = 0; choice < classes; choice++) {
            const bool occurs = next < end && by_classes(next, &(outcome){label, choice}) == 0;
            if (is_listed(e, choice))
                pace_json_push(&row, json_integer(occurs ? next++->count : 0));
        }
        pace_json_push(&matrix, row);
    }
    return matrix;
}

/* This reorders the outcomes. */
static json_t *mistakes_json(evaluation *e) {
    qsort(e->outcomes, (size_t)e->outcome_count, sizeof(outcome), by_falling_count);
    json_t *list = json_array();
    for (int64_t i = 0; i < e->outcome_count && json_array_size(list) < LISTED_MISTAKES; i++) {
        const outcome one = e->outcomes[i];
        if (one.label != one.choice)
            pace_json_push(&list,
                           json_pack("{so so sI}", "label", name_json(e, one.label), "predicted",
                                     name_json(e, one.choice), "count", (json_int_t)one.count));
    }
    return list;
}

static json_t *renamed_json(const evaluation *e) {
    json_t *list = json_array();
    for (int64_t i = 0; i < e->labels.data.count; i++) {
        const char *name = e->labels.data.names[i];
        const int32_t class = e->match.of_label[i];
        if (e->labels.sizes[i] > 0 && strcmp(name, e->match.classes.names[class]) != 0)
            pace_json_push(&list, json_pack("{so so}", "label", pace_json_name(name), "class",
                                            name_json(e, class)));
    }
    return list;
}

/* What the model's own run used this very table for; NULL if nothing is known. */
static const char *find_use(const evaluation *e) {
    const char *sha256 = e->all.texts.sha256;
    const char *trained = e->run ? e->run->record->workload.data_sha256 : NULL;
    const char *validated = e->run ? pace_json_text_at(e->run->record->data, "val_sha256") : NULL;
    return trained && strcmp(trained, sha256) == 0       ? "training"
           : validated && strcmp(validated, sha256) == 0 ? "validation"
                                                         : NULL;
}

static json_t *figures_json(evaluation *e) {
    json_t *figures = json_pack(
        "{si so ss sI sI sI so}", "format", FIGURES_FORMAT, "data", pace_json_name(e->labels.path),
        "unit", e->all.predictor->is_image_model ? "images" : "rows", "samples",
        (json_int_t)e->scored, "unlabelled",
        (json_int_t)e->all.texts.skipped + e->all.images.skipped, "damaged",
        (json_int_t)(e->all.count - e->scored), "used_for", pace_json_text(find_use(e)));
    pace_json_merge(&figures, pace_class_scores_json(e->counts, e->match.classes.count));
    const double accuracy = pace_json_number_at(figures, "accuracy");
    pace_json_set(&figures, "accuracy_interval", interval_json(accuracy, (double)e->scored));
    pace_json_set(&figures, "majority", majority_json(e));
    pace_json_set(&figures, "beats_majority",
                  json_boolean(accuracy > pace_json_number_at(figures, "majority.accuracy")));
    pace_json_set(&figures, "renamed", renamed_json(e));
    pace_json_set(&figures, "classes", classes_json(e));
    const bool fits = json_array_size(json_object_get(figures, "classes")) <= MOST_MATRIX_CLASSES;
    pace_json_set(&figures, "confusion", fits ? confusion_json(e) : json_null());
    pace_json_set(&figures, "mistakes", mistakes_json(e));
    return figures;
}

pace_status pace_evaluate_classifier(char **text, pace_predictor *predictor, const char *data,
                                     const pace_score_options *options, pace_error *error) {
    if (!text || !predictor || !data)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "`text`, `predictor` and `data` must not be NULL");
    *text = NULL;
    PACE_CLEANUP(free_evaluation) evaluation e = {{predictor}};
    PACE_TRY(pace_options_copy(&e.options, sizeof e.options, options, error));
    PACE_TRY(pace_only_memory(pace_run_read(&e.run, predictor->folder.text, NULL), error));
    PACE_TRY(read_samples(&e, data, error));
    PACE_TRY(pace_classify(&e.all, false, error));
    PACE_TRY(count_outcomes(&e, error));
    json_auto_t *figures = figures_json(&e);
    if (!figures)
        return PACE_OUT_OF_MEMORY(error);
    return pace_render(text, e.options.json ? pace_print_figures_json : pace_print_class_figures,
                       figures, error);
}

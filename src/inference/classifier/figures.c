/* A classifier's metrics as text. Whatever casts doubt on them comes first. */
#include "inference/classifier/figures.h"

#include "data/partition.h"
#include "runs/baselines.h"

enum { MOST_SHOWN_CLASSES = 20 /* in the matrix */, MOST_NAMED = 10 };

static int64_t count_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static pace_excerpt quoted(const json_t *object, const char *path) {
    return pace_cell_quote(pace_cell_of(pace_json_text_at(object, path)));
}

static double bound(const json_t *figures, size_t which) {
    return json_number_value(json_array_get(json_object_get(figures, "accuracy_interval"), which));
}

static const char *verdict(pace_pool *pool, const json_t *figures) {
    const double majority = pace_json_number_at(figures, "majority.accuracy");
    if (bound(figures, 0) > majority || majority == 1) /* with one class, nothing beats it */
        return "";
    json_auto_t *baselines =
        json_pack("{sO}", "commonest_class", json_object_get(figures, "majority"));
    pool->exhausted |= !baselines;
    const char *warning = pace_baseline_warning(pool, (json_t *)figures, baselines);
    if (*warning)
        return pace_pool_format(pool, "%s. The majority class is %s.", warning,
                                quoted(figures, "majority.label").text);
    return pace_pool_format(
        pool,
        "The model does not clearly beat the majority class: its accuracy is %.4f, and always "
        "answering %s gives %.4f, which is within its interval.",
        pace_json_number_at(figures, "accuracy"), quoted(figures, "majority.label").text, majority);
}

static const char *unknown_labels(pace_pool *pool, const json_t *figures) {
    const json_t *classes = json_object_get(figures, "classes");
    const char **names = pace_pool_take(pool, (int64_t)json_array_size(classes), sizeof *names);
    int64_t *sizes = pace_pool_take(pool, (int64_t)json_array_size(classes), sizeof *sizes);
    int64_t count = 0;
    for (size_t i = 0; names && sizes && i < json_array_size(classes); i++) {
        const json_t *class = json_array_get(classes, i);
        if (json_is_false(json_object_get(class, "known"))) {
            names[count] = pace_json_text_at(class, "label");
            sizes[count++] = count_at(class, "support");
        }
    }
    return count == 0 ? ""
                      : pace_pool_format(pool,
                                         "The model has no class for these labels, so they count "
                                         "as mistakes: %s. --map LABEL=CLASS gives one a class.",
                                         pace_classes_list(names, sizes, count).text);
}

static const char *renamed_labels(pace_pool *pool, const json_t *figures) {
    const json_t *renamed = json_object_get(figures, "renamed");
    const size_t count = json_array_size(renamed);
    const char *list = "";
    for (size_t i = 0; i < count && i < MOST_NAMED; i++)
        list = pace_pool_join(pool, list, ", ",
                              pace_pool_format(pool, "%s as %s",
                                               quoted(json_array_get(renamed, i), "label").text,
                                               quoted(json_array_get(renamed, i), "class").text));
    return count == 0 ? ""
                      : pace_pool_format(pool, "Labels were read as the model's classes: %s%s.",
                                         list, count > MOST_NAMED ? ", and more" : "");
}

static void print_doubts(FILE *out, pace_pool *pool, const json_t *figures) {
    const char *use = pace_json_text_at(figures, "used_for");
    const char *const doubts[] = {
        verdict(pool, figures),
        use ? pace_pool_format(pool, "This is the model's own %s data, so the scores flatter it.",
                               use)
            : "",
        unknown_labels(pool, figures), renamed_labels(pool, figures)};
    for (size_t i = 0; i < PACE_COUNT(doubts); i++)
        if (*doubts[i]) {
            pace_write_paragraph(out, "", pace_pool_printable(pool, doubts[i]));
            fputc('\n', out);
        }
}

static void print_heading(FILE *out, pace_pool *pool, const json_t *figures) {
    static const char *const left_out[] = {"unlabelled", "damaged"};
    fprintf(out, "%s: %s %s", pace_pool_printable(pool, pace_json_text_at(figures, "data")),
            pace_format_integer(count_at(figures, "samples")).text,
            pace_json_text_at(figures, "unit"));
    for (size_t i = 0; i < PACE_COUNT(left_out); i++)
        if (count_at(figures, left_out[i]) > 0)
            fprintf(out, ", without %s %s",
                    pace_format_integer(count_at(figures, left_out[i])).text, left_out[i]);
    fputc('\n', out);
}

static void add_scores(pace_result_table *table, const char *name, const json_t *scores,
                       const char *interval) {
    pace_result_add_row(table);
    pace_result_add_text(table, "", name);
    pace_result_add_score(table, "accuracy", pace_json_number_at(scores, "accuracy"));
    pace_result_add_text(table, "95% interval", interval);
    pace_result_add_score(table, "macro F1", pace_json_number_at(scores, "macro_f1"));
}

static void add_name(pace_result_table *table, const char *heading, const json_t *object,
                     const char *key) {
    pace_result_add_text(table, heading,
                         pace_pool_printable(table->pool, pace_json_text_at(object, key)));
}

static void add_count(pace_result_table *table, const char *heading, int64_t count) {
    pace_result_add_number(table, heading, (double)count,
                           pace_pool_format(table->pool, "%s", pace_format_integer(count).text));
}

static void add_classes(pace_result_table *table, const json_t *classes) {
    for (size_t i = 0; i < json_array_size(classes); i++) {
        const json_t *class = json_array_get(classes, i);
        pace_result_add_row(table);
        add_name(table, "class", class, "label");
        pace_result_add_score(table, "precision", pace_json_number_at(class, "precision"));
        pace_result_add_score(table, "recall", pace_json_number_at(class, "recall"));
        pace_result_add_score(table, "F1", pace_json_number_at(class, "f1"));
        add_count(table, "support", count_at(class, "support"));
    }
}

static void add_confusion(pace_result_table *table, const json_t *classes, const json_t *matrix) {
    for (size_t row = 0; row < json_array_size(classes); row++) {
        pace_result_add_row(table);
        add_name(table, "true \\ predicted", json_array_get(classes, row), "label");
        for (size_t i = 0; i < json_array_size(classes); i++)
            add_count(table,
                      pace_pool_printable(table->pool,
                                          pace_json_text_at(json_array_get(classes, i), "label")),
                      json_integer_value(json_array_get(json_array_get(matrix, row), i)));
    }
}

static void add_mistakes(pace_result_table *table, const json_t *mistakes) {
    for (size_t i = 0; i < json_array_size(mistakes); i++) {
        const json_t *mistake = json_array_get(mistakes, i);
        pace_result_add_row(table);
        add_name(table, "most often confused", mistake, "label");
        add_name(table, "predicted as", mistake, "predicted");
        add_count(table, "times", count_at(mistake, "count"));
    }
}

void pace_print_class_figures(FILE *out, pace_pool *pool, const void *figures) {
    const json_t *classes = json_object_get(figures, "classes");
    pace_result_table tables[] = {{.pool = pool}, {.pool = pool}, {.pool = pool}};
    add_scores(&tables[0], "model", figures,
               pace_pool_format(pool, "%.4f to %.4f", bound(figures, 0), bound(figures, 1)));
    add_scores(&tables[0], "the majority class", json_object_get(figures, "majority"), "");
    add_classes(&tables[1], classes);
    if (json_array_size(classes) <= MOST_SHOWN_CLASSES)
        add_confusion(&tables[2], classes, json_object_get(figures, "confusion"));
    else
        add_mistakes(&tables[2], json_object_get(figures, "mistakes"));
    print_doubts(out, pool, figures);
    print_heading(out, pool, figures);
    for (size_t i = 0; i < PACE_COUNT(tables) && tables[i].row_count > 0; i++) {
        fputc('\n', out);
        pace_result_write_terminal(out, pool, &tables[i], NULL);
    }
}

/* Scaling efficiency along each family of systems: one kind of machine at several sizes. */
#include "runs/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

/* The length of the size at the start of a word, as in "n96", "ngpu72", "128" or "8x..."; or 0. */
static size_t size_prefix(const char *word, size_t length) {
    size_t letters = 0;
    while (letters < length && pace_is_letter(word[letters]))
        letters++;
    size_t end = letters;
    while (end < length && pace_is_digit(word[end]))
        end++;
    if (end == letters)
        return 0;
    if (end == length && (letters == 0 || pace_cell_is_one_of((pace_cell){word, (int64_t)letters},
                                                              "n x ngpu node nodes")))
        return length;
    if (letters == 0 && pace_cell_is_one_of((pace_cell){word + end, (int64_t)(length - end)},
                                            "n node nodes gpu gpus"))
        return length;
    return letters == 0 && pace_lower(word[end]) == 'x' ? end + 1 : 0;
}

/* A system's name without its size: "dgx2h_n32_mxnet" gives "dgx2h_mxnet". */
static const char *stem_of(pace_pool *pool, const char *name) {
    char *stem = pace_pool_take(pool, (int64_t)strlen(name) + 1, 1), *out = stem;
    for (const char *word = name; stem && *word; word += *word != '\0') {
        const size_t length = strcspn(word, "_- "), size = size_prefix(word, length);
        if (size < length) {
            if (out > stem)
                *out++ = word[-1];
            out = mempcpy(out, word + size, length - size);
        }
        word += length;
    }
    return stem && *stem ? stem : name;
}

/* Users name their sizes freely, so their chip makes a family; submitters keep a name's stem. */
static const char *family_of(pace_pool *pool, const pace_row *row) {
    return *row->chip && !*row->submitter ? row->chip : stem_of(pool, row->system);
}

/* Rows with one key scale along one line. DAWNBench's entries each train another model, and
 * a run that changed its size on the way belongs to none. */
static const char *key_of(pace_pool *pool, const pace_row *row) {
    if (row->outcome != PACE_TIMED || row->workload->mixed ||
        strcmp(row->source, "dawnbench") == 0 || pace_json_number_at(row->settings, "jobs") > 1 ||
        pace_json_at(row->runs[0], "system.sizes"))
        return NULL;
    const bool by_rate = !row->workload->to_target && !isnan(row->samples_per_second);
    return pace_pool_format(pool, "%c\n%s\n%s\n%s\n%s", by_rate ? 'r' : 't',
                            by_rate ? row->workload->kin : row->workload->name, row->submitter,
                            row->chip, family_of(pool, row));
}

enum { UNITS = 4 };

static double size_in(const pace_row *row, size_t unit) {
    return (const double[]){row->chips, row->hosts, row->ranks, row->threads}[unit];
}

/* A command's script, or else its text without digits, which may hold the size. */
static const char *gist_of(pace_pool *pool, const char *command) {
    const char *end = strstr(command, ".py"), *start = end;
    while (start && start > command && !strchr(" /'", start[-1]))
        start--;
    if (end)
        return pace_pool_format(pool, "%.*s", (int)(end - start), start);
    char *gist = pace_pool_take(pool, (int64_t)strlen(command) + 1, 1);
    for (char *out = gist; gist && *command; command++)
        if (!pace_is_digit(*command))
            *out++ = *command;
    return gist ? gist : "";
}

/* Whether the rows' settings differ only in what goes with their size. */
static bool does_alike(pace_pool *pool, const pace_row *a, const pace_row *b) {
    static const char sized[] = "batch global_batch lr learning_rate warmup steps epochs patience";
    const char *key = NULL;
    json_t *own = NULL;
    json_object_foreach((json_t *)a->settings, key, own) {
        const json_t *theirs = json_object_get(b->settings, key);
        bool alike =
            !theirs || json_equal(own, theirs) || pace_cell_is_one_of(pace_cell_of(key), sized);
        for (size_t unit = 0; unit < UNITS && !alike; unit++)
            alike = json_number_value(own) == size_in(a, unit) &&
                    json_number_value(theirs) == size_in(b, unit);
        if (!alike && strcmp(key, "command") == 0 && json_is_string(own) && json_is_string(theirs))
            alike = strcmp(gist_of(pool, json_string_value(own)),
                           gist_of(pool, json_string_value(theirs))) == 0;
        if (!alike)
            return false;
    }
    return true;
}

/* The first of the units in which the rows differ; false if there is none. */
static bool take_sizes(pace_scaling *scaling) {
    static const char *const units[UNITS] = {"chips", "hosts", "ranks", "threads"};
    for (size_t unit = 0; unit < UNITS; unit++) {
        bool known = true, differs = false;
        for (int64_t i = 0; i < scaling->point_count; i++) {
            scaling->points[i].size = size_in(scaling->points[i].row, unit);
            known &= scaling->points[i].size > 0;
            differs |= scaling->points[i].size != scaling->points[0].size;
        }
        scaling->unit = units[unit];
        if (known && differs)
            return true;
    }
    return false;
}

/* Until the first point is known, `speedup` holds the speed. */
static int by_size_then_speed(const void *one, const void *other) {
    const pace_scaling_point *a = one, *b = other;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return (a->speedup < b->speedup) - (a->speedup > b->speedup);
}

/* Keeps the fastest row of each size. */
static void take_efficiencies(pace_scaling *scaling) {
    pace_scaling_point *points = scaling->points;
    for (int64_t i = 0; i < scaling->point_count; i++)
        points[i].speedup =
            scaling->by_rate ? points[i].row->samples_per_second : 1 / points[i].row->seconds.value;
    qsort(points, (size_t)scaling->point_count, sizeof *points, by_size_then_speed);
    const pace_scaling_point first = points[0];
    int64_t count = 0;
    for (int64_t i = 0; i < scaling->point_count; i++) {
        if (count > 0 && points[i].size == points[count - 1].size)
            continue;
        pace_scaling_point point = points[i];
        point.speedup /= first.speedup;
        point.efficiency = point.speedup * first.size / point.size;
        points[count++] = point;
        scaling->weak |= scaling->by_rate && point.row->global_batch != first.row->global_batch;
    }
    scaling->point_count = count;
}

pace_status pace_comparison_scale(pace_comparison *comparison, const pace_compare_options *options,
                                  pace_error *error) {
    (void)options;
    pace_pool *pool = &comparison->pool;
    const int64_t count = comparison->row_count;
    const char **keys = pace_pool_take(pool, count, sizeof(char *));
    pace_scaling_point *points = pace_pool_take(pool, count, sizeof *points);
    comparison->scalings = pace_pool_take(pool, count, sizeof(pace_scaling));
    if (!keys || !points || !comparison->scalings)
        return PACE_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < count; i++)
        keys[i] = key_of(pool, &comparison->rows[i]);
    for (int64_t i = 0; i < count; i++) {
        const pace_row *row = &comparison->rows[i];
        const char *key = keys[i];
        if (!key)
            continue;
        pace_scaling scaling = {
            .family = family_of(pool, row), .by_rate = *key == 'r', .points = points};
        scaling.workload =
            scaling.by_rate ? pace_json_text_at(row->work, "name") : row->workload->name;
        for (int64_t j = i; j < count; j++) {
            if (keys[j] && strcmp(keys[j], key) == 0 &&
                does_alike(pool, row, &comparison->rows[j])) {
                points[scaling.point_count++].row = &comparison->rows[j];
                keys[j] = NULL;
            }
        }
        points += scaling.point_count;
        if (take_sizes(&scaling)) {
            take_efficiencies(&scaling);
            comparison->scalings[comparison->scaling_count++] = scaling;
        }
    }
    return PACE_OK;
}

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

/* Users name their systems freely, so the chip defines a family. MLPerf's submitters keep one stem
 * for all sizes. */
static const char *family_of(pace_pool *pool, const pace_row *row) {
    return *row->chip && !*row->submitter ? row->chip : stem_of(pool, row->system);
}

/* Rows with one key scale along one line. DAWNBench's entries each train another model, and
 * an estimate, or a run that changed its size on the way, belongs to none. */
static const char *key_of(pace_pool *pool, const pace_row *row) {
    if (row->outcome != PACE_TIMED || row->estimate || row->workload->mixed ||
        row->runs[0]->kind == PACE_KIND_DAWNBENCH ||
        pace_json_number_at(row->settings, "jobs") > 1 || row->runs[0]->system.sizes)
        return NULL;
    const bool by_rate = !row->workload->to_target && !isnan(row->samples_per_second);
    return pace_pool_format(pool, "%c\n%s\n%s\n%s\n%s\n%s", by_rate ? 'r' : 't',
                            by_rate ? row->workload->task : row->workload->name, row->submitter,
                            row->chip, family_of(pool, row),
                            pace_text_or_empty(row->runs[0]->system.isa));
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

/* Whether a setting follows from the size, such as one that equals the chips in all `rows`. */
static bool goes_with_size(pace_list rows, const char *key) {
    static const char sized[] =
        "batch global_batch lr learning_rate warmup steps epochs patience eval_steps";
    bool follows = pace_cell_is_one_of(pace_cell_of(key), sized);
    for (size_t unit = 0; unit < UNITS && !follows; unit++) {
        follows = true;
        for (int64_t i = 0; i < rows.count && follows; i++) {
            const pace_row *row = rows.items[i];
            const json_t *value = json_object_get(row->settings, key);
            follows = !value || json_number_value(value) == size_in(row, unit);
        }
    }
    return follows;
}

/* Adds to the `keys` of a family's rows the settings in which they differ, but for their size. */
static void add_settings(pace_comparison *comparison, const char **keys, pace_list rows) {
    pace_pool *pool = &comparison->pool;
    pace_diff diff = {0};
    for (int64_t i = 0; rows.count > 1 && i < rows.count; i++)
        pace_diff_add(pool, &diff, ((const pace_row *)rows.items[i])->settings);
    for (int64_t i = 0; i < diff.varying.count; i++) {
        const char *setting = diff.varying.groups[i].key;
        if (goes_with_size(rows, setting))
            continue;
        for (int64_t j = 0; j < rows.count; j++) {
            const pace_row *row = rows.items[j];
            const json_t *value = json_object_get(row->settings, setting);
            const char *text = value ? pace_key_of_json(pool, value) : "";
            if (json_is_string(value) && strcmp(setting, "command") == 0)
                text = gist_of(pool, json_string_value(value));
            const char **key = &keys[row - comparison->rows];
            *key = pace_pool_format(pool, "%s\n%s", *key, text);
        }
    }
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

/* False if the `rows` have one size. */
static bool start_scaling(pace_scaling *scaling, pace_pool *pool, pace_list rows, bool by_rate) {
    const pace_row *first = rows.items[0];
    *scaling = (pace_scaling){
        .workload = by_rate ? pace_json_text_at(first->work, "name") : first->workload->name,
        .family = family_of(pool, first),
        .by_rate = by_rate,
        .points = pace_pool_take(pool, rows.count, sizeof(pace_scaling_point))};
    for (int64_t i = 0; scaling->points && i < rows.count; i++)
        scaling->points[scaling->point_count++].row = rows.items[i];
    return take_sizes(scaling);
}

static void keep_scaling(pace_comparison *comparison, pace_scaling scaling) {
    pace_scaling *kept = &comparison->scalings[comparison->scaling_count++];
    *kept = scaling;
    take_efficiencies(kept);
    pace_list_add(&comparison->pool, &kept->points[0].row->workload->scalings, kept);
}

/* Processors of one name may differ in their cores, so each type of machine gets its own curve. The
 * exception is one row on each of a cloud's instance sizes, which make one curve by threads. */
static void add_scalings(pace_comparison *comparison, pace_list rows, bool by_rate) {
    pace_pool *pool = &comparison->pool;
    pace_scaling scaling;
    if (rows.count < 2 || !start_scaling(&scaling, pool, rows, by_rate))
        return;
    pace_index machines = {0};
    bool one_size_each = strcmp(scaling.unit, "threads") == 0;
    for (int64_t i = 0; i < rows.count; i++) {
        const pace_row *row = rows.items[i];
        const bool on_processor = pace_record_chip_is_processor(row->runs[0]);
        const pace_list alike =
            pace_index_add(pool, &machines, on_processor ? row->machine->key : "", row);
        one_size_each &=
            alike.count > 0 && ((const pace_row *)*alike.items)->threads == row->threads;
    }
    if (machines.count == 1 || one_size_each) {
        keep_scaling(comparison, scaling);
        return;
    }
    for (int64_t i = 0; i < machines.count; i++) {
        if (!start_scaling(&scaling, pool, machines.groups[i].members, by_rate))
            continue;
        const char *machine = scaling.points[0].row->machine_label;
        if (*machine)
            scaling.family = pace_pool_format(pool, "%s (%s)", scaling.family, machine);
        keep_scaling(comparison, scaling);
    }
}

static pace_index rows_by_key(pace_comparison *comparison, const char *const *keys) {
    pace_index index = {0};
    for (int64_t i = 0; i < comparison->row_count; i++)
        if (keys[i])
            pace_index_add(&comparison->pool, &index, keys[i], &comparison->rows[i]);
    return index;
}

pace_status pace_comparison_scale(pace_comparison *comparison, const pace_compare_options *options,
                                  pace_error *error) {
    (void)options;
    pace_pool *pool = &comparison->pool;
    const char **keys = pace_pool_take(pool, comparison->row_count, sizeof(char *));
    comparison->scalings = pace_pool_take(pool, comparison->row_count, sizeof(pace_scaling));
    if (!keys || !comparison->scalings)
        return PACE_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < comparison->row_count; i++)
        keys[i] = key_of(pool, &comparison->rows[i]);
    const pace_index families = rows_by_key(comparison, keys);
    for (int64_t i = 0; i < families.count; i++)
        add_settings(comparison, keys, families.groups[i].members);
    const pace_index lines = rows_by_key(comparison, keys);
    for (int64_t i = 0; i < lines.count; i++)
        add_scalings(comparison, lines.groups[i].members, *lines.groups[i].key == 'r');
    return PACE_OK;
}

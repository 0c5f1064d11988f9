/* Names for workloads, rows and systems: no longer than it takes to tell them apart. */
#include "base/monitor.h"
#include "runs/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

const char *pace_describe_trait(pace_pool *pool, const char *key, const json_t *value) {
    const char *name = pace_pool_printable(pool, key);
    if (!value)
        return pace_pool_format(pool, "no %s", name);
    if (json_is_boolean(value))
        return json_is_true(value) ? name : pace_pool_format(pool, "no %s", name);
    if (json_is_integer(value) && strcmp(key, "samples") == 0)
        return pace_pool_format(pool, "%s samples", pace_grouped(json_integer_value(value)).text);
    const char *text =
        json_is_string(value)
            ? json_string_value(value)
            : pace_pool_keep(pool, pace_json_dump(value, JSON_ENCODE_ANY | JSON_COMPACT |
                                                             JSON_REAL_PRECISION(9)));
    text = pace_pool_printable(pool, text);
    if (strcmp(key, "data_sha256") == 0)
        return pace_pool_format(pool, "data %s",
                                pace_pool_printable(pool, pace_pool_format(pool, "%.8s", text)));
    if (pace_cell_is_one_of(pace_cell_of(key), "command precision isa name chip submitter origin"))
        return text;
    return pace_pool_format(pool, "%s %s", name, text);
}

/* Says those of its `traits` in which any of the `count` rivals differs. A rival that lacks a trait
 * counts as different only if `strictly`. Keys among `skipped` are left unsaid. */
static const char *differences(pace_pool *pool, const json_t *traits, const json_t *const *rivals,
                               int64_t count, bool strictly, const char *skipped) {
    const char *text = "", *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)traits, key, value) {
        bool differs = false;
        for (int64_t i = 0; i < count && !differs; i++) {
            const json_t *theirs = json_object_get(rivals[i], key);
            differs = theirs ? !json_equal(value, theirs) : strictly;
        }
        if (differs && !pace_cell_is_one_of(pace_cell_of(key), skipped))
            text = pace_pool_join(pool, text, ", ", pace_describe_trait(pool, key, value));
    }
    return text;
}

static void name_workloads(pace_comparison *comparison, const json_t **rivals) {
    pace_pool *pool = &comparison->pool;
    for (int64_t i = 0; i < comparison->workload_count; i++) {
        pace_workload *workload = &comparison->workloads[i];
        const json_t *name = json_object_get(workload->traits, "name");
        int64_t count = 0;
        for (int64_t j = 0; j < comparison->workload_count && !workload->mixed; j++)
            if (json_equal(name, json_object_get(comparison->workloads[j].traits, "name")))
                rivals[count++] = comparison->workloads[j].traits;
        if (count < 2)
            continue;
        const char *apart =
            differences(pool, workload->traits, rivals, count, false, "to_target nodes parameters");
        bool same_kind = true;
        for (int64_t j = 0; j < count; j++)
            same_kind &=
                json_is_true(json_object_get(rivals[j], "to_target")) == workload->to_target;
        if (!same_kind && !strstr(apart, "target "))
            apart = pace_pool_join(
                pool, apart, ", ",
                pace_describe_trait(pool, "target", json_object_get(workload->traits, "target")));
        const json_t *data = json_object_get(workload->traits, "data_sha256");
        if (!*apart && data)
            apart = pace_describe_trait(pool, "data_sha256", data);
        if (!*apart)
            apart = differences(pool, workload->traits, rivals, count, true, "to_target");
        if (*apart)
            workload->name = pace_pool_format(pool, "%s (%s)", workload->name, apart);
        comparison->has_unlike_work = true;
    }
}

/* Adds "#2" and so on to all but the first of equal names, which nothing else told apart. */
static const char *make_unique(pace_pool *pool, json_t *taken, const char *name) {
    const char *unique = name;
    for (int number = 2; json_object_get(taken, unique) && !pool->exhausted; number++)
        unique = pace_pool_format(pool, "%s #%d", name, number);
    pool->exhausted |= json_object_set_new(taken, unique, json_true()) != 0;
    return unique;
}

static bool is_projected(const pace_row *row) {
    return pace_status_is(row->runs[0], "projected");
}

static json_t *machine_traits(const pace_row *row) {
    return json_pack("{so so so so so so sb}", "chip", pace_json_text(row->chip), "chips",
                     pace_json_number(row->chips), "hosts", pace_json_number(row->hosts), "ranks",
                     pace_json_number(row->ranks), "threads", pace_json_number(row->threads), "isa",
                     pace_json_text(pace_json_text_at(row->runs[0], "system.isa")), "projected",
                     is_projected(row));
}

static bool is_same_system(const pace_row *a, const pace_row *b) {
    return strcmp(a->system, b->system) == 0 && strcmp(a->submitter, b->submitter) == 0;
}

/* Settings are held against all rivals, since they matter to every comparison; the machine's
 * traits only against the system's own rows. What follows from another trait is left unsaid. */
static const char *variant_of(pace_pool *pool, const pace_row *row, json_t *const *machines,
                              const json_t **rivals) {
    const pace_workload *workload = row->workload;
    const int64_t count = workload->row_count;
    for (int64_t i = 0; i < count; i++)
        rivals[i] = workload->rows[i].work;
    const char *text = differences(pool, row->work, rivals, count, true, "to_target parameters");
    for (int64_t i = 0; i < count; i++)
        rivals[i] = workload->rows[i].settings;
    const bool same_batch = !*differences(pool, row->settings, rivals, count, false, "lr");
    const char *settings =
        differences(pool, row->settings, rivals, count, false, same_batch ? "jobs" : "lr jobs");
    text = pace_pool_join(pool, text, ", ", settings);
    if (pace_json_number_at(row->settings, "jobs") > 1)
        text = pace_pool_join(
            pool, text, ", ",
            pace_describe_trait(pool, "jobs", json_object_get(row->settings, "jobs")));

    int64_t own = 0;
    bool same_chips = true;
    for (int64_t i = 0; i < count; i++) {
        if (is_same_system(row, &workload->rows[i])) {
            rivals[own++] = machines[i];
            same_chips &=
                !(row->chips < workload->rows[i].chips || row->chips > workload->rows[i].chips);
        }
    }
    const char *skipped =
        !same_chips ? (is_projected(row) ? "hosts ranks threads" : "hosts ranks threads projected")
        : is_projected(row) ? ""
                            : "projected";
    return pace_pool_join(
        pool, text, ", ",
        differences(pool, machines[row - workload->rows], rivals, own, false, skipped));
}

/* With its submitter, if another submitter uses the name too. */
static const char *system_label(pace_comparison *comparison, const pace_row *row) {
    for (int64_t i = 0; *row->submitter && i < comparison->row_count; i++) {
        const pace_row *other = &comparison->rows[i];
        if (strcmp(row->system, other->system) == 0 && !is_same_system(row, other))
            return pace_pool_format(&comparison->pool, "%s/%s", row->submitter, row->system);
    }
    return row->system;
}

static void label_rows(pace_comparison *comparison, pace_workload *workload,
                       const json_t **rivals) {
    pace_pool *pool = &comparison->pool;
    json_t *taken = json_object();
    json_t **machines = pace_pool_take(pool, workload->row_count, sizeof(json_t *));
    for (int64_t i = 0; machines && i < workload->row_count; i++)
        pool->exhausted |= !(machines[i] = machine_traits(&workload->rows[i]));
    for (int64_t i = 0; machines && !pool->exhausted && i < workload->row_count; i++) {
        pace_row *row = &workload->rows[i];
        row->variant = variant_of(pool, row, machines, rivals);
        row->label = make_unique(
            pool, taken, pace_pool_join(pool, system_label(comparison, row), ", ", row->variant));
    }
    for (int64_t i = 0; machines && i < workload->row_count; i++)
        json_decref(machines[i]);
    json_decref(taken);
}

/* Whether the system meets itself at another size, which makes each size an entrant. */
static bool has_sizes(const pace_comparison *comparison, const pace_row *row) {
    const pace_row *last = NULL;
    for (int64_t i = 0; i < comparison->row_count; i++) {
        const pace_row *other = &comparison->rows[i];
        if (!is_same_system(row, other))
            continue;
        if (last && last->workload == other->workload && strcmp(last->size, other->size) != 0)
            return true;
        last = other;
    }
    return false;
}

static void enter(pace_comparison *comparison, pace_row *row) {
    const bool sized = has_sizes(comparison, row);
    for (int64_t i = 0; i < comparison->entrant_count && !row->entrant; i++) {
        const pace_row *example = comparison->entrants[i].example;
        if (is_same_system(row, example) && (!sized || strcmp(row->size, example->size) == 0))
            row->entrant = &comparison->entrants[i];
    }
    if (!row->entrant) {
        row->entrant = &comparison->entrants[comparison->entrant_count++];
        const char *label = system_label(comparison, row);
        *row->entrant = (pace_entrant){
            .system = row->system,
            .label = sized ? pace_pool_join(&comparison->pool, label, ", ", row->size) : label,
            .size = row->size,
            .example = row};
    }
    if (strcmp(row->entrant->size, row->size) != 0)
        row->entrant->size = "varies by workload";
}

/* Timed rows first; of equal ones, the order of the input. */
static int by_time(const void *one, const void *other) {
    const pace_row *a = one, *b = other;
    if ((a->outcome == PACE_TIMED) != (b->outcome == PACE_TIMED))
        return a->outcome == PACE_TIMED ? -1 : 1;
    if (a->outcome == PACE_TIMED && a->seconds.value != b->seconds.value)
        return a->seconds.value < b->seconds.value ? -1 : 1;
    return (a->runs > b->runs) - (a->runs < b->runs);
}

pace_status pace_comparison_label(pace_comparison *comparison, const pace_compare_options *options,
                                  pace_error *error) {
    (void)options;
    pace_pool *pool = &comparison->pool;
    const json_t **rivals = pace_pool_take(pool, comparison->row_count, sizeof(json_t *));
    comparison->entrants = pace_pool_take(pool, comparison->row_count, sizeof(pace_entrant));
    if (!rivals || !comparison->entrants)
        return PACE_OUT_OF_MEMORY(error);
    name_workloads(comparison, rivals);
    json_t *taken = json_object();
    for (int64_t i = 0; i < comparison->workload_count; i++) {
        pace_workload *workload = &comparison->workloads[i];
        workload->name = make_unique(pool, taken, workload->name);
        qsort(workload->rows, (size_t)workload->row_count, sizeof(pace_row), by_time);
        while (workload->timed_count < workload->row_count &&
               workload->rows[workload->timed_count].outcome == PACE_TIMED)
            workload->timed_count++;
        label_rows(comparison, workload, rivals);
    }
    json_decref(taken);
    for (int64_t i = 0; i < comparison->row_count; i++)
        enter(comparison, &comparison->rows[i]);
    return PACE_OK;
}

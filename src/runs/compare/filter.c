/* Keeps the records of the workloads and systems that were asked for. */
#include "runs/compare/comparison.h"

#include <fnmatch.h>
#include <strings.h>

enum { LISTED = 12 };

typedef struct filter_kind {
    const char *flag, *noun;
    const char *fields[3]; /* the name, then what else a pattern may match */
} filter_kind;

static const filter_kind by_workload = {
    "--workload", "workload", {"workload.name", "workload.benchmark"}};
static const filter_kind by_system = {
    "--system", "system", {"system.name", "system.submitter", "system.chip"}};

static bool fits(const json_t *record, const filter_kind *kind, const char *pattern, bool exactly) {
    for (size_t i = 0; i < PACE_COUNT(kind->fields) && kind->fields[i]; i++) {
        const char *text = pace_json_text_at(record, kind->fields[i]);
        if (!text || (exactly && i > 0))
            continue;
        if (exactly ? strcasecmp(text, pattern) == 0
                    : strcasestr(text, pattern) || fnmatch(pattern, text, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* A whole name hides partial matches, so that S1 is not also S10. */
static bool mark(bool *kept, const json_t *records, const filter_kind *kind, const char *pattern) {
    bool found = false;
    for (int exactly = 1; exactly >= 0 && !found && *pattern; exactly--) {
        for (size_t i = 0; i < json_array_size(records); i++) {
            const bool fitting = fits(json_array_get(records, i), kind, pattern, exactly);
            kept[i] |= fitting;
            found |= fitting;
        }
    }
    return found;
}

static pace_status refuse(pace_comparison *comparison, const filter_kind *kind, const char *pattern,
                          pace_error *error) {
    const json_t *records = comparison->collection.records;
    const char *list = "", *last = "";
    for (size_t i = 0, count = 0; i < json_array_size(records) && count <= LISTED; i++) {
        const char *name = pace_json_text_at(json_array_get(records, i), kind->fields[0]);
        const char *quoted = pace_pool_format(&comparison->pool, "\"%s\"", name);
        if (strcmp(name, last) != 0 && !strstr(list, quoted))
            list = pace_pool_join(&comparison->pool, list, ", ", count++ < LISTED ? quoted : "...");
        last = name;
    }
    return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: no %s matches \"%s\"; there are %s", kind->flag,
                     kind->noun, pattern, list);
}

/* A pattern that matches nothing as it stands may be a list. */
static pace_status mark_all(bool *kept, pace_comparison *comparison, const filter_kind *kind,
                            const char *pattern, pace_error *error) {
    const json_t *records = comparison->collection.records;
    if (mark(kept, records, kind, pattern))
        return PACE_OK;
    for (;; pattern++) {
        const pace_cell item = pace_cell_trim((pace_cell){pattern, (int64_t)strcspn(pattern, ",")});
        const char *text = pace_pool_format(&comparison->pool, "%.*s", (int)item.length, item.text);
        if (!mark(kept, records, kind, text))
            return refuse(comparison, kind, text, error);
        if (!(pattern = strchr(pattern, ',')))
            return PACE_OK;
    }
}

static pace_status apply(pace_comparison *comparison, const filter_kind *kind,
                         const char *const *patterns, const char *spared, pace_error *error) {
    if (!patterns || !*patterns)
        return PACE_OK;
    json_t *records = comparison->collection.records;
    bool *kept = pace_pool_take(&comparison->pool, (int64_t)json_array_size(records), sizeof *kept);
    if (!kept)
        return PACE_OUT_OF_MEMORY(error);
    for (; *patterns; patterns++)
        PACE_TRY(mark_all(kept, comparison, kind, *patterns, error));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(records); i++)
        if (kept[i] || (spared && fits(json_array_get(records, i), kind, spared, true)))
            json_array_set(records, count++, json_array_get(records, i));
    pace_collection_drop(&comparison->collection, count);
    return PACE_OK;
}

pace_status pace_comparison_filter(pace_comparison *comparison, const pace_compare_options *options,
                                   pace_error *error) {
    PACE_TRY(apply(comparison, &by_workload, options->workloads, NULL, error));
    return apply(comparison, &by_system, options->systems, options->reference, error);
}

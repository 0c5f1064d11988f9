/* The reference, the speed-ups over it, and each system's geometric mean. */
#include "runs/compare/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { LISTED = 12 };

/* The fastest, since timed rows come first; NULL if the competitor has no row here. */
static const pace_row *best_row(const pace_workload *workload, const pace_competitor *competitor) {
    for (int64_t i = 0; i < workload->row_count; i++)
        if (workload->rows[i].competitor == competitor)
            return &workload->rows[i];
    return NULL;
}

bool pace_is_full_name(const char *name, const char *submitter, const char *system) {
    const size_t length = submitter ? strlen(submitter) : 0;
    return length > 0 && strncasecmp(name, submitter, length) == 0 && name[length] == '/' &&
           strcasecmp(name + length + 1, system) == 0;
}

typedef enum likeness {
    UNLIKE,
    BY_VARIANT,
    BY_SYSTEM_IN_ANY_CASE,
    BY_LABEL,
    BY_COMPETITOR
} likeness;

/* "batch=10" stands for "batch 10". */
static bool is_variant(const char *name, const char *variant) {
    for (; *name && (*name == *variant || (*name == '=' && *variant == ' ')); name++)
        variant++;
    return !*name && !*variant;
}

static likeness likeness_of(const pace_row *row, const char *name) {
    if (strcmp(name, row->competitor->label) == 0)
        return BY_COMPETITOR;
    if (strcmp(name, row->label) == 0)
        return BY_LABEL;
    if (strcasecmp(name, row->system) == 0 || pace_is_full_name(name, row->submitter, row->system))
        return BY_SYSTEM_IN_ANY_CASE;
    return *name && is_variant(name, row->variant) ? BY_VARIANT : UNLIKE;
}

static pace_status refuse_reference(pace_comparison *comparison, const char *name, likeness least,
                                    pace_error *error) {
    const char *list = "";
    for (int64_t i = 0, count = 0; i < comparison->row_count && count <= LISTED; i++) {
        const pace_row *row = &comparison->rows[i];
        const char *quoted = pace_pool_format(
            &comparison->pool, "\"%s\"", least == BY_VARIANT ? row->label : row->competitor->label);
        if (likeness_of(row, name) >= least && !strstr(list, quoted))
            list = pace_pool_join(&comparison->pool, list, ", ", count++ < LISTED ? quoted : "...");
    }
    return PACE_FAIL(error, PACE_ERROR_USAGE, "--reference: \"%s\" %s %s", name,
                     least == UNLIKE ? "is none of" : "could be any of", list);
}

/* A gate compares each machine and size with its counterpart, so its reference may have several. */
static pace_status take_named_reference(pace_comparison *comparison, const char *name, bool gate,
                                        pace_error *error) {
    likeness best = UNLIKE;
    for (int64_t i = 0; i < comparison->row_count; i++) {
        const likeness like = likeness_of(&comparison->rows[i], name);
        best = like > best ? like : best;
    }
    for (int64_t i = 0; i < comparison->row_count && best != UNLIKE; i++) {
        const pace_row *row = &comparison->rows[i];
        if (likeness_of(row, name) != best)
            continue;
        if (!comparison->reference) {
            comparison->reference = row->competitor;
            comparison->reference_is_row = best == BY_LABEL || best == BY_VARIANT;
            comparison->reference_label =
                comparison->reference_is_row ? row->label : row->competitor->label;
        }
        const pace_row *first = comparison->reference->rows.items[0];
        if (comparison->reference != row->competitor &&
            !(gate && best == BY_SYSTEM_IN_ANY_CASE &&
              strcmp(row->system_key, first->system_key) == 0))
            return refuse_reference(comparison, name, best, error);
        row->competitor->is_reference = true;
        if (!row->workload->reference && row->outcome == PACE_TIMED)
            row->workload->reference = row;
    }
    return best == UNLIKE ? refuse_reference(comparison, name, UNLIKE, error) : PACE_OK;
}

/* The system that shares workloads with the most other rows; of several, the slowest. */
static const pace_competitor *default_reference(const pace_comparison *comparison) {
    const pace_competitor *chosen = NULL;
    double most_met = -1, most_lag = 0;
    for (int64_t i = 0; i < comparison->competitor_count; i++) {
        double met = 0, lag = 0;
        for (int64_t j = 0; j < comparison->competitors[i].rows.count; j++) {
            const pace_row *row = comparison->competitors[i].rows.items[j];
            const pace_workload *workload = row->workload;
            if (row->outcome == PACE_TIMED) {
                met += (double)workload->timed_count;
                lag += log(row->seconds.value / workload->rows[0].seconds.value);
            }
        }
        if (met > 0 && (met > most_met || (met == most_met && lag > most_lag))) {
            chosen = &comparison->competitors[i];
            most_met = met;
            most_lag = lag;
        }
    }
    return chosen;
}

/* Where that system is absent or alone, a workload's slowest row stands in for it. */
static void take_default_reference(pace_comparison *comparison) {
    comparison->reference = default_reference(comparison);
    comparison->reference_label = comparison->reference ? comparison->reference->label : "";
    for (int64_t i = 0; i < comparison->workload_count; i++) {
        pace_workload *workload = &comparison->workloads[i];
        const pace_row *row = best_row(workload, comparison->reference);
        bool has_rivals = false;
        for (int64_t j = 0; j < workload->timed_count; j++)
            has_rivals |= workload->rows[j].competitor != comparison->reference;
        if (row && row->outcome == PACE_TIMED && has_rivals)
            workload->reference = row;
        else if (workload->timed_count > 0)
            workload->reference = &workload->rows[workload->timed_count - 1];
    }
}

static void summarise_competitor(pace_comparison *comparison, pace_competitor *competitor) {
    pace_pool *pool = &comparison->pool;
    const int64_t room = competitor->rows.count + 1;
    const char **slower = competitor->slower_on = pace_pool_take(pool, room, sizeof(char *));
    const char **missed = competitor->missed_on = pace_pool_take(pool, room, sizeof(char *));
    for (int64_t i = 0; i < competitor->rows.count && !pool->exhausted; i++) {
        const pace_row *best = competitor->rows.items[i];
        const pace_workload *workload = best->workload;
        const pace_row *theirs = workload->reference;
        const pace_row *own = competitor == comparison->reference ? theirs : best;
        if (workload->ceiling)
            continue;
        if (competitor == comparison->reference && best->outcome != PACE_TIMED &&
            workload->timed_count > 0)
            *missed++ = workload->name;
        if (!own || !theirs || theirs->competitor != comparison->reference)
            continue;
        if (own->outcome != PACE_TIMED) {
            *missed++ = workload->name;
            continue;
        }
        pace_list_add(pool, &competitor->shared, workload);
        competitor->estimated |= own != theirs && (own->time_estimated || theirs->time_estimated);
        pace_product_add(&competitor->own, own->seconds);
        pace_product_add(&competitor->theirs, theirs->seconds);
        if (own->speedup.estimate.value < 1 && !own->speedup.too_close)
            *slower++ = workload->name;
    }
    competitor->speedup = (pace_ratio){{competitor == comparison->reference ? 1 : NAN, NAN}, false};
    if (competitor != comparison->reference && competitor->own.count > 0)
        competitor->speedup = pace_product_ratio(competitor->theirs, competitor->own);
    if (!pool->exhausted && (competitor->own.count > 0 || *competitor->missed_on))
        comparison->summary[comparison->summary_count++] = competitor;
}

/* A system that missed a target comes after all that missed none. */
static int by_speedup(const void *one, const void *other) {
    const pace_competitor *a = *(pace_competitor *const *)one,
                          *b = *(pace_competitor *const *)other;
    if (!*a->missed_on != !*b->missed_on)
        return *a->missed_on ? 1 : -1;
    const double first = fmax(0, a->speedup.estimate.value),
                 second = fmax(0, b->speedup.estimate.value);
    return first != second ? (first < second) - (first > second) : (a > b) - (a < b);
}

pace_status pace_comparison_rank(pace_comparison *comparison, const pace_compare_options *options,
                                 pace_error *error) {
    comparison->summary =
        pace_pool_take(&comparison->pool, comparison->competitor_count, sizeof(pace_competitor *));
    if (comparison->pool.exhausted)
        return PACE_OUT_OF_MEMORY(error);
    if (options->reference)
        PACE_TRY(take_named_reference(comparison, options->reference, options->gate, error));
    else
        take_default_reference(comparison);
    for (int64_t i = 0; i < comparison->row_count; i++) {
        pace_row *row = &comparison->rows[i];
        const pace_row *reference = row->workload->reference;
        if (row == reference)
            row->speedup = (pace_ratio){{1, NAN}, false};
        else if (reference && row->outcome == PACE_TIMED)
            row->speedup = pace_ratio_of(reference->seconds, row->seconds);
    }
    for (int64_t i = 0; i < comparison->competitor_count; i++)
        summarise_competitor(comparison, &comparison->competitors[i]);
    qsort(comparison->summary, (size_t)comparison->summary_count, sizeof(pace_competitor *),
          by_speedup);
    return PACE_OK;
}

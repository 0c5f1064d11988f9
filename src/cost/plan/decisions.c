/* Lists a plan's decisions: one for each workload, and one for the workloads together. */
#include "cost/plan/plan.h"

#include <math.h>
#include <stdlib.h>

static double seconds_of(const pace_contender *contender) {
    double seconds = *contender->untimed ? INFINITY : 0;
    for (int64_t i = 0; i < contender->part_count && !*contender->untimed; i++)
        seconds += contender->parts[i]->seconds.value;
    return seconds;
}

static int by_time(const void *one, const void *other) {
    const pace_contender *a = one, *b = other;
    const double first = seconds_of(a), second = seconds_of(b);
    return first != second ? (first > second) - (first < second)
                           : (a->parts[0] > b->parts[0]) - (a->parts[0] < b->parts[0]);
}

static void add_part(pace_contender *contender, const pace_candidate *part) {
    contender->parts[contender->part_count++] = part;
    contender->forecast |= part->forecast != NULL;
    contender->estimated |= part->shown.time_estimated;
    contender->omits_startup |= part->omits_startup;
}

static void decide(pace_plan *plan, pace_decision *decision) {
    qsort(decision->contenders, (size_t)decision->contender_count, sizeof *decision->contenders,
          by_time);
    pace_decide(decision, &plan->terms);
    pace_analyse_sensitivity(decision, &plan->terms, &plan->pool);
    plan->decision_count++;
}

static void add_workload(pace_plan *plan, const pace_candidate *candidates, int64_t count) {
    const pace_workload *workload = candidates->row->workload;
    pace_decision *decision = &plan->decisions[plan->decision_count];
    const pace_candidate **parts = pace_pool_take(&plan->pool, count, sizeof(pace_candidate *));
    *decision = (pace_decision){workload->name, workload, 1,
                                pace_pool_take(&plan->pool, count, sizeof(pace_contender)), count};
    if (!parts || !decision->contenders)
        return;
    for (int64_t i = 0; i < count; i++) {
        decision->contenders[i] =
            (pace_contender){&candidates[i].shown, &parts[i], .untimed = candidates[i].untimed};
        add_part(&decision->contenders[i], &candidates[i]);
    }
    decide(plan, decision);
}

/* A key that is the same for a system's candidates on all workloads. */
static const char *system_of(pace_plan *plan, const pace_candidate *candidate) {
    return candidate->forecast
               ? pace_pool_format(&plan->pool, "forecast %s", candidate->shown.label)
               : pace_pool_format(&plan->pool, "%td",
                                  candidate->row->competitor - plan->comparison->competitors);
}

static const pace_workload *workload_of(const pace_contender *contender) {
    return contender->parts[0]->row->workload;
}

/* Removes the contenders of the first workload from `own`. Returns the fastest that has enough
 * memory, or else the fastest. */
static const pace_candidate *take_part(pace_list *own) {
    const pace_contender *first = *own->items, *has_memory = NULL;
    for (; own->count > 0 && workload_of(*own->items) == workload_of(first);
         own->items++, own->count--)
        if (!has_memory && pace_contender_best(*own->items)->status < PACE_SHORT_OF_MEMORY)
            has_memory = *own->items;
    return (has_memory ? has_memory : first)->parts[0];
}

/* A workload that only one of several systems ran says nothing about which to take. */
static bool is_shared(const pace_decision *decision, int64_t system_count) {
    const pace_workload *workload = decision->workload;
    for (int64_t i = 1; i < workload->row_count; i++)
        if (workload->rows[i].competitor != workload->rows[0].competitor)
            return true;
    return system_count == 1;
}

/* Combines a system's contenders (`own`, in the order of `decisions`) into one. */
static pace_contender across_workloads(pace_plan *plan, const pace_candidate *example,
                                       pace_list own, const pace_decision *const *decisions,
                                       int64_t count) {
    pace_row *shown = pace_pool_copy(&plan->pool, &example->shown, sizeof *shown);
    pace_contender contender = {
        shown, pace_pool_take(&plan->pool, own.count, sizeof(pace_candidate *)), .untimed = ""};
    if (!shown || !contender.parts)
        return (pace_contender){0};
    if (!example->forecast) {
        shown->label = example->row->competitor->label;
        shown->size = example->row->competitor->size;
    }
    while (own.count > 0)
        add_part(&contender, take_part(&own));
    int64_t timed = 0;
    while (timed < contender.part_count && !*contender.parts[timed]->untimed &&
           contender.parts[timed]->row->workload == decisions[timed]->workload)
        timed++;
    if (timed < count)
        contender.untimed =
            pace_pool_format(&plan->pool, "has no time on %s", decisions[timed]->name);
    return contender;
}

/* A joint decision needs two systems that have a time on every shared workload, unless there is
 * only one system. */
static void add_all_workloads(pace_plan *plan) {
    pace_pool *pool = &plan->pool;
    const int64_t systems = plan->comparison->competitor_count;
    const pace_decision **decisions =
        pace_pool_take(pool, plan->decision_count, sizeof(pace_decision *));
    pace_decision *all = &plan->decisions[plan->decision_count];
    all->contenders = pace_pool_take(pool, plan->candidate_count, sizeof(pace_contender));
    int64_t count = 0, whole = 0;
    for (int64_t i = 0; decisions && i < plan->decision_count; i++)
        if (is_shared(&plan->decisions[i], systems))
            decisions[count++] = &plan->decisions[i];
    if (count == 1)
        plan->main_decision = decisions[0];
    pace_index by_system = {0}, seen = {0};
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < decisions[i]->contender_count; j++)
            pace_index_add(pool, &by_system, system_of(plan, decisions[i]->contenders[j].parts[0]),
                           &decisions[i]->contenders[j]);
    for (int64_t i = 0; count > 1 && !pool->exhausted && i < plan->candidate_count; i++) {
        const char *system = system_of(plan, &plan->candidates[i]);
        if (pace_index_add(pool, &seen, system, system).count != 1)
            continue;
        const pace_contender contender = across_workloads(
            plan, &plan->candidates[i], pace_index_find(&by_system, system), decisions, count);
        if (contender.part_count == 0 || (contender.forecast && *contender.untimed))
            continue;
        all->contenders[all->contender_count++] = contender;
        whole += !*contender.untimed && !contender.forecast;
    }
    if (pool->exhausted || whole < (systems > 1 ? 2 : 1))
        return;
    all->name = pace_pool_format(
        pool, count == plan->decision_count ? "All %d workloads" : "The %d shared workloads",
        (int)count);
    all->workload_count = count;
    decide(plan, all);
    plan->main_decision = all;
}

void pace_plan_list_decisions(pace_plan *plan) {
    const pace_candidate *candidates = plan->candidates;
    plan->decisions =
        pace_pool_take(&plan->pool, plan->comparison->workload_count + 1, sizeof(pace_decision));
    for (int64_t first = 0, end = 0; !plan->pool.exhausted && first < plan->candidate_count;
         first = end) {
        while (end < plan->candidate_count &&
               candidates[end].row->workload == candidates[first].row->workload)
            end++;
        add_workload(plan, &candidates[first], end - first);
    }
    if (plan->decision_count == 1)
        plan->main_decision = plan->decisions;
    else if (!plan->pool.exhausted)
        add_all_workloads(plan);
}

/* Lists a plan's decisions: one for each workload, and one for the workloads together. */
#include "cost/plan/plan.h"

#include <math.h>
#include <stdlib.h>

static double seconds_of(const pace_contender *contender) {
    return *contender->untimed ? INFINITY : contender->spread.value;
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
    contender->estimate |= part->row->estimate != NULL;
    contender->estimated |= part->shown.time_estimated;
    contender->splits_job |= part->splits_job;
    contender->omits_startup |= part->omits_startup;
    contender->omits_power |= part->omits_power;
    const int64_t systems = part->members.count > 0 ? part->members.count : 1;
    contender->systems = systems > contender->systems ? systems : contender->systems;
    contender->spread.value += part->spread.value;
    contender->spread.least += part->spread.least;
    contender->spread.most += part->spread.most;
}

static void decide(pace_plan *plan, pace_decision *decision) {
    qsort(decision->contenders, (size_t)decision->contender_count, sizeof *decision->contenders,
          by_time);
    pace_decide(decision, &plan->terms, &plan->pool);
    pace_analyse_sensitivity(decision, &plan->terms, &plan->pool);
    plan->decision_count++;
}

static void take_use(pace_candidate *candidate, const pace_terms *terms) {
    const double seconds = candidate->seconds.value / candidate->copies;
    candidate->use = pace_fleet_for(terms->runs_per_month, seconds, terms->use).use;
    candidate->rates[PACE_OWNED].dollars = pace_owned_rate(candidate->owned, candidate->use);
}

static void add_workload(pace_plan *plan, pace_candidate *candidates, int64_t count) {
    const pace_workload *workload = candidates->job;
    pace_decision *decision = &plan->decisions[plan->decision_count];
    const pace_candidate **parts = pace_pool_take(&plan->pool, count, sizeof(pace_candidate *));
    *decision = (pace_decision){workload->name, workload, 1,
                                pace_pool_take(&plan->pool, count, sizeof(pace_contender)), count};
    if (!parts || !decision->contenders)
        return;
    for (int64_t i = 0; i < count; i++) {
        take_use(&candidates[i], &plan->terms);
        decision->contenders[i] =
            (pace_contender){&candidates[i].shown, &parts[i], .untimed = candidates[i].untimed};
        add_part(&decision->contenders[i], &candidates[i]);
    }
    decide(plan, decision);
}

static const pace_workload *workload_of(const pace_contender *contender) {
    return contender->parts[0]->job;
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
    const char *identity = NULL;
    for (int64_t i = 0; i < decision->contender_count; i++) {
        const pace_candidate *part = decision->contenders[i].parts[0];
        if (!part->forecast && identity && strcmp(part->identity, identity) != 0)
            return true;
        identity = part->forecast ? identity : part->identity;
    }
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
    while (own.count > 0)
        add_part(&contender, take_part(&own));
    if (example->identity != example->hardware) {
        shown->label = example->row->competitor->label;
        shown->size = example->row->competitor->size;
    } else if (!example->forecast) {
        shown->system = shown->size = example->hardware;
        shown->submitter = "";
        shown->label =
            pace_pool_join(&plan->pool, shown->size, " ", contender.estimate ? "(estimate)" : "");
    }
    int64_t timed = 0;
    while (timed < contender.part_count && !*contender.parts[timed]->untimed &&
           contender.parts[timed]->job == decisions[timed]->workload)
        timed++;
    if (timed < count)
        contender.untimed =
            pace_pool_format(&plan->pool, "has no time on %s", decisions[timed]->name);
    return contender;
}

static int64_t count_systems(pace_plan *plan) {
    pace_index identities = {0};
    for (int64_t i = 0; i < plan->candidate_count; i++)
        if (!plan->candidates[i].forecast)
            pace_index_add(&plan->pool, &identities, plan->candidates[i].identity, NULL);
    return identities.count;
}

/* A joint decision needs two systems that have a time on every shared workload, unless there is
 * only one system. */
static void add_all_workloads(pace_plan *plan) {
    pace_pool *pool = &plan->pool;
    const int64_t systems = count_systems(plan);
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
            pace_index_add(pool, &by_system, decisions[i]->contenders[j].parts[0]->identity,
                           &decisions[i]->contenders[j]);
    for (int64_t i = 0; count > 1 && !pool->exhausted && i < plan->candidate_count; i++) {
        const char *system = plan->candidates[i].identity;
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
    pace_candidate *candidates = plan->candidates;
    plan->decisions =
        pace_pool_take(&plan->pool, plan->comparison->workload_count + 1, sizeof(pace_decision));
    for (int64_t first = 0, end = 0; !plan->pool.exhausted && first < plan->candidate_count;
         first = end) {
        while (end < plan->candidate_count && candidates[end].job == candidates[first].job)
            end++;
        add_workload(plan, &candidates[first], end - first);
    }
    if (plan->decision_count == 1)
        plan->main_decision = plan->decisions;
    else if (!plan->pool.exhausted)
        add_all_workloads(plan);
}

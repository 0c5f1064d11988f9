/* The jobs that a plan decides on: each workload, and the workloads together. */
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

static void settle(pace_plan *plan, pace_job_plan *job) {
    qsort(job->contenders, (size_t)job->contender_count, sizeof *job->contenders, by_time);
    pace_job_decide(job, &plan->terms);
    pace_job_find_levers(job, &plan->terms, &plan->pool);
    plan->job_count++;
}

static void add_workload(pace_plan *plan, const pace_candidate *candidates, int64_t count) {
    const pace_workload *workload = candidates->row->workload;
    pace_job_plan *job = &plan->jobs[plan->job_count];
    const pace_candidate **parts = pace_pool_take(&plan->pool, count, sizeof(pace_candidate *));
    *job = (pace_job_plan){workload->name, workload, 1,
                           pace_pool_take(&plan->pool, count, sizeof(pace_contender)), count};
    if (!parts || !job->contenders)
        return;
    for (int64_t i = 0; i < count; i++) {
        job->contenders[i] =
            (pace_contender){&candidates[i].shown, &parts[i], .untimed = candidates[i].untimed};
        add_part(&job->contenders[i], &candidates[i]);
    }
    settle(plan, job);
}

/* What the candidates of one system share, over all workloads. */
static const char *system_of(pace_plan *plan, const pace_candidate *candidate) {
    return candidate->forecast
               ? pace_pool_format(&plan->pool, "forecast %s", candidate->shown.label)
               : pace_pool_format(&plan->pool, "%td",
                                  candidate->row->entrant - plan->comparison->entrants);
}

static const pace_workload *workload_of(const pace_contender *contender) {
    return contender->parts[0]->row->workload;
}

/* Takes a system's contenders on one workload from the front of `own`. Gives the fastest that
 * memory does not rule out, or else the fastest. */
static const pace_candidate *take_part(pace_list *own) {
    const pace_contender *first = *own->items, *roomy = NULL;
    for (; own->count > 0 && workload_of(*own->items) == workload_of(first);
         own->items++, own->count--)
        if (!roomy && pace_contender_best(*own->items)->standing < PACE_SHORT_OF_MEMORY)
            roomy = *own->items;
    return (roomy ? roomy : first)->parts[0];
}

/* A workload that only one of several systems ran says nothing about which to take. */
static bool is_contested(const pace_job_plan *job, int64_t system_count) {
    const pace_workload *workload = job->workload;
    for (int64_t i = 1; i < workload->row_count; i++)
        if (workload->rows[i].entrant != workload->rows[0].entrant)
            return true;
    return system_count == 1;
}

/* `own` are the contenders of the system in those `jobs`, in their order. */
static pace_contender across_workloads(pace_plan *plan, const pace_candidate *example,
                                       pace_list own, const pace_job_plan *const *jobs,
                                       int64_t count) {
    pace_row *shown = pace_pool_take(&plan->pool, 1, sizeof *shown);
    pace_contender contender = {
        shown, pace_pool_take(&plan->pool, own.count, sizeof(pace_candidate *)), .untimed = ""};
    if (!shown || !contender.parts)
        return (pace_contender){0};
    *shown = example->shown;
    if (!example->forecast) {
        shown->label = example->row->entrant->label;
        shown->size = example->row->entrant->size;
    }
    while (own.count > 0)
        add_part(&contender, take_part(&own));
    int64_t timed = 0;
    while (timed < contender.part_count && !*contender.parts[timed]->untimed &&
           contender.parts[timed]->row->workload == jobs[timed]->workload)
        timed++;
    if (timed < count)
        contender.untimed = pace_pool_format(&plan->pool, "has no time on %s", jobs[timed]->name);
    return contender;
}

/* It takes two systems with a time on all contested workloads, or the only system. */
static void add_all_workloads(pace_plan *plan) {
    pace_pool *pool = &plan->pool;
    const int64_t systems = plan->comparison->entrant_count;
    const pace_job_plan **jobs = pace_pool_take(pool, plan->job_count, sizeof(pace_job_plan *));
    pace_job_plan *all = &plan->jobs[plan->job_count];
    all->contenders = pace_pool_take(pool, plan->candidate_count, sizeof(pace_contender));
    int64_t count = 0, whole = 0;
    for (int64_t i = 0; jobs && i < plan->job_count; i++)
        if (is_contested(&plan->jobs[i], systems))
            jobs[count++] = &plan->jobs[i];
    if (count == 1)
        plan->main_job = jobs[0];
    pace_index by_system = {0}, seen = {0};
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < jobs[i]->contender_count; j++)
            pace_index_add(pool, &by_system, system_of(plan, jobs[i]->contenders[j].parts[0]),
                           &jobs[i]->contenders[j]);
    for (int64_t i = 0; count > 1 && !pool->exhausted && i < plan->candidate_count; i++) {
        const char *system = system_of(plan, &plan->candidates[i]);
        if (pace_index_add(pool, &seen, system, system).count != 1)
            continue;
        const pace_contender contender = across_workloads(
            plan, &plan->candidates[i], pace_index_find(&by_system, system), jobs, count);
        if (contender.part_count == 0 || (contender.forecast && *contender.untimed))
            continue;
        all->contenders[all->contender_count++] = contender;
        whole += !*contender.untimed && !contender.forecast;
    }
    if (pool->exhausted || whole < (systems > 1 ? 2 : 1))
        return;
    all->name = pace_pool_format(
        pool, count == plan->job_count ? "All %d workloads" : "The %d shared workloads",
        (int)count);
    all->workload_count = count;
    settle(plan, all);
    plan->main_job = all;
}

void pace_plan_list_jobs(pace_plan *plan) {
    const pace_candidate *candidates = plan->candidates;
    plan->jobs =
        pace_pool_take(&plan->pool, plan->comparison->workload_count + 1, sizeof(pace_job_plan));
    for (int64_t first = 0, end = 0; !plan->pool.exhausted && first < plan->candidate_count;
         first = end) {
        while (end < plan->candidate_count &&
               candidates[end].row->workload == candidates[first].row->workload)
            end++;
        add_workload(plan, &candidates[first], end - first);
    }
    if (plan->job_count == 1)
        plan->main_job = plan->jobs;
    else if (!plan->pool.exhausted)
        add_all_workloads(plan);
}

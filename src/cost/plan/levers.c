/* The inputs that would overturn a choice with the least change.
 *
 * Each is moved alone, and the choice is made again. Costs and times move one way with an input, so
 * a choice holds over one stretch of it, whose ends are found by bisection. Changes are ranked as
 * factors: halving is as much as doubling. */
#include "cost/plan/plan.h"

#include <math.h>
#include <stdlib.h>

enum { BISECTIONS = 32 };

/* A later input must need less than this share of an earlier one's change to go before it. */
static const double tie = 1 - 1e-6;

typedef struct lever_search {
    pace_job_plan *job;
    const pace_terms *terms;
    pace_pool *pool;
    pace_list ranking; /* the options that are open, from the chosen one on */
} lever_search;

/* The parts of a contender that have one subject. */
typedef struct share {
    const pace_contender *whole;
    pace_contender touched;
    pace_list parts;
} share;

static double size_of(const pace_lever *lever) {
    return fabs(log(lever->nudge.factor));
}

static double value_of(const pace_job_plan *job, const pace_terms *terms, pace_input input) {
    const double values[PACE_INPUT_PRICE] = {
        [PACE_INPUT_USE] = terms->use,
        [PACE_INPUT_LIFE] = terms->life_years,
        [PACE_INPUT_ELECTRICITY] = terms->electricity,
        [PACE_INPUT_PUE] = terms->pue,
        [PACE_INPUT_UPKEEP] = NAN,
        [PACE_INPUT_HOURLY_COST] = terms->hourly_cost,
        [PACE_INPUT_INTERRUPT_EVERY] = terms->interrupt_every,
        [PACE_INPUT_CHECKPOINT] = terms->checkpoint,
        [PACE_INPUT_RESTORE] = terms->restore,
        [PACE_INPUT_DEADLINE] = terms->deadline,
        [PACE_INPUT_BUDGET] = terms->budget,
    };
    for (int64_t i = 0; input == PACE_INPUT_LIFE && i < job->contender_count; i++)
        if (job->contenders[i].parts[0]->purchase.life_stated)
            return NAN;
    return input < PACE_INPUT_PRICE ? values[input] : NAN;
}

/* The logarithm of the factor by which an input can move, and still make the list. */
static double reach_of(const pace_job_plan *job, const pace_terms *terms, pace_input input,
                       double direction) {
    const double reach = job->lever_count < PACE_MOST_LEVERS
                             ? log(PACE_LEVER_REACH)
                             : tie * size_of(&job->levers[PACE_MOST_LEVERS - 1]);
    if (input == PACE_INPUT_USE && direction > 0)
        return fmin(reach, -log(terms->use));
    return input == PACE_INPUT_PUE && direction < 0 ? fmin(reach, log(terms->pue)) : reach;
}

static bool is_touched(const pace_contender *contender, pace_list shares) {
    int64_t low = 0, high = shares.count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        const pace_contender *other = ((const share *)shares.items[middle])->whole;
        if (other == contender)
            return true;
        *(other < contender ? &low : &high) = middle + (other < contender);
    }
    return false;
}

/* Only the `shares` of the nudge's subject are costed again, and held against the best other. */
static pace_option choice_after(const lever_search *search, const pace_nudge *nudge,
                                pace_list shares) {
    if (shares.count == 0)
        return pace_job_choice(search->job, search->terms, nudge);
    pace_option best = {0};
    for (int64_t i = 0; i < search->ranking.count && !best.contender; i++) {
        const pace_option *option = search->ranking.items[i];
        best = is_touched(option->contender, shares) ? best : *option;
    }
    for (int64_t i = 0; i < shares.count; i++) {
        const share *each = shares.items[i];
        for (pace_way way = 0; way < PACE_WAYS; way++) {
            const pace_option option =
                pace_option_nudged(each->whole, &each->touched, way, search->terms, nudge);
            if (pace_option_beats(&option, &best, pace_terms_want_speed(search->terms)))
                best = option;
        }
    }
    return best;
}

static bool overturns(pace_lever *lever, const lever_search *search, pace_list shares,
                      double change) {
    lever->nudge.factor = exp(change);
    lever->choice = choice_after(search, &lever->nudge, shares);
    return !pace_option_is(&lever->choice, &search->job->choice);
}

static void insert(pace_job_plan *job, const pace_lever *lever) {
    int place = job->lever_count < PACE_MOST_LEVERS ? job->lever_count++ : PACE_MOST_LEVERS - 1;
    for (; place > 0 && size_of(lever) < tie * size_of(&job->levers[place - 1]); place--)
        job->levers[place] = job->levers[place - 1];
    job->levers[place] = *lever;
}

static void try_input(const lever_search *search, pace_input input, const char *subject,
                      pace_list shares) {
    pace_job_plan *job = search->job;
    for (int direction = 1; direction >= -1; direction -= 2) {
        pace_lever lever = {{input, subject, 1}, value_of(job, search->terms, input)};
        double holds = 0, fails = direction * reach_of(job, search->terms, input, direction);
        if (!overturns(&lever, search, shares, fails))
            continue;
        for (int i = 0; i < BISECTIONS; i++) {
            const double middle = (holds + fails) / 2;
            *(overturns(&lever, search, shares, middle) ? &fails : &holds) = middle;
        }
        overturns(&lever, search, shares, fails);
        insert(job, &lever);
    }
}

static void add_shares(pace_pool *pool, pace_index *subjects, const pace_contender *contender,
                       pace_input input) {
    for (int64_t i = 0; i < contender->part_count; i++) {
        const char *subject = pace_subject_of(contender->parts[i], input);
        if (!*subject)
            continue;
        const pace_list shares = pace_index_find(subjects, subject);
        share *own = shares.count > 0 ? shares.items[shares.count - 1] : NULL;
        if (!own || own->whole != contender) {
            if (!(own = pace_pool_take(pool, 1, sizeof *own)))
                return;
            own->whole = contender;
            pace_index_add(pool, subjects, subject, own);
        }
        pace_list_add(pool, &own->parts, contender->parts[i]);
    }
}

/* The shares of each subject of `input`, in the order of their contenders. */
static pace_index subjects_of(const lever_search *search, pace_input input) {
    pace_index subjects = {0};
    for (int64_t i = 0; i < search->job->contender_count; i++)
        add_shares(search->pool, &subjects, &search->job->contenders[i], input);
    if (search->pool->exhausted)
        return (pace_index){0};
    for (int64_t i = 0; i < subjects.count; i++) {
        for (int64_t j = 0; j < subjects.groups[i].members.count; j++) {
            share *each = subjects.groups[i].members.items[j];
            each->touched = *each->whole;
            each->touched.parts = (const pace_candidate **)each->parts.items;
            each->touched.part_count = each->parts.count;
            for (pace_way way = 0; way < PACE_WAYS; way++)
                each->touched.options[way] =
                    pace_option_of(&each->touched, way, search->terms, NULL);
        }
    }
    return subjects;
}

/* The margin of a sum of times is at most the mean of theirs, weighted by time. */
static bool is_within_noise(const lever_search *search, const pace_index_group *subject) {
    for (int64_t i = 0; i < subject->members.count; i++) {
        const pace_list parts = ((const share *)subject->members.items[i])->parts;
        pace_lever lever = {{PACE_INPUT_TIME, subject->key}};
        double seconds = 0, doubt = 0;
        for (int64_t j = 0; j < parts.count; j++) {
            const pace_candidate *part = parts.items[j];
            seconds += part->seconds.value;
            doubt +=
                part->seconds.value * (part->forecast ? 0 : fmax(0, part->row->seconds.margin));
        }
        const double margin = fmin(doubt / seconds, log(PACE_LEVER_REACH));
        if (doubt > 0 && (overturns(&lever, search, subject->members, margin) ||
                          overturns(&lever, search, subject->members, -margin)))
            return true;
    }
    return false;
}

static void try_subjects(const lever_search *search, pace_input input) {
    pace_job_plan *job = search->job;
    const pace_index subjects = subjects_of(search, input);
    const pace_index_group *groups = subjects.groups;
    for (int own = 1; own >= 0; own--)
        for (int64_t i = 0; i < subjects.count; i++)
            if (is_touched(job->choice.contender, groups[i].members) == own)
                try_input(search, input, groups[i].key, groups[i].members);
    for (int64_t i = 0; input == PACE_INPUT_TIME && job->lever_count > 0 && i < subjects.count; i++)
        job->too_close = job->too_close || is_within_noise(search, &groups[i]);
}

static int by_preference(const void *one, const void *other, void *terms) {
    const pace_option *a = *(pace_option *const *)one, *b = *(pace_option *const *)other;
    const bool by_speed = pace_terms_want_speed(terms);
    return pace_option_beats(b, a, by_speed) - pace_option_beats(a, b, by_speed);
}

/* Among equal changes, what was assumed goes before what was measured, and the choice's own before
 * a rival's. */
void pace_job_find_levers(pace_job_plan *job, const pace_terms *terms, pace_pool *pool) {
    lever_search search = {job, terms, pool};
    for (int64_t i = 0; i < job->contender_count; i++)
        for (pace_way way = 0; way < PACE_WAYS; way++)
            if (job->contenders[i].options[way].standing == PACE_OPEN)
                pace_list_add(pool, &search.ranking, &job->contenders[i].options[way]);
    if (search.ranking.count == 0)
        return;
    qsort_r(search.ranking.items, (size_t)search.ranking.count, sizeof(void *), by_preference,
            (void *)terms);
    for (pace_input input = 0; input < PACE_INPUTS; input++) {
        if (input == PACE_INPUT_TIME) /* which is the last */
            job->assumption = job->levers[0];
        if (input < PACE_INPUT_PRICE)
            try_input(&search, input, "", (pace_list){0});
        else
            try_subjects(&search, input);
    }
}

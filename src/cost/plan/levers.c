/* The inputs that would overturn a choice with the least change.
 *
 * Each is moved alone, and the choice is made again. Costs and times move one way with an input, so
 * a choice holds over one stretch of it, whose ends are found by bisection. Changes are ranked as
 * factors: halving is as much as doubling. */
#include "cost/plan/plan.h"

#include <math.h>

enum { BISECTIONS = 32 };

/* A later input must need less than this share of an earlier one's change to go before it. */
static const double tie = 1 - 1e-6;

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

static bool overturns(pace_lever *lever, const pace_job_plan *job, const pace_terms *terms,
                      double change) {
    lever->nudge.factor = exp(change);
    lever->choice = pace_job_choice(job, terms, &lever->nudge);
    return !pace_option_is(&lever->choice, &job->choice);
}

static void insert(pace_job_plan *job, const pace_lever *lever) {
    int place = job->lever_count < PACE_MOST_LEVERS ? job->lever_count++ : PACE_MOST_LEVERS - 1;
    for (; place > 0 && size_of(lever) < tie * size_of(&job->levers[place - 1]); place--)
        job->levers[place] = job->levers[place - 1];
    job->levers[place] = *lever;
}

static bool is_listed(const pace_job_plan *job, pace_input input, const char *subject) {
    for (int i = 0; i < job->lever_count; i++)
        if (job->levers[i].nudge.input == input && !strcmp(job->levers[i].nudge.subject, subject))
            return true;
    return false;
}

static void try_input(pace_job_plan *job, const pace_terms *terms, pace_input input,
                      const char *subject) {
    if (is_listed(job, input, subject))
        return;
    for (int direction = 1; direction >= -1; direction -= 2) {
        pace_lever lever = {{input, subject, 1}, value_of(job, terms, input)};
        double holds = 0, fails = direction * reach_of(job, terms, input, direction);
        if (!overturns(&lever, job, terms, fails))
            continue;
        for (int i = 0; i < BISECTIONS; i++) {
            const double middle = (holds + fails) / 2;
            *(overturns(&lever, job, terms, middle) ? &fails : &holds) = middle;
        }
        overturns(&lever, job, terms, fails);
        insert(job, &lever);
    }
}

static void try_contender(pace_job_plan *job, const pace_terms *terms,
                          const pace_contender *contender, pace_input input) {
    for (int64_t i = 0; i < contender->part_count; i++) {
        const char *subject = pace_subject_of(contender->parts[i], input);
        if (*subject &&
            (i == 0 || strcmp(subject, pace_subject_of(contender->parts[i - 1], input)) != 0))
            try_input(job, terms, input, subject);
    }
}

/* The margin of a sum of times is at most the mean of theirs, weighted by time. */
static bool is_within_noise(const pace_job_plan *job, const pace_terms *terms,
                            const pace_contender *contender) {
    for (int64_t i = 0; i < contender->part_count; i++) {
        pace_lever lever = {
            {PACE_INPUT_TIME, pace_subject_of(contender->parts[i], PACE_INPUT_TIME)}};
        double seconds = 0, doubt = 0;
        for (int64_t j = 0; j < contender->part_count; j++) {
            const pace_candidate *part = contender->parts[j];
            if (strcmp(pace_subject_of(part, PACE_INPUT_TIME), lever.nudge.subject) != 0)
                continue;
            seconds += part->seconds.value;
            doubt +=
                part->seconds.value * (part->forecast ? 0 : fmax(0, part->row->seconds.margin));
        }
        const double margin = fmin(doubt / seconds, log(PACE_LEVER_REACH));
        if (doubt > 0 &&
            (overturns(&lever, job, terms, margin) || overturns(&lever, job, terms, -margin)))
            return true;
    }
    return false;
}

/* Among equal changes, what was assumed goes before what was measured, and the choice's own before
 * a rival's. */
void pace_job_find_levers(pace_job_plan *job, const pace_terms *terms) {
    for (pace_input input = 0; job->choice.contender && input < PACE_INPUTS; input++) {
        if (input < PACE_INPUT_PRICE) {
            try_input(job, terms, input, "");
            continue;
        }
        if (input == PACE_INPUT_TIME) /* which is the last */
            job->assumption = job->levers[0];
        try_contender(job, terms, job->choice.contender, input);
        for (int64_t i = 0; i < job->contender_count; i++)
            if (&job->contenders[i] != job->choice.contender)
                try_contender(job, terms, &job->contenders[i], input);
    }
    for (int64_t i = 0; job->lever_count > 0 && !job->too_close && i < job->contender_count; i++)
        job->too_close = is_within_noise(job, terms, &job->contenders[i]);
}

/* Which system to use for a job, and whether to rent or to buy it.
 *
 * A number that is not known, or was not stated, is NaN, and such text is empty. */
#ifndef PACE_COST_PLAN_PLAN_H
#define PACE_COST_PLAN_PLAN_H

#include "cost/forecast/forecast.h"
#include "cost/rental.h"

#include <paceline/plan.h>

/* The options with their defaults: times in seconds, memory in bytes, percentages as shares. */
typedef struct pace_terms {
    double samples, scale, host_bytes, chip_bytes;
    double deadline, budget, people, hourly_cost, day;
    double interrupt_every, checkpoint, restore;
    double use, life_years, pue, electricity, upkeep;
} pace_terms;

typedef enum pace_way { PACE_ON_DEMAND, PACE_ON_SPOT, PACE_OWNED, PACE_WAYS } pace_way;

/* A system for sale. Its `price` is NaN if it is not. */
typedef struct pace_purchase {
    pace_ownership owned;
    const char *subject; /* whose price it is */
    pace_origin origin;
    bool life_stated, upkeep_stated; /* by the table */
    bool watts_stated;               /* if not, they were measured, or are 0 */
    const char *shortage;            /* of memory */
} pace_purchase;

/* A system on a workload, as measured or as forecast. */
typedef struct pace_candidate {
    const pace_row *row;
    const pace_forecast *forecast; /* or NULL */
    pace_row shown;                /* the row, with a forecast's label and size */
    const char *untimed;           /* why it has no time */
    pace_bracket seconds;          /* from start to exit */
    double copies;                 /* that run at once, and share the machines */
    bool omits_startup;
    pace_needs needs;
    pace_rental rentals[PACE_OWNED];
    pace_purchase purchase;
} pace_candidate;

/* From the best on. The worst that holds is given. */
typedef enum pace_standing {
    PACE_OPEN,
    PACE_OVER_BUDGET,
    PACE_UNPRICED,
    PACE_LATE,
    PACE_SHORT_OF_MEMORY,
    PACE_UNTIMED,
} pace_standing;

/* A contender, had in one way. */
typedef struct pace_option {
    const struct pace_contender *contender; /* NULL where nothing is chosen */
    pace_way way;
    pace_standing standing;
    pace_bracket seconds, dollars;
    double longest, dearest; /* the top of the range of a single run, which the limits are for */
    double waiting;          /* dollars for the people; 0 without any */
    double total;            /* dollars and waiting */
    double runs_a_day;
} pace_option;

/* A system on a job. */
typedef struct pace_contender {
    const pace_row *shown;
    const pace_candidate **parts; /* one for each of the job's workloads */
    int64_t part_count;
    const char *untimed;
    bool forecast, estimated, omits_startup;
    pace_option options[PACE_WAYS];
    double break_even_use; /* above which owning it beats the job's best rental */
} pace_contender;

typedef enum pace_input {
    PACE_INPUT_USE,
    PACE_INPUT_LIFE,
    PACE_INPUT_ELECTRICITY,
    PACE_INPUT_PUE,
    PACE_INPUT_UPKEEP,
    PACE_INPUT_HOURLY_COST,
    PACE_INPUT_INTERRUPT_EVERY,
    PACE_INPUT_CHECKPOINT,
    PACE_INPUT_RESTORE,
    PACE_INPUT_DEADLINE,
    PACE_INPUT_BUDGET,
    PACE_INPUT_PRICE, /* from here on they are of a subject */
    PACE_INPUT_SPOT_PRICE,
    PACE_INPUT_PURCHASE_PRICE,
    PACE_INPUT_WATTS,
    PACE_INPUT_TIME,
    PACE_INPUTS,
} pace_input;

/* One input, multiplied by a factor. */
typedef struct pace_nudge {
    pace_input input;
    const char *subject;
    double factor;
} pace_nudge;

/* The least nudge of an input that changes a job's choice. */
typedef struct pace_lever {
    pace_nudge nudge;
    double value; /* of the input as it is, where it has only one */
    pace_option choice;
} pace_lever;

enum { PACE_MOST_LEVERS = 3, PACE_LEVER_REACH = 10 /* the greatest factor tried */ };

/* A run of a workload, or one run of each of several. */
typedef struct pace_job_plan {
    const char *name;
    const pace_workload *workload; /* NULL for several */
    int64_t workload_count;
    pace_contender *contenders; /* from the fastest on */
    int64_t contender_count;

    pace_option choice, cheapest, fastest; /* within the limits; `choice` is one of the others */
    pace_option best_rental;
    pace_lever levers[PACE_MOST_LEVERS]; /* from the least change on */
    int lever_count;
    pace_lever assumption; /* the least that is not of a time; its factor is 0 if there is none */
    bool too_close;        /* a time within its confidence interval would change the choice */

    const char *verdict;        /* in a sentence */
    const char *recommendation; /* the same, with its reasons and reservations */
    const char *overturn;
    bool missed; /* the limits or memory rule everything out */
} pace_job_plan;

struct pace_plan {
    pace_comparison *comparison;
    pace_prices prices;
    pace_pool pool;
    pace_terms terms;
    pace_forecasts forecasts;

    pace_candidate *candidates; /* in the order of their workloads */
    pace_job_plan *jobs;        /* one for each workload, and perhaps one for them together */
    int64_t candidate_count, job_count;
    const pace_job_plan *main_job; /* the last or the only one; NULL if none covers the others */

    const char **assumptions; /* ends with NULL */
    const char **closing;     /* likewise: the paragraphs of the recommendation */
};

pace_status pace_terms_read(pace_terms *terms, const pace_plan_options *options, pace_error *error);

/* The steps of a plan, in their order. Each sets `exhausted` in the pool if memory runs out. */
void pace_plan_list_candidates(pace_plan *plan);
void pace_plan_list_jobs(pace_plan *plan);
void pace_plan_advise(pace_plan *plan);
void pace_plan_list_assumptions(pace_plan *plan, const pace_plan_options *options);

/* `nudge` may be NULL. */
pace_option pace_option_of(const pace_contender *contender, pace_way way, const pace_terms *terms,
                           const pace_nudge *nudge);

/* The same as pace_option_of, in a time that grows only with the parts that the nudge touches.
 * `touched` is a contender of just those parts, with its options. */
pace_option pace_option_nudged(const pace_contender *contender, const pace_contender *touched,
                               pace_way way, const pace_terms *terms, const pace_nudge *nudge);

/* Whether `option` would be chosen rather than `other`, which may be of no contender. */
bool pace_option_beats(const pace_option *option, const pace_option *other, bool by_speed);

/* The option that would be chosen on other terms, or after a nudge that is of no subject. */
pace_option pace_job_choice(const pace_job_plan *job, const pace_terms *terms,
                            const pace_nudge *nudge);

/* Costs the job's options, and picks among them. */
void pace_job_decide(pace_job_plan *job, const pace_terms *terms);
void pace_job_find_levers(pace_job_plan *job, const pace_terms *terms, pace_pool *pool);

/* Its cheapest option among those with the best standing; on demand if none has a price. */
const pace_option *pace_contender_best(const pace_contender *contender);

static inline const char *pace_shortage_of(const pace_candidate *candidate, pace_way way) {
    return way == PACE_OWNED ? candidate->purchase.shortage : candidate->rentals[way].shortage;
}

/* Whose `input` it is for this candidate; empty if it has none. */
const char *pace_subject_of(const pace_candidate *candidate, pace_input input);

/* With a budget and no deadline the fastest is chosen, and otherwise the cheapest. */
static inline bool pace_terms_want_speed(const pace_terms *terms) {
    return terms->budget > 0 && !(terms->deadline > 0);
}

static inline bool pace_option_is(const pace_option *a, const pace_option *b) {
    return a->contender == b->contender && (!a->contender || a->way == b->way);
}

/* "renting big on spot" */
const char *pace_deed_text(pace_pool *pool, const pace_option *option);

const char *pace_overturn_text(pace_pool *pool, const pace_job_plan *job);

/* "31.7%", "50%" */
const char *pace_percent_text(pace_pool *pool, double share);

#endif

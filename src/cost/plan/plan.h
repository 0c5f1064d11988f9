/* The planner: which system to train on, and whether to rent or to buy it.
 *
 * A candidate is one system on one workload, or a group of systems with one chip and count. A
 * decision compares contenders, each of which is a candidate for each of the decision's workloads.
 * An option is a contender with a way of paying for it.
 *
 * A number that is unknown, or was not stated, is NaN, and such text is empty. */
#ifndef PACE_COST_PLAN_PLAN_H
#define PACE_COST_PLAN_PLAN_H

#include "cost/estimate/operands.h"
#include "cost/forecast/forecast.h"
#include "cost/prices.h"
#include "cost/rental.h"

/* The options with their defaults applied. Times are in seconds, memory is in bytes, and
 * percentages are fractions. */
typedef struct pace_terms {
    double samples, scale, host_bytes, chip_bytes;
    double deadline, budget, people, hourly_cost, day;
    double interrupt_every, checkpoint, restore;
    double runs_per_month, use; /* the demand; with neither, no purchase is ranked */
    double life_years, pue, electricity, upkeep;
    bool by_system;        /* nothing is grouped */
    bool no_listings;      /* marketplaces are left out */
    bool prefers_one_chip; /* nothing asks for speed, or for a number of chips */
} pace_terms;

typedef enum pace_way { PACE_ON_DEMAND, PACE_ON_SPOT, PACE_OWNED, PACE_WAYS } pace_way;

/* A system on a workload, as measured, forecast or estimated; or a group of measured ones. */
typedef struct pace_candidate {
    const pace_row *row;           /* of a group: its middle member's */
    const pace_forecast *forecast; /* or NULL */
    pace_row shown;                /* the row, with the label and size of a forecast or a group */
    const pace_workload *job;      /* the row's workload, or the newest round of that */
    const char *hardware;  /* what one would get: a chip and a count, or a particular machine */
    const char *identity;  /* of its contender on all jobs: `hardware` itself, or its system's */
    const char *chip;      /* as the table of chips names it, if that knows it */
    pace_list members;     /* of a group: two or more pace_candidate, fastest first */
    const char *untimed;   /* the reason, if it has no time */
    pace_interval seconds; /* from start to exit; of a group, the median */
    pace_interval spread;  /* likewise, with the least and the most of a group's members */
    double copies;         /* concurrent jobs, which share the machines */
    bool omits_startup;
    bool omits_power; /* its watts are unknown, or those of only a part of the machine */
    bool splits_job;  /* it is an estimate on several chips, of a job that never ran on several */
    pace_needs needs;
    pace_rate rates[PACE_WAYS];      /* an owned machine's is for a busy hour */
    pace_ownership owned;            /* its `price` is NaN if it is not for sale */
    double use;                      /* behind the owned rate, for this job alone */
    bool priced_by_name;             /* a table or its own result prices this very system */
    bool watts_of_chips;             /* its watts are those of the table of chips */
    bool life_stated, upkeep_stated; /* in the price table */
    bool watts_stated;               /* if not, they were measured, are the chips', or are 0 */
} pace_candidate;

/* Ordered from best to worst. An option gets the worst status that applies. */
typedef enum pace_option_status {
    PACE_FEASIBLE,
    PACE_OVER_BUDGET,
    PACE_NO_DEMAND, /* for sale, but a run's cost depends on how many there are */
    PACE_UNPRICED,
    PACE_LATE,
    PACE_SHORT_OF_MEMORY,
    PACE_UNTIMED,
} pace_option_status;

/* A contender rented on demand, rented on spot, or bought. */
typedef struct pace_option {
    const struct pace_contender *contender; /* NULL where nothing is chosen */
    pace_way way;
    pace_option_status status;
    pace_interval seconds, dollars;
    double longest, dearest; /* upper bounds of time and cost for any single run */
    double waiting;          /* the cost of the people who wait; 0 without any */
    double total;            /* `dollars` plus `waiting` */
    double ranked;           /* `total`, or more if splitting the job has to be worth its trouble */
    double runs_per_day;

    /* For the stated runs per month, and otherwise NaN. */
    double machines; /* copies of the whole system that those runs take */
    double yearly;   /* dollars, without the waiting */

    double use; /* the utilisation of an owned machine, stated or from the demand */
} pace_option;

/* One system on all the workloads of a decision. */
typedef struct pace_contender {
    const pace_row *shown;
    const pace_candidate **parts; /* one for each workload */
    int64_t part_count;
    const char *untimed;
    bool forecast, estimate; /* either gives its options' times and costs a range */
    bool estimated;          /* it is one of those, or was extrapolated from a shorter run */
    bool omits_startup, omits_power, splits_job;
    int64_t systems;      /* the most in any of its groups; 1 without groups */
    pace_interval spread; /* the median, least and most seconds of those systems */
    pace_option options[PACE_WAYS];

    /* Buying it, against the best rental. Infinite if that never pays off. */
    double break_even_use, break_even_runs; /* the second is per month */
    double payback_months;                  /* NaN without a demand; infinite beyond its life */
} pace_contender;

typedef enum pace_input {
    PACE_INPUT_RUNS,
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
    PACE_INPUT_PRICE, /* this and the later inputs belong to one system, the subject */
    PACE_INPUT_SPOT_PRICE,
    PACE_INPUT_PURCHASE_PRICE,
    PACE_INPUT_WATTS,
    PACE_INPUT_TIME,
    PACE_INPUTS,
} pace_input;

/* One input, multiplied by a factor. */
typedef struct pace_perturbation {
    pace_input input;
    const char *subject;
    double factor;
} pace_perturbation;

/* The smallest perturbation of one input that changes a decision, and the new choice. */
typedef struct pace_sensitivity {
    pace_perturbation perturbation;
    pace_option choice;
} pace_sensitivity;

enum { PACE_MAX_SENSITIVITIES = 3, PACE_MAX_PERTURBATION = 10 /* the greatest factor tried */ };

/* A line of the answer: {"Runner-up", "8 × H100 SXM on demand: 28 min and $14.90"}. */
typedef struct pace_answer_line {
    const char *label; /* a word or two; empty if the line continues a list */
    const char *text;
    bool is_command; /* to be copied, so it must not be wrapped */
} pace_answer_line;

enum { PACE_MAX_SHORTLIST = 4, PACE_MAX_ANSWER_LINES = 32 };

/* The choice of an option for one run of a workload, or for one run of each of several. */
typedef struct pace_decision {
    const char *name;
    const pace_workload *workload; /* NULL for several */
    int64_t workload_count;
    pace_contender *contenders; /* fastest first */
    int64_t contender_count;

    pace_option choice, cheapest, fastest; /* within the limits; `choice` is one of the others */
    pace_option best_rental, cheapest_by_way[PACE_WAYS];
    pace_list ranking;     /* of the feasible options, best first */
    pace_option runner_up; /* other hardware if there is any, or else another way to pay */
    pace_option shortlist[PACE_MAX_SHORTLIST]; /* the choice, and those whose ranges overlap it */
    int shortlist_count;                       /* 0 if there are none */
    pace_sensitivity sensitivities[PACE_MAX_SENSITIVITIES]; /* smallest first */
    int sensitivity_count;
    pace_sensitivity assumption; /* the smallest apart from times; factor 0 if there is none */
    bool too_close;              /* a time within its confidence interval would change the choice */

    pace_answer_line answer[PACE_MAX_ANSWER_LINES]; /* the first says what to get, or why nothing */
    int answer_count;
    pace_list notes; /* of pace_answer_line: caveats that follow the answer */

    const char *verdict;        /* the choice in one sentence */
    const char *recommendation; /* the answer and the notes in one paragraph */
    bool missed;                /* the limits or memory rule everything out */
} pace_decision;

/* The catalogs' accelerators that have no time. */
typedef struct pace_passed_over {
    pace_list chips;              /* their names */
    const char *advice, *command; /* how to rank them too */
} pace_passed_over;

struct pace_plan {
    pace_plan_options options; /* the caller's, only while the plan is being made */
    pace_comparison *comparison;
    pace_prices prices;
    pace_pool pool;
    pace_terms terms;
    pace_forecasts forecasts;
    pace_list estimate_notes; /* texts: what --estimate assumed, or could not do */
    pace_index superseded;    /* by name, the rounds that are too old to compare with the newest */
    pace_passed_over passed_over;

    pace_candidate *candidates; /* in the order of their jobs */
    pace_decision *decisions;   /* one for each workload, and perhaps one for them together */
    int64_t candidate_count, decision_count;
    const pace_decision *main_decision; /* covers the others; NULL if none does */

    pace_list assumptions, closing; /* texts; the second are the paragraphs of the recommendation */
};

pace_status pace_terms_read(pace_terms *terms, const pace_plan_options *options, pace_error *error);

/* Adds to the collection the estimates for the accelerators that have a price. */
pace_status pace_plan_add_estimates(pace_plan *plan, const pace_operands *operands,
                                    pace_collection *collection, pace_error *error);

/* The steps of a plan, in their order. Each sets `exhausted` in the pool if memory runs out. */
void pace_plan_list_candidates(pace_plan *plan);
void pace_plan_group(pace_plan *plan);
void pace_plan_list_decisions(pace_plan *plan);
void pace_plan_list_passed_over(pace_plan *plan);
void pace_plan_advise(pace_plan *plan);
void pace_plan_list_assumptions(pace_plan *plan);

/* Here and below, `perturbation` may be NULL. */
pace_option pace_option_of(const pace_contender *contender, pace_way way, const pace_terms *terms,
                           const pace_perturbation *perturbation);

/* The runs that keep one such machine busy for the share `use` of the time. */
double pace_runs_a_month_at(const pace_option *owned, const pace_terms *terms, double use);

/* Whether `option` is preferred to `other`. An `other` without a contender stands for none. */
bool pace_option_beats(const pace_option *option, const pace_option *other, bool by_speed);

/* The option that would be chosen on other terms, or after perturbing an input that all systems
 * share. */
pace_option pace_decision_choice(const pace_decision *decision, const pace_terms *terms,
                                 const pace_perturbation *perturbation);

/* Computes the time and cost of every option, and chooses among them. */
void pace_decide(pace_decision *decision, const pace_terms *terms, pace_pool *pool);
void pace_analyse_sensitivity(pace_decision *decision, const pace_terms *terms, pace_pool *pool);

/* The contender's cheapest option among those with the best status; on demand if none has a
 * price. */
const pace_option *pace_contender_best(const pace_contender *contender);

/* The name of the system or instance that this candidate's `input` belongs to; empty if none. */
const char *pace_subject_of(const pace_candidate *candidate, pace_input input);

/* With a budget and no deadline the fastest is chosen, and otherwise the cheapest. */
static inline bool pace_terms_want_speed(const pace_terms *terms) {
    return terms->budget > 0 && !(terms->deadline > 0);
}

static inline const pace_rate *pace_rate_on(const pace_candidate *candidate, pace_way way,
                                            const pace_terms *terms) {
    const pace_rate *rate = &candidate->rates[way];
    return terms->no_listings && rate->instead ? rate->instead : rate;
}

static inline bool pace_option_is(const pace_option *a, const pace_option *b) {
    return a->contender == b->contender && (!a->contender || a->way == b->way);
}

/* Both must have a contender. */
static inline bool pace_same_hardware(const pace_option *a, const pace_option *b) {
    return strcmp(a->contender->parts[0]->hardware, b->contender->parts[0]->hardware) == 0;
}

/* "renting big on spot" */
const char *pace_action_text(pace_pool *pool, const pace_option *option);

/* "31.7%", "50%" */
const char *pace_percent_text(pace_pool *pool, double share);

#endif

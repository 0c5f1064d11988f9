/* Sensitivity analysis: the smallest changes of the inputs that would change a decision.
 *
 * Each input is perturbed alone, and the choice is made again. Costs and times are monotonic in an
 * input, so a choice holds over one interval, whose ends are found by bisection. Changes are ranked
 * as factors: halving counts as much as doubling. */
#include "cost/plan/plan.h"

#include <math.h>
#include <stdlib.h>

enum { BISECTIONS = 32 };

/* A later input ranks first only if its change is below this fraction of an earlier one's. */
static const double tie = 1 - 1e-6;

typedef struct sensitivity_search {
    pace_decision *decision;
    const pace_terms *terms;
    pace_pool *pool;
    pace_list ranking; /* the feasible options, best first */
} sensitivity_search;

/* The parts of a contender that share a subject, and so change together. */
typedef struct subject_parts {
    const pace_contender *whole;
    pace_contender touched;
} subject_parts;

static double magnitude_of(const pace_sensitivity *found) {
    return fabs(log(found->perturbation.factor));
}

/* The logarithm of the largest factor that is valid for the input, and small enough to be
 * listed. */
static double max_change_of(const pace_decision *decision, const pace_terms *terms,
                            pace_input input, double direction) {
    const double limit =
        decision->sensitivity_count < PACE_MAX_SENSITIVITIES
            ? log(PACE_MAX_PERTURBATION)
            : tie * magnitude_of(&decision->sensitivities[PACE_MAX_SENSITIVITIES - 1]);
    if (input == PACE_INPUT_USE && direction > 0)
        return fmin(limit, -log(terms->use));
    return input == PACE_INPUT_PUE && direction < 0 ? fmin(limit, log(terms->pue)) : limit;
}

static int by_whole(const void *contender, const void *item) {
    const void *other = (*(subject_parts *const *)item)->whole;
    return (contender > other) - (contender < other);
}

static bool is_touched(const pace_contender *contender, pace_list affected) {
    return bsearch(contender, affected.items, (size_t)affected.count, sizeof(void *), by_whole);
}

/* Recomputes only the `affected` contenders, and compares them with the best unaffected option. */
static pace_option choice_after(const sensitivity_search *search,
                                const pace_perturbation *perturbation, pace_list affected) {
    if (affected.count == 0)
        return pace_decision_choice(search->decision, search->terms, perturbation);
    pace_option best = {0};
    for (int64_t i = 0; i < search->ranking.count && !best.contender; i++) {
        const pace_option *option = search->ranking.items[i];
        best = is_touched(option->contender, affected) ? best : *option;
    }
    for (int64_t i = 0; i < affected.count; i++) {
        const subject_parts *each = affected.items[i];
        for (pace_way way = 0; way < PACE_WAYS; way++) {
            const pace_option option = pace_option_perturbed(each->whole, &each->touched, way,
                                                             search->terms, perturbation);
            if (pace_option_beats(&option, &best, pace_terms_want_speed(search->terms)))
                best = option;
        }
    }
    return best;
}

static bool changes_choice(pace_sensitivity *found, const sensitivity_search *search,
                           pace_list affected, double change) {
    found->perturbation.factor = exp(change);
    found->choice = choice_after(search, &found->perturbation, affected);
    return !pace_option_is(&found->choice, &search->decision->choice);
}

static void insert(pace_decision *decision, const pace_sensitivity *found) {
    int place = decision->sensitivity_count < PACE_MAX_SENSITIVITIES ? decision->sensitivity_count++
                                                                     : PACE_MAX_SENSITIVITIES - 1;
    for (;
         place > 0 && magnitude_of(found) < tie * magnitude_of(&decision->sensitivities[place - 1]);
         place--)
        decision->sensitivities[place] = decision->sensitivities[place - 1];
    decision->sensitivities[place] = *found;
}

static void try_input(const sensitivity_search *search, pace_input input, const char *subject,
                      pace_list affected) {
    pace_decision *decision = search->decision;
    for (int direction = 1; direction >= -1; direction -= 2) {
        pace_sensitivity found = {{input, subject, 1}};
        double holds = 0,
               fails = direction * max_change_of(decision, search->terms, input, direction);
        if (!changes_choice(&found, search, affected, fails))
            continue;
        for (int i = 0; i < BISECTIONS; i++) {
            const double middle = (holds + fails) / 2;
            *(changes_choice(&found, search, affected, middle) ? &fails : &holds) = middle;
        }
        changes_choice(&found, search, affected, fails);
        insert(decision, &found);
    }
}

/* Adds the contender's subject_parts under each subject that it has for `input`. */
static void add_subjects(const sensitivity_search *search, pace_index *subjects,
                         const pace_contender *whole, pace_input input) {
    pace_index own = {0};
    for (int64_t i = 0; i < whole->part_count; i++)
        if (*pace_subject_of(whole->parts[i], input))
            pace_index_add(search->pool, &own, pace_subject_of(whole->parts[i], input),
                           whole->parts[i]);
    for (int64_t i = 0; i < own.count; i++) {
        subject_parts *each = pace_pool_take(search->pool, 1, sizeof *each);
        if (!each)
            return;
        *each = (subject_parts){whole, *whole};
        each->touched.parts = (const pace_candidate **)own.groups[i].members.items;
        each->touched.part_count = own.groups[i].members.count;
        for (pace_way way = 0; way < PACE_WAYS; way++)
            each->touched.options[way] = pace_option_of(&each->touched, way, search->terms, NULL);
        pace_index_add(search->pool, subjects, own.groups[i].key, each);
    }
}

/* The margin of a sum of times is at most the mean of theirs, weighted by time. */
static bool is_within_noise(const sensitivity_search *search, const pace_index_group *subject) {
    for (int64_t i = 0; i < subject->members.count; i++) {
        const pace_contender *touched = &((subject_parts *)subject->members.items[i])->touched;
        pace_sensitivity found = {{PACE_INPUT_TIME, subject->key}};
        double seconds = 0, uncertainty = 0;
        for (int64_t j = 0; j < touched->part_count; j++) {
            const pace_candidate *part = touched->parts[j];
            seconds += part->seconds.value;
            uncertainty +=
                part->seconds.value * (part->forecast ? 0 : fmax(0, part->row->seconds.margin));
        }
        const double margin = fmin(uncertainty / seconds, log(PACE_MAX_PERTURBATION));
        if (uncertainty > 0 && (changes_choice(&found, search, subject->members, margin) ||
                                changes_choice(&found, search, subject->members, -margin)))
            return true;
    }
    return false;
}

static void try_subjects(const sensitivity_search *search, pace_input input) {
    pace_decision *decision = search->decision;
    pace_index subjects = {0};
    for (int64_t i = 0; i < decision->contender_count; i++)
        add_subjects(search, &subjects, &decision->contenders[i], input);
    const pace_index_group *groups = subjects.groups;
    for (int own = 1; own >= 0; own--)
        for (int64_t i = 0; i < subjects.count; i++)
            if (is_touched(decision->choice.contender, groups[i].members) == own)
                try_input(search, input, groups[i].key, groups[i].members);
    for (int64_t i = 0;
         input == PACE_INPUT_TIME && decision->sensitivity_count > 0 && i < subjects.count; i++)
        decision->too_close = decision->too_close || is_within_noise(search, &groups[i]);
}

static int by_preference(const void *one, const void *other, void *terms) {
    const pace_option *a = *(pace_option *const *)one, *b = *(pace_option *const *)other;
    const bool by_speed = pace_terms_want_speed(terms);
    return pace_option_beats(b, a, by_speed) - pace_option_beats(a, b, by_speed);
}

/* Among equal changes, assumptions rank before measurements, and inputs of the chosen option before
 * those of the others. */
void pace_analyse_sensitivity(pace_decision *decision, const pace_terms *terms, pace_pool *pool) {
    sensitivity_search search = {decision, terms, pool};
    for (int64_t i = 0; i < decision->contender_count; i++)
        for (pace_way way = 0; way < PACE_WAYS; way++)
            if (decision->contenders[i].options[way].status == PACE_FEASIBLE)
                pace_list_add(pool, &search.ranking, &decision->contenders[i].options[way]);
    if (search.ranking.count == 0)
        return;
    qsort_r(search.ranking.items, (size_t)search.ranking.count, sizeof(void *), by_preference,
            (void *)terms);
    for (pace_input input = 0; input < PACE_INPUTS; input++) {
        if (input == PACE_INPUT_TIME) /* which is the last */
            decision->assumption = decision->sensitivities[0];
        if (input < PACE_INPUT_PRICE)
            try_input(&search, input, "", (pace_list){0});
        else
            try_subjects(&search, input);
    }
}

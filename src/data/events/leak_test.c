/* Tells whether one column gives the label away, by the best rule on that column alone: a label for
 * each of a few values, or for the numbers within a range, and one for blanks. */
#include "base/order.h"
#include "data/events/leaks.h"

#include <math.h>

enum {
    /* A rule gives the label away if it errs at most once for this many events of the rarer label.
     * Counted so, a rare label is not "told" by always saying no. */
    EVENTS_PER_ERROR = 25,
    /* A status column lags. So where some values all but prove the rarer label, an event of that
     * label which lacks them counts for less. */
    EVENTS_PER_MISS = 4,
    MIN_EVENTS = 50,
    MIN_OF_A_LABEL = 10,
    FEW_VALUES = 35, /* a category's places, its other values, a blank, and no row */
};

static const double least_odds_against_luck = 1e4;

/* These lie above every encoded number, and belong to no range. */
static const double blank = 1000, no_row = 2000;

/* Which of an event's two nodes a column of theirs is read from. A label such as fraud may follow
 * from either one, which the larger or the smaller value shows. */
typedef enum view { OF_SOURCE, OF_DESTINATION, OF_LARGER, OF_SMALLER, VIEWS } view;

typedef struct rule {
    int64_t errors;
    double log_choices; /* of how many rules of its kind it is the best */
    int64_t misses;     /* those of the errors that count for less */
} rule;

static bool gives_away(rule found, int64_t rarer) {
    return (found.errors - found.misses) * EVENTS_PER_ERROR + found.misses * EVENTS_PER_MISS <=
           rarer;
}

static double value_in(const float *row, pace_encoded_column column) {
    const float *values = row + column.first;
    if (column.flags_blanks && values[column.width - 1] != 0)
        return blank;
    if (!column.is_category)
        return column.width > 0 && !isnan(values[0]) ? values[0] : 0;
    int64_t place = 0;
    while (place < column.width && values[place] == 0)
        place++;
    return (double)place;
}

static double value_of_node(const pace_events *events, uint32_t node, pace_encoded_column column) {
    const float *row = events->node_features + node * events->node_feature_count;
    return row[events->node_feature_count - 1] == 0 ? no_row : value_in(row, column);
}

static double value_of(const pace_events *events, int64_t event, pace_encoded_column column,
                       view side) {
    if (!column.is_of_nodes)
        return value_in(events->features + event * events->feature_count, column);
    const double source = value_of_node(events, events->list[event].source, column);
    const double destination = value_of_node(events, events->list[event].destination, column);
    if (side <= OF_DESTINATION)
        return side == OF_SOURCE ? source : destination;
    return side == OF_LARGER ? fmax(source, destination) : fmin(source, destination);
}

/* Sorts each label's values, and walks the distinct ones. The best range for a label is the stretch
 * in which it outnumbers the other by the most. */
static rule best_rule(double *const values[2], const int64_t ends[2], bool has_order) {
    for (int label = 0; label < 2; label++)
        pace_sort_numbers(values[label], ends[label]);
    int64_t next[2] = {0}, ranged[2] = {0}, lead[2] = {0}, best_lead[2] = {0};
    int64_t distinct = 0, common_distinct = 0, by_value = 0, misses = 0, beside_range = 0;
    const int rare = ends[1] <= ends[0];
    for (; next[0] < ends[0] || next[1] < ends[1]; distinct++) {
        const double value = fmin(next[0] < ends[0] ? values[0][next[0]] : INFINITY,
                                  next[1] < ends[1] ? values[1][next[1]] : INFINITY);
        int64_t counts[2] = {0};
        for (int label = 0; label < 2; label++)
            for (; next[label] < ends[label] && values[label][next[label]] == value; next[label]++)
                counts[label]++;
        by_value += pace_min(counts[0], counts[1]);
        misses += counts[rare] <= counts[!rare] ? counts[rare] : 0;
        common_distinct += counts[!rare] > 0;
        beside_range += value >= blank ? pace_min(counts[0], counts[1]) : 0;
        for (int label = 0; label < 2 && value < blank; label++) {
            ranged[label] += counts[label];
            lead[label] = pace_max(0, lead[label] + counts[label] - counts[!label]);
            best_lead[label] = pace_max(best_lead[label], lead[label]);
        }
    }
    const rule each = {by_value, (double)distinct * M_LN2, misses};
    const rule range = {beside_range + pace_min(ranged[0] - best_lead[0], ranged[1] - best_lead[1]),
                        log(2 * (double)distinct)};
    if (!has_order)
        return each;
    return common_distinct > FEW_VALUES || gives_away(range, ends[rare]) ? range : each;
}

/* Sorting every event once a column would take longer than reading the log. A rule that gives the
 * label away also does well on a few events of each label. */
static bool passes_screen(const pace_label_stats *stats, pace_encoded_column column, view side) {
    double values[2][PACE_SCREENED];
    const int64_t count = stats->screened_count;
    for (int label = 0; label < 2; label++)
        for (int64_t i = 0; i < count; i++)
            values[label][i] = value_of(stats->events, stats->screened[label][i], column, side);
    const rule found = best_rule((double *[]){values[0], values[1]}, (int64_t[]){count, count},
                                 !column.is_category);
    return found.errors * 3 <= count;
}

/* The log of the number of ways to choose `some` of `all`. */
static double log_ways(double all, double some) {
    int sign = 0;
    return lgamma_r(all + 1, &sign) - lgamma_r(some + 1, &sign) - lgamma_r(all - some + 1, &sign);
}

/* Of all ways to deal out the labels, few are told by some rule with that few errors. */
static bool is_beyond_luck(const pace_label_stats *stats, rule found, int64_t tries) {
    const int rarer = stats->independent[1] < stats->independent[0];
    const double all = (double)(stats->independent[0] + stats->independent[1]);
    const double some = (double)stats->independent[rarer];
    const double errors =
        (double)found.errors * some / (double)pace_min(stats->counts[0], stats->counts[1]);
    return log_ways(all, some) - log_ways(all, errors) - found.log_choices >=
           log(least_odds_against_luck * (double)tries);
}

pace_status pace_column_leaks_label(bool *leaks, const pace_label_stats *stats,
                                    pace_encoded_column column, int64_t rivals, pace_error *error) {
    const pace_events *events = stats->events;
    const int64_t all = stats->counts[0] + stats->counts[1];
    const int64_t rarer = pace_min(stats->counts[0], stats->counts[1]);
    const view views = column.is_of_nodes ? VIEWS : OF_DESTINATION;
    *leaks = false;
    if (all < MIN_EVENTS || rarer < MIN_OF_A_LABEL)
        return PACE_OK;
    for (view side = OF_SOURCE; side < views && !*leaks; side++) {
        if (!passes_screen(stats, column, side))
            continue;
        double *values = NULL;
        PACE_TRY(PACE_STORE_RESERVE(values, all, pace_events_room(events, "the labels"), error));
        double *next[] = {values, values + stats->counts[0]};
        for (int64_t i = events->begin; i < events->train_end; i++)
            if (events->labels[i] != PACE_UNLABELLED)
                *next[events->labels[i]]++ = value_of(events, i, column, side);
        const rule found =
            best_rule((double *[]){values, next[0]}, stats->counts, !column.is_category);
        pace_store_free(values);
        *leaks = gives_away(found, rarer) && is_beyond_luck(stats, found, rivals);
    }
    return PACE_OK;
}

/* Where a label belongs to a node, its thousand events are one witness and not a thousand. So only
 * an event counts whose node had no label before, or the other; at the end that gives fewer. */
static pace_status count_independent(pace_label_stats *stats, pace_error *error) {
    const pace_events *events = stats->events;
    int8_t *latest = NULL; /* [node][end] its label plus one */
    PACE_TRY(PACE_STORE_RESERVE(latest, 2 * events->node_count,
                                pace_events_room(events, "the labels"), error));
    int64_t counts[2][2] = {{0}};
    for (int64_t i = events->begin; i < events->train_end; i++) {
        const int8_t label = events->labels[i];
        const int64_t nodes[] = {events->list[i].source, events->list[i].destination};
        for (int end = 0; end < 2 && label != PACE_UNLABELLED; end++) {
            counts[end][label] += latest[2 * nodes[end] + end] != label + 1;
            latest[2 * nodes[end] + end] = (int8_t)(label + 1);
        }
    }
    pace_store_free(latest);
    const int end = counts[1][0] + counts[1][1] < counts[0][0] + counts[0][1];
    memcpy(stats->independent, counts[end], sizeof stats->independent);
    return PACE_OK;
}

pace_status pace_label_stats_complete(pace_label_stats *stats, pace_error *error) {
    const pace_events *events = stats->events;
    const int64_t wanted = pace_min(PACE_SCREENED, pace_min(stats->counts[0], stats->counts[1]));
    int64_t seen[2] = {0}, taken[2] = {0};
    for (int64_t i = events->begin; i < events->train_end; i++) {
        const int8_t label = events->labels[i];
        if (label != PACE_UNLABELLED &&
            ++seen[label] * wanted > taken[label] * stats->counts[label])
            stats->screened[label][taken[label]++] = i;
    }
    stats->screened_count = wanted;
    return count_independent(stats, error);
}

/* A column is tested by the best rule on it alone: a label for each of a few values, or for the
 * numbers within a range, and one for blanks. */
#include "data/events/leaks.h"

#include "base/order.h"
#include "data/events/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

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

/* A column of the log or of the table of nodes, as the model gets it. */
typedef struct encoded_column {
    bool is_of_nodes;
    bool is_category;
    bool flags_blanks;
    int64_t first, width; /* among the encoded values; a width of 0 for just having a node's row */
} encoded_column;

/* The labelled training events, in the few figures that judging a column needs. */
enum { SCREENED = 256 };
typedef struct label_stats {
    const pace_events *events;
    int64_t counts[2];      /* of each label */
    int64_t independent[2]; /* of those, the ones that do not just repeat their node's label */
    int64_t screened[2][SCREENED];
    int64_t screened_count; /* of each label, spread evenly over training */
} label_stats;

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

static double value_in(const float *row, encoded_column column) {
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

static double value_of_node(const pace_events *events, uint32_t node, encoded_column column) {
    const float *row = events->node_features + node * events->node_feature_count;
    return row[events->node_feature_count - 1] == 0 ? no_row : value_in(row, column);
}

static double value_of(const pace_events *events, int64_t event, encoded_column column, view side) {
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
static bool passes_screen(const label_stats *stats, encoded_column column, view side) {
    double values[2][SCREENED];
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
static bool is_beyond_luck(const label_stats *stats, rule found, int64_t tries) {
    const int rarer = stats->independent[1] < stats->independent[0];
    const double all = (double)(stats->independent[0] + stats->independent[1]);
    const double some = (double)stats->independent[rarer];
    const double errors =
        (double)found.errors * some / (double)pace_min(stats->counts[0], stats->counts[1]);
    return log_ways(all, some) - log_ways(all, errors) - found.log_choices >=
           log(least_odds_against_luck * (double)tries);
}

/* Whether a rule on this column alone tells nearly every label, where luck could not have made it
 * so among `rivals` columns. */
static pace_status test_column(bool *leaks, const label_stats *stats, encoded_column column,
                               int64_t rivals, pace_error *error) {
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
static pace_status count_independent(label_stats *stats, pace_error *error) {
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

static void choose_screened(label_stats *stats) {
    const pace_events *events = stats->events;
    const int64_t wanted = pace_min(SCREENED, pace_min(stats->counts[0], stats->counts[1]));
    int64_t seen[2] = {0}, taken[2] = {0};
    for (int64_t i = events->begin; i < events->train_end; i++) {
        const int8_t label = events->labels[i];
        if (label != PACE_UNLABELLED &&
            ++seen[label] * wanted > taken[label] * stats->counts[label])
            stats->screened[label][taken[label]++] = i;
    }
    stats->screened_count = wanted;
}

typedef struct leak_search {
    label_stats stats;
    const pace_events_request *request;
    pace_events_options options;
    const json_t *schemas[2]; /* of the log, and of the nodes or NULL */
    bool *leaks[2];           /* [column] */
    int64_t counts[2];        /* of those that do */
    pace_excerpt label;
} leak_search;

enum { LONGEST_LIST = 224 }; /* bytes, so that three lists fit in a message */

/* Whether a flag can give the column by its header, within the shell's single quotes. */
static bool has_usable_name(const json_t *schema, int64_t column) {
    const pace_cell name = pace_schema_name(schema, column);
    for (int64_t i = 0; i < pace_schema_width(schema); i++)
        if (i != column && pace_cell_equals(pace_schema_name(schema, i), name))
            return false;
    return !strpbrk(name.text, ",'") && name.text[strspn(name.text, "0123456789-")] != '\0' &&
           !pace_cell_is_one_of(name, "none");
}

static bool is_listed(const leak_search *state, int table, int64_t column, bool only_leaks) {
    return pace_role_is_feature(pace_schema_role(state->schemas[table], column)) &&
           (only_leaks ? state->leaks[table][column] : table == 0 || state->counts[table] > 0);
}

/* The columns that leak, or else all features that --features must name to keep them. */
static pace_phrase list_columns(const leak_search *state, bool only_leaks, bool by_name) {
    pace_phrase list = {0};
    for (int table = 0; table < 2; table++) {
        const json_t *schema = state->schemas[table];
        for (int64_t i = 0; i < pace_schema_width(schema) && list.length < LONGEST_LIST; i++) {
            if (!is_listed(state, table, i, only_leaks))
                continue;
            const pace_cell name = pace_schema_name(schema, i);
            const bool is_named = by_name && has_usable_name(schema, i);
            const bool needs_prefix =
                table == 1 && (!is_named || pace_schema_find_name(state->schemas[0], name) >= 0);
            pace_phrase_add(&list, "%s%s", list.length > 0 ? "," : "",
                            needs_prefix ? PACE_NODE_PREFIX : "");
            const int64_t first = i;
            while (!by_name && is_listed(state, table, i + 1, only_leaks))
                i++;
            if (is_named)
                pace_phrase_add(&list, "%s", name.text);
            else
                pace_phrase_add(&list, i > first ? "%" PRId64 "-%" PRId64 : "%" PRId64, first + 1,
                                i + 1);
        }
    }
    return by_name && list.length >= LONGEST_LIST ? list_columns(state, only_leaks, false) : list;
}

/* A flag's value as a shell takes it: `earlier`, unless that is NULL, and then the columns. */
static pace_phrase flag_value(const char *earlier, pace_phrase columns) {
    pace_phrase list = {0}, quoted = {0};
    pace_phrase_add(&list, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", columns.text);
    pace_phrase_add(&quoted, "'%s'", list.text);
    for (const char *at = list.text; *at; at++)
        if (!pace_is_letter(*at) && !pace_is_digit(*at) && !strchr(",:._-", *at))
            return quoted;
    return list;
}

static pace_phrase name_leaks(const leak_search *state) {
    pace_phrase names = {0};
    for (int table = 0; table < 2; table++) {
        for (int64_t i = 0; i < pace_schema_width(state->schemas[table]); i++) {
            const pace_cell name = pace_schema_name(state->schemas[table], i);
            if (!state->leaks[table][i])
                continue;
            pace_phrase_add(&names, "%s%s", names.length > 0 ? ", " : "",
                            table == 1 ? "the nodes' " : "");
            if (name.length > 0)
                pace_phrase_add(&names, "%s", pace_cell_quote(name).text);
            else
                pace_phrase_add(&names, "column %" PRId64, i + 1);
        }
    }
    if (names.length >= LONGEST_LIST) {
        names = (pace_phrase){0};
        pace_phrase_add(&names, "%s columns",
                        pace_format_integer(state->counts[0] + state->counts[1]).text);
    }
    return names;
}

static pace_status refuse(const leak_search *state, bool rows_leak, pace_error *error) {
    const bool is_one = state->counts[0] + state->counts[1] == 1;
    const pace_phrase ignore = flag_value(state->options.ignore, list_columns(state, true, true));
    const pace_phrase all = flag_value(NULL, list_columns(state, false, true));
    const char *them = is_one ? "it" : "them";
    if (rows_leak)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: whether a node has a row in --node-features alone gives the label %s "
                         "away. Give every node a row or leave the table out; if it is meant so, "
                         "set --features %s",
                         pace_log_name(state->request->path), state->label.text, all.text);
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: %s%s alone gives the label %s away in training. If that is target "
                     "leakage, leave %s out%s with --ignore %s; if %s known when an event is "
                     "scored, keep %s with --features %s",
                     pace_log_name(state->request->path), is_one ? "" : "each of ",
                     name_leaks(state).text, state->label.text, them,
                     state->request->config ? " of a new run" : "", ignore.text,
                     is_one ? "it is" : "they are", them, all.text);
}

static pace_status find_leaks(leak_search *state, int table, int64_t rivals, pace_error *error) {
    pace_feature *features = NULL;
    int64_t count = 0, width = 0;
    const pace_events *events = state->stats.events;
    pace_status status =
        pace_features_of_schema(&features, &count, &width, state->schemas[table], error);
    if (status == PACE_OK &&
        width != (table ? events->node_feature_count - 1 : events->feature_count))
        status = PACE_FAIL(error, PACE_ERROR_INPUT, "%s is damaged: it miscounts the features",
                           pace_log_name(state->request->path));
    for (int64_t i = 0, first = 0; i < count && status == PACE_OK; first += features[i++].width) {
        const encoded_column encoded = {table == 1, features[i].role == PACE_ROLE_CATEGORY,
                                        features[i].flags_blanks, first, features[i].width};
        bool *leaks = &state->leaks[table][features[i].column];
        if (encoded.width > 0)
            status = test_column(leaks, &state->stats, encoded, rivals, error);
        state->counts[table] += *leaks;
    }
    pace_features_free(features, count);
    return status;
}

/* Under --from, the flag has been checked against the run's features. */
static bool is_trusted(const leak_search *state, int table) {
    return !state->schemas[table] ||
           json_is_true(json_object_get(state->schemas[table], "features_are_named")) ||
           (state->options.features && (table == 0 || state->request->config));
}

static pace_status check_features(leak_search *state, pace_error *error) {
    int64_t rivals = 1;
    for (int table = 0; table < 2; table++) {
        const int64_t width = pace_schema_width(state->schemas[table]);
        if (!(state->leaks[table] = pace_allocate(width + 1, sizeof(bool), "the columns", error)))
            return PACE_ERROR_MEMORY;
        for (int64_t i = 0; i < width; i++)
            rivals += pace_role_is_feature(pace_schema_role(state->schemas[table], i));
    }
    choose_screened(&state->stats);
    PACE_TRY(count_independent(&state->stats, error));
    bool rows_leak = false;
    if (!is_trusted(state, 1))
        PACE_TRY(test_column(&rows_leak, &state->stats, (encoded_column){.is_of_nodes = true},
                             rivals, error));
    for (int table = 0; table < 2; table++)
        if (!is_trusted(state, table))
            PACE_TRY(find_leaks(state, table, rivals, error));
    if (state->counts[0] + state->counts[1] == 0 && !rows_leak)
        return PACE_OK;
    const bool only_rows_leak = rows_leak && state->counts[0] == 0;
    state->counts[1] += rows_leak && state->counts[1] == 0;
    return refuse(state, only_rows_leak, error);
}

static pace_status check_values(const leak_search *state, pace_error *error) {
    const int64_t *counts = state->stats.counts;
    const json_t *values = json_object_get(state->stats.events->label_schema, "values");
    const char *absent = json_string_value(json_array_get(values, counts[0] > 0));
    /* A run that goes on has learnt its label already, and a quiet week may lack one value. */
    if ((counts[0] > 0 && counts[1] > 0) || state->request->config)
        return PACE_OK;
    const bool has_any = counts[0] + counts[1] > 0 && absent;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: no training event has %s%s in column %s, so --label cannot be learnt. "
                     "Training takes the earliest events: give it more with a smaller "
                     "--val-fraction and --test-fraction, or leave the flag out",
                     pace_log_name(state->request->path), has_any ? "the value " : "a value",
                     has_any ? pace_cell_quote(pace_cell_of(absent)).text : "", state->label.text);
}

pace_status pace_labels_check(const pace_events *events, const pace_events_request *request,
                              pace_error *error) {
    leak_search state = {{events}, request, .schemas = {events->schema, events->node_schema}};
    PACE_TRY(pace_options_copy(&state.options, sizeof state.options, request->options, error));
    if (!events->labels && state.options.label)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: --label cannot be learnt, since its column has not two values in "
                         "training; name another, or leave the flag out",
                         pace_log_name(request->path));
    if (!events->labels)
        return PACE_OK;
    const int64_t column = json_integer_value(json_object_get(events->label_schema, "column"));
    state.label = pace_cell_quote(pace_schema_name(events->schema, column));
    if (pace_schema_name(events->schema, column).length == 0)
        snprintf(state.label.text, sizeof state.label.text, "%" PRId64, column + 1);
    for (int64_t i = events->begin; i < events->train_end; i++)
        if (events->labels[i] != PACE_UNLABELLED)
            state.stats.counts[events->labels[i]]++;
    PACE_TRY(check_values(&state, error));
    const pace_status status = check_features(&state, error);
    free(state.leaks[0]);
    free(state.leaks[1]);
    return status;
}

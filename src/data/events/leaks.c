#include "data/events/leaks.h"

#include "base/memory.h"
#include "data/events/reader.h"
#include "io/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct leak_search {
    pace_label_stats stats;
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

static const char *quote_for(const char *list) {
    for (const char *at = list; *at; at++)
        if (!pace_is_letter(*at) && !pace_is_digit(*at) && !strchr(",:._-", *at))
            return "'";
    return "";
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
    const pace_phrase leaks = list_columns(state, true, true),
                      all = list_columns(state, false, true);
    const char *them = is_one ? "it" : "them";
    pace_phrase ignore = {0};
    const char *earlier = state->options.ignore;
    pace_phrase_add(&ignore, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", leaks.text);
    const char *quote = quote_for(ignore.text);
    if (rows_leak)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: whether a node has a row in --node-features alone gives the label %s "
                         "away. Give every node a row or leave the table out; if it is meant so, "
                         "set --features %s%s%s",
                         pace_log_name(state->request->path), state->label.text,
                         quote_for(all.text), all.text, quote_for(all.text));
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s: %s%s alone gives the label %s away in training. If that is target "
                     "leakage, leave %s out%s with --ignore %s%s%s; if %s known when an event is "
                     "scored, keep %s "
                     "with --features %s%s%s",
                     pace_log_name(state->request->path), is_one ? "" : "each of ",
                     name_leaks(state).text, state->label.text, them,
                     state->request->config ? " of a new run" : "", quote, ignore.text, quote,
                     is_one ? "it is" : "they are", them, quote_for(all.text), all.text,
                     quote_for(all.text));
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
        const pace_encoded_column encoded = {table == 1, features[i].role == PACE_ROLE_CATEGORY,
                                             features[i].flags_blanks, first, features[i].width};
        bool *leaks = &state->leaks[table][features[i].column];
        if (encoded.width > 0)
            status = pace_column_leaks_label(leaks, &state->stats, encoded, rivals, error);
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
    PACE_TRY(pace_label_stats_complete(&state->stats, error));
    bool rows_leak = false;
    if (!is_trusted(state, 1))
        PACE_TRY(pace_column_leaks_label(
            &rows_leak, &state->stats, (pace_encoded_column){.is_of_nodes = true}, rivals, error));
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

/* The lines of `paceline serve`. docs/live.md lists them. */
#include "data/events/json_event.h"
#include "inference/tgn/ingest.h"
#include "inference/tgn/labels.h"
#include "inference/tgn/table.h"
#include "io/json.h"

#include <stdlib.h>

typedef struct pace_replier {
    pace_json_event_reader reader;
    FILE *out; /* into `text` */
    char *text;
    size_t size;
    bool is_late; /* the line at hand, */
    int8_t label; /* and its label */
} pace_replier;

void pace_replier_free(pace_replier *replier) {
    if (!replier)
        return;
    pace_json_event_reader_free(&replier->reader);
    if (replier->out)
        fclose(replier->out);
    free(replier->text);
    free(replier);
}
PACE_DEFINE_AUTO(pace_replier)

static pace_status open_replier(pace_live *live, pace_error *error) {
    PACE_AUTO(pace_replier) replier = pace_allocate(1, sizeof *replier, "the replies", error);
    if (!replier || !(replier->out = open_memstream(&replier->text, &replier->size)))
        return PACE_OUT_OF_MEMORY(error);
    PACE_TRY(pace_json_event_reader_open(&replier->reader, live->state.events->schema, error));
    live->replier = PACE_STEAL(replier);
    return PACE_OK;
}

static void print_number(FILE *out, float number) {
    pace_result_buffer buffer;
    const char *digits = pace_result_digits(number, PACE_FLOAT_DECIMALS, &buffer);
    fputs(digits ? digits : "null", out);
}

static pace_status read_switch(const json_t *line, const char *key, bool *value,
                               pace_error *error) {
    const json_t *given = json_object_get(line, key);
    if (given && !json_is_boolean(given))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "\"%s\" must be true or false", key);
    *value = given ? json_is_true(given) : *value;
    return PACE_OK;
}

static pace_status check_time(pace_live *live, int64_t time, int64_t earliest, pace_error *error) {
    live->replier->is_late = time < earliest;
    return pace_live_check_time(live, time, earliest, "the time", error);
}

static pace_status read_ends(pace_live *live, const json_t *line, pace_id ids[2],
                             pace_spelling spare[2], pace_error *error) {
    static const char *const names[] = {"source", "destination"};
    for (int end = 0; end < 2; end++) {
        const json_t *value =
            pace_json_event_field(&live->replier->reader, line, PACE_ROLE_SOURCE + end);
        const char *text = NULL;
        PACE_TRY(pace_json_event_text(&text, value, names[end], &spare[end], error));
        ids[end] =
            (pace_id){pace_cell_trim(pace_cell_of(text)), end && live->state.events->bipartite};
        if (ids[end].text.length == 0)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "the %s is blank", names[end]);
        const char *fault =
            pace_id_fault(ids[end].text, pace_schema_id_rules(live->state.events->schema));
        if (fault)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "the %s %s %s", names[end],
                             pace_cell_quote(ids[end].text).text, fault);
    }
    return PACE_OK;
}

static pace_status score_link(pace_live *live, pace_event event, bool takes_in, float scores[2],
                              pace_error *error) {
    const pace_events one = {.list = &event,
                             .count = 1,
                             .features = live->replier->reader.encoded,
                             .labels = &live->replier->label,
                             .feature_count = live->state.events->feature_count};
    return pace_live_score(live, &one, takes_in, scores, error);
}

static pace_status add_event(pace_live *live, const pace_id ids[2], pace_event *event,
                             float scores[2], pace_error *error) {
    if (event->source == PACE_NO_NODE)
        PACE_TRY(pace_events_add_node(live->state.events, ids[0], &event->source, error));
    if (event->destination == PACE_NO_NODE)
        PACE_TRY(pace_events_add_node(live->state.events, ids[1], &event->destination, error));
    return score_link(live, *event, true, scores, error);
}

/* `*hash` is 0 if the line has no id, or if the model reads the log's column of that name. */
static pace_status read_id(uint64_t *hash, pace_live *live, const json_t *line, pace_error *error) {
    const json_t *id = json_object_get(line, "id");
    const char *text = NULL;
    pace_spelling spare;
    PACE_AUTO_FREE char *dumped = NULL;
    *hash = 0;
    if (!id || json_is_null(id) || json_is_true(json_object_get(live->replier->reader.keys, "id")))
        return PACE_OK;
    if (json_is_string(id) || json_is_number(id))
        PACE_TRY(pace_json_event_text(&text, id, "id", &spare, error));
    else
        dumped = pace_json_dump(id, JSON_ENCODE_ANY | JSON_SORT_KEYS);
    text = text ? text : dumped;
    if (!text)
        return PACE_OUT_OF_MEMORY(error);
    *hash = pace_hash_words(0, text, (int64_t)strlen(text));
    return pace_receipts_prepare(&live->state.receipts, error);
}

static pace_status give_label(pace_live *live, pace_late_label label, pace_error *error) {
    int64_t changed = 0;
    if ((live->replier->is_late = !pace_live_awaits_label(live, label.time)))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "the event is older than the %s that the state keeps for labels",
                         pace_live_horizon_text(live).text);
    PACE_TRY(pace_live_add_labels(&changed, live, (pace_late_labels){&label, 1}, error));
    fprintf(live->replier->out, "\"labelled\": %lld, ", (long long)changed);
    return PACE_OK;
}

/* A positive label is taken. A negative one may be older than a chargeback that came since. */
static pace_status repeat(pace_live *live, const pace_receipt *earlier, pace_event event,
                          pace_receipt *receipt, pace_error *error) {
    if (event.source == PACE_NO_NODE || event.destination == PACE_NO_NODE ||
        earlier->key != pace_event_key(live->state.events, event) ||
        earlier->features != receipt->features)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "this \"id\" came with a different event, at %s; give each event its own",
                         pace_time_format(earlier->time, live->state.clock).text);
    if (live->state.events->keeps_labels && live->replier->label == 1 &&
        pace_live_awaits_label(live, earlier->time))
        PACE_TRY(give_label(
            live, (pace_late_label){earlier->time, earlier->key, earlier->features, .value = 1},
            error));
    *receipt = *earlier;
    fputs("\"repeated\": true, ", live->replier->out);
    return PACE_OK;
}

static pace_status read_label(pace_live *live, const json_t *line, pace_error *error) {
    pace_replier *replier = live->replier;
    return pace_json_event_label(&replier->label, &replier->reader,
                                 json_object_get(live->run.config, "label"), line, error);
}

/* Takes the event in, unless its id shows that it has been. The receipt has its scores. */
static pace_status take_in(pace_live *live, const json_t *line, const pace_id ids[2],
                           pace_event event, pace_receipt *receipt, pace_error *error) {
    pace_tgn_state *state = &live->state;
    const bool is_last = event.time >= pace_live_now(live);
    if (state->events->keeps_labels)
        PACE_TRY(read_label(live, line, error));
    PACE_TRY(read_id(&receipt->id, live, line, error));
    if (receipt->id) {
        const pace_receipt *earlier = pace_receipts_find(&state->receipts, receipt->id);
        receipt->features = pace_hash_words(0, live->replier->reader.encoded,
                                            state->events->feature_count * (int64_t)sizeof(float));
        if (earlier)
            return repeat(live, earlier, event, receipt, error);
    }
    PACE_TRY(check_time(live, event.time, pace_lateness_earliest(live), error));
    PACE_TRY(pace_live_begin_transaction(live, event.time, true, error));
    PACE_TRY(pace_live_end_transaction(live, add_event(live, ids, &event, receipt->scores, error)));
    if (is_last)
        pace_state_set_last_id(state, json_object_get(line, "id"));
    receipt->key = pace_event_key(state->events, event);
    receipt->time = event.time;
    if (receipt->id)
        pace_receipts_add(&state->receipts, *receipt);
    return PACE_OK;
}

/* An end that the state lacks is PACE_NO_NODE. The ids' texts are in `spare` or in the line. A time
 * that is not needed is that of a question, and is checked here. */
static pace_status read_event(pace_event *event, pace_id ids[2], pace_spelling spare[2],
                              pace_live *live, const json_t *line, bool needs_time,
                              pace_error *error) {
    const char *text = NULL;
    pace_time_spelling spelling;
    PACE_TRY(
        pace_json_event_time(&text, &spelling, &live->replier->reader, line, &spare[0], error));
    if (!text && needs_time)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the line has no \"time\"");
    PACE_TRY(pace_live_parse_time(live, text, spelling, &event->time, error));
    if (text && !needs_time)
        PACE_TRY(check_time(live, event->time, pace_lateness_earliest(live), error));
    PACE_TRY(read_ends(live, line, ids, spare, error));
    PACE_TRY(pace_ids_find(&live->state.events->ids, ids[0], &event->source, error));
    return pace_ids_find(&live->state.events->ids, ids[1], &event->destination, error);
}

static pace_status score(pace_live *live, const json_t *line, pace_error *error) {
    pace_id ids[2];
    pace_spelling spare[2];
    pace_event event;
    pace_receipt receipt = {0};
    bool takes_in = true;
    PACE_TRY(read_switch(line, "update", &takes_in, error));
    PACE_TRY(read_event(&event, ids, spare, live, line, takes_in, error));
    if (takes_in || live->run.settings.label)
        PACE_TRY(pace_json_event_features(&live->replier->reader, line, error));
    PACE_TRY(takes_in ? take_in(live, line, ids, event, &receipt, error)
                      : score_link(live, event, false, receipt.scores, error));
    for (int64_t i = 0; i < pace_live_score_count(live); i++) {
        fputs(i == 0 ? "\"probability\": " : "\"label_probability\": ", live->replier->out);
        print_number(live->replier->out, receipt.scores[i]);
        fputs(", ", live->replier->out);
    }
    return PACE_OK;
}

/* By its source, destination and time, or if the line has no source, by its id. */
static pace_status find_labelled(pace_late_label *label, pace_live *live, const json_t *line,
                                 pace_error *error) {
    const pace_json_event_reader *reader = &live->replier->reader;
    uint64_t id = 0;
    if (!pace_json_event_field(reader, line, PACE_ROLE_SOURCE))
        PACE_TRY(read_id(&id, live, line, error));
    if (id) {
        const pace_receipt *receipt = pace_receipts_find(&live->state.receipts, id);
        if (!receipt)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "this \"id\" is not among the latest %s that came with events; give "
                             "the event's source, destination and time",
                             pace_format_integer(PACE_MAX_RECEIPTS).text);
        *label = (pace_late_label){receipt->time, receipt->key, receipt->features};
        return PACE_OK;
    }
    pace_event event;
    pace_id ids[2];
    pace_spelling spare[2];
    PACE_TRY(read_event(&event, ids, spare, live, line, true, error));
    *label = (pace_late_label){event.time};
    if (event.source != PACE_NO_NODE && event.destination != PACE_NO_NODE)
        label->key = pace_event_key(live->state.events, event);
    return PACE_OK;
}

static pace_status add_label(pace_live *live, const json_t *line, pace_error *error) {
    pace_late_label label;
    PACE_TRY(pace_live_check_labels(live, error));
    PACE_TRY(read_label(live, line, error));
    if (live->replier->label == PACE_UNLABELLED)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the line has no \"label\"");
    PACE_TRY(find_labelled(&label, live, line, error));
    label.value = live->replier->label;
    return give_label(live, label, error);
}

/* The request for one node, whose texts are in `spare` or in the line. Its time is rewritten in
 * nanoseconds, since a request has no room for how the line spelled it. */
static pace_status read_request(pace_live *live, const json_t *line, const json_t *node,
                                pace_live_request *request, pace_spelling spare[2], const char **id,
                                pace_error *error) {
    static const pace_events_options exact = {sizeof exact, .time_unit = "ns"};
    int64_t time = 0;
    pace_time_spelling spelling;
    *request = (pace_live_request){sizeof *request, .nodes = id, .node_count = 1, .events = &exact};
    PACE_TRY(pace_json_event_time(&request->at, &spelling, &live->replier->reader, line, &spare[0],
                                  error));
    PACE_TRY(pace_live_parse_time(live, request->at, spelling, &time, error));
    if (request->at)
        PACE_TRY(check_time(live, time, pace_live_now(live), error));
    pace_clock_form form = live->state.clock;
    form.unit = pace_time_unit_named(pace_cell_of(exact.time_unit));
    if (request->at)
        request->at =
            memcpy(spare[0].text, pace_time_format(time, form).text, sizeof(pace_time_text));
    return pace_json_event_text(id, node, "source\" or \"node", &spare[1], error);
}

/* `*out` stays NULL if the line has no such list. */
static pace_status read_list(const pace_live_list **out, pace_pool *pool, const json_t *line,
                             const char *key, pace_error *error) {
    const json_t *given = json_object_get(line, key);
    if (!given || json_is_null(given))
        return PACE_OK;
    if (!json_is_array(given))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "\"%s\" must be a list of ids", key);
    const size_t count = json_array_size(given);
    pace_live_list *list = pace_pool_take(pool, 1, sizeof *list);
    const char **ids = pace_pool_take(pool, (int64_t)count, sizeof *ids);
    for (size_t i = 0; ids && i < count; i++) {
        const json_t *id = json_array_get(given, i);
        pace_spelling spare;
        if (!json_is_string(id) && !json_is_number(id))
            return PACE_FAIL(error, PACE_ERROR_INPUT, "\"%s\" must be a list of ids", key);
        PACE_TRY(pace_json_event_text(&ids[i], id, key, &spare, error));
        ids[i] = json_is_string(id) ? ids[i] : pace_pool_keep(pool, strdup(ids[i]));
    }
    if (!list || pool->exhausted)
        return PACE_OUT_OF_MEMORY(error);
    *list = (pace_live_list){sizeof *list, .destinations = ids, .count = count};
    *out = list;
    return PACE_OK;
}

static pace_status recommend(pace_live *live, const json_t *line, pace_error *error) {
    const json_t *source = pace_json_event_field(&live->replier->reader, line, PACE_ROLE_SOURCE);
    const json_t *top = json_object_get(line, "top");
    pace_live_request request;
    pace_spelling spare[2];
    const char *id = NULL;
    PACE_TRY(read_request(live, line, source ? source : json_object_get(line, "node"), &request,
                          spare, &id, error));
    PACE_TRY(read_switch(line, "unmet", &request.unmet, error));
    PACE_TRY(read_switch(line, "exact", &request.exact, error));
    if (top && (request.top = json_integer_value(top)) < 1)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "\"top\" must be a whole number above 0");
    PACE_CLEANUP(pace_pool_free) pace_pool pool = {0};
    PACE_TRY(read_list(&request.candidates, &pool, line, "candidates", error));
    PACE_TRY(read_list(&request.exclude, &pool, line, "exclude", error));
    PACE_AUTO(pace_live_table) table = NULL;
    FILE *out = live->replier->out;
    PACE_TRY(pace_live_recommend(&table, live, &request, error));
    const pace_result_table view = pace_live_table_view(table, PACE_LIVE_JSON);
    if (((const pace_live_draft *)table)->queries.nodes->node == PACE_NO_NODE)
        fputs("\"new_source\": true, ", out);
    fputs("\"recommendations\": [", out);
    for (int64_t row = 0; row < table->rows; row++) {
        fputs(row > 0 ? ", " : "", out);
        pace_result_write_json_row(out, &view, row, 1);
    }
    fputs("], ", out);
    return PACE_OK;
}

static pace_status embed(pace_live *live, const json_t *line, pace_error *error) {
    const json_t *node = json_object_get(line, "node");
    pace_node_kind kind = PACE_NODE_ANY;
    while (!node && kind < PACE_NODE_DESTINATION)
        node = pace_json_event_field(&live->replier->reader, line,
                                     ++kind == PACE_NODE_SOURCE ? PACE_ROLE_SOURCE
                                                                : PACE_ROLE_DESTINATION);
    pace_live_request request;
    pace_spelling spare[2];
    const char *id = NULL;
    PACE_TRY(read_request(live, line, node, &request, spare, &id, error));
    request.kind = kind;
    PACE_AUTO(pace_live_table) table = NULL;
    FILE *out = live->replier->out;
    PACE_TRY(pace_live_embed(&table, live, &request, error));
    for (int64_t i = 0; i < table->number_columns; i++) {
        fputs(i > 0 ? ", " : "\"embedding\": [", out);
        print_number(out, table->numbers[i]);
    }
    fputs("], ", out);
    return PACE_OK;
}

static pace_status print_value(FILE *out, const char *key, const json_t *value, pace_error *error) {
    PACE_AUTO_FREE char *text = pace_json_dump(value, JSON_ENCODE_ANY);
    if (!text)
        return PACE_OUT_OF_MEMORY(error);
    fprintf(out, "\"%s\": %s, ", key, text);
    return PACE_OK;
}

static pace_status report(pace_live *live, const json_t *line, pace_error *error) {
    (void)line;
    json_auto_t *position = pace_state_position(&live->state);
    PACE_TRY(print_value(live->replier->out, "last", json_object_get(position, "last"), error));
    fprintf(live->replier->out, "\"nodes\": %lld, ", (long long)live->state.events->node_count);
    return PACE_OK;
}

static pace_status save(pace_live *live, const json_t *line, pace_error *error) {
    PACE_TRY(pace_live_save(live, NULL, error));
    pace_path path = live->saver.to.path;
    pace_text_make_printable(path.text);
    fputs("\"saved\": ", live->replier->out);
    pace_result_write_json_text(live->replier->out, path.text);
    fputs(", ", live->replier->out);
    return report(live, line, error);
}

static pace_status carry_out(pace_live *live, const json_t *line, pace_error *error) {
    static const struct {
        const char *name;
        pace_status (*run)(pace_live *live, const json_t *line, pace_error *error);
        const char *keys[9]; /* besides those of an event */
    } operations[] = {{"score", score, {"id", "op", "update", "label"}},
                      {"label", add_label, {"id", "op", "label"}},
                      {"recommend",
                       recommend,
                       {"id", "op", "node", "top", "unmet", "candidates", "exclude", "exact"}},
                      {"embed", embed, {"id", "op", "node"}},
                      {"status", report, {"id", "op"}},
                      {"save", save, {"id", "op"}}};
    const json_t *name = json_object_get(line, "op");
    const pace_json_event_reader *reader = &live->replier->reader;
    if (!json_is_object(line))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the line is no JSON object");
    const bool is_event = !name || (json_object_get(reader->keys, "op") &&
                                    pace_json_event_field(reader, line, PACE_ROLE_DESTINATION));
    for (size_t i = 0; i < PACE_COUNT(operations); i++) {
        if (is_event ||
            (json_is_string(name) && strcmp(json_string_value(name), operations[i].name) == 0)) {
            PACE_TRY(pace_json_event_check_keys(reader, line, operations[i].keys, error));
            return operations[i].run(live, line, error);
        }
    }
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "\"op\" can be score, label, recommend, embed, status or save");
}

static pace_status answer(pace_live *live, pace_cell line, pace_error *error) {
    json_error_t fault;
    json_auto_t *request = NULL;
    PACE_TRY(pace_json_load(&request, line, JSON_REJECT_DUPLICATES, &fault, error));
    if (!request)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the line is no JSON: %s", fault.text);
    const json_t *id = json_object_get(request, "id");
    if (id)
        PACE_TRY(print_value(live->replier->out, "id", id, error));
    return carry_out(live, request, error);
}

pace_status pace_live_reply(const char **reply, pace_live *live, const char *line, size_t length,
                            pace_error *error) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (!reply || !live || !line)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`reply`, `live` and `line` must not be NULL");
    if (!live->replier)
        PACE_TRY(open_replier(live, error));
    pace_replier *replier = live->replier;
    FILE *out = replier->out;
    const size_t mark = length >= 3 && memcmp(line, byte_order_mark, 3) == 0 ? 3 : 0;
    rewind(out);
    fputc('{', out);
    pace_error refusal;
    replier->is_late = false;
    const pace_status status =
        answer(live, (pace_cell){line + mark, (int64_t)(length - mark)}, &refusal);
    if (status != PACE_OK) {
        const bool is_bad = status == PACE_ERROR_INPUT || status == PACE_ERROR_USAGE;
        pace_text_make_printable(refusal.message);
        fputs("\"error\": ", out);
        pace_result_write_json_text(out, refusal.message);
        fprintf(out, ", \"kind\": \"%s\", ", replier->is_late ? "late" : is_bad ? "bad" : "failed");
    }
    fprintf(out, "\"events\": %lld}%c", (long long)pace_live_events(live), '\0');
    if (fflush(out) != 0 || ferror(out))
        return PACE_OUT_OF_MEMORY(error);
    *reply = replier->text;
    return PACE_OK;
}

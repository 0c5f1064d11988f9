#include "data/events/json_event.h"

#include "base/suggestion.h"
#include "io/json.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const char *const usual_keys[PACE_ROLE_TIME_OF_DAY + 1][2] = {
    [PACE_ROLE_SOURCE] = {"source", "src"},
    [PACE_ROLE_DESTINATION] = {"destination", "dst"},
    [PACE_ROLE_TIME] = {"time", "timestamp"},
    [PACE_ROLE_TIME_OF_DAY] = {"time_of_day", "time_of_day"}};

static json_t *keys_of(const json_t *schema) {
    json_t *keys = json_pack("{sb}", "features", true);
    for (size_t role = PACE_ROLE_SOURCE; role < PACE_COUNT(usual_keys); role++)
        for (size_t i = 0; i < PACE_COUNT(usual_keys[role]); i++)
            pace_json_set(&keys, usual_keys[role][i], json_true());
    for (int64_t i = 0; i < pace_schema_width(schema); i++)
        pace_json_set(&keys, pace_schema_name(schema, i).text,
                      json_boolean(pace_schema_role(schema, i) < PACE_ROLE_LABEL));
    return keys;
}

pace_status pace_json_event_reader_open(pace_json_event_reader *reader, const json_t *schema,
                                        pace_error *error) {
    int64_t width = 0;
    reader->schema = schema;
    if (!(reader->keys = keys_of(schema)))
        return PACE_OUT_OF_MEMORY(error);
    reader->has_time_of_day = pace_schema_find_role(schema, PACE_ROLE_TIME_OF_DAY) >= 0;
    for (size_t role = PACE_ROLE_SOURCE; role < PACE_COUNT(reader->headers); role++) {
        const pace_cell header = pace_schema_header(schema, (pace_role)role);
        reader->headers[role] = header.length > 0 ? header.text : NULL;
    }
    PACE_TRY(
        pace_features_of_schema(&reader->features, &reader->feature_count, &width, schema, error));
    reader->raw = pace_allocate(reader->feature_count, sizeof(float), "the features", error);
    reader->encoded = pace_allocate(width, sizeof(float), "the features", error);
    return reader->raw && reader->encoded ? PACE_OK : PACE_ERROR_MEMORY;
}

void pace_json_event_reader_free(pace_json_event_reader *reader) {
    pace_features_free(reader->features, reader->feature_count);
    json_decref(reader->keys);
    free(reader->raw);
    free(reader->encoded);
}

/* The fewest digits that give the same double are those that its writer most likely meant. */
static bool spell_real(const json_t *value, pace_spelling *spare) {
    double again = NAN;
    for (size_t digits = DBL_DIG; digits <= DBL_DECIMAL_DIG && again != json_real_value(value);
         digits++) {
        const size_t length = json_dumpb(value, spare->text, sizeof spare->text - 1,
                                         JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
        if (length == 0)
            return false;
        spare->text[length] = '\0';
        pace_number_parse(pace_cell_of(spare->text), '.', &again);
    }
    /* An id is known to have been a floating-point number by its "e+", which jansson leaves out. */
    char *end = strchrnul(spare->text, 'e');
    if (pace_is_digit(end[*end != '\0'])) {
        memmove(end + 2, end + 1, strlen(end));
        end[1] = '+';
    } else if (!*end && fabs(again) >= 0x1p53) {
        memcpy(end, "e+0", sizeof "e+0");
    }
    return true;
}

/* Most lines have three of these, and snprintf shows in a small model's latency. */
static const char *spell_whole(json_int_t number, pace_spelling *spare) {
    char *first = spare->text + sizeof spare->text - 1;
    *first = '\0';
    for (json_int_t rest = number; rest != 0 || !*first; rest /= 10)
        *--first = (char)('0' + llabs(rest % 10));
    if (number < 0)
        *--first = '-';
    return first;
}

pace_status pace_json_event_text(const char **text, const json_t *value, const char *what,
                                 pace_spelling *spare, pace_error *error) {
    *text = json_is_string(value) ? json_string_value(value) : spare->text;
    if (json_is_integer(value))
        *text = spell_whole(json_integer_value(value), spare);
    else if (json_is_real(value))
        return spell_real(value, spare) ? PACE_OK : PACE_OUT_OF_MEMORY(error);
    else if (!json_is_string(value))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         value ? "\"%s\" must be a string or a number" : "the line has no \"%s\"",
                         what);
    return PACE_OK;
}

const json_t *pace_json_event_field(const pace_json_event_reader *reader, const json_t *line,
                                    pace_role role) {
    const json_t *value =
        reader->headers[role] ? json_object_get(line, reader->headers[role]) : NULL;
    for (size_t i = 0; !value && i < PACE_COUNT(usual_keys[role]); i++)
        value = json_object_get(line, usual_keys[role][i]);
    return value;
}

/* The run's time under a key in another unit, such as "time (ms)" for "time (s)"; or NULL. */
static const json_t *find_other_time(const pace_json_event_reader *reader, const json_t *line,
                                     const pace_time_unit **unit) {
    const char *own = reader->headers[PACE_ROLE_TIME], *key = NULL;
    const json_t *value = NULL;
    /* Questions often have no time, and comparing all their keys as headers would slow them. */
    static const char usual[] =
        "source destination update id op src dst features node top unmet candidates exclude label "
        "exact";
    json_object_foreach((json_t *)line, key, value) {
        const pace_cell header = pace_cell_of(key);
        if (pace_cell_is_one_of(header, usual) ||
            pace_schema_find_name(reader->schema, header) >= 0 ||
            !(pace_headers_share_time(header, pace_cell_of(own ? own : "")) ||
              pace_headers_share_time(header, pace_cell_of("time"))))
            continue;
        *unit = pace_schema_header_unit(reader->schema, header);
        return value;
    }
    return NULL;
}

static pace_status refuse_key(const pace_json_event_reader *reader, const char *key,
                              const char *const *own, pace_error *error) {
    pace_suggestion best = {0};
    for (; *own; own++)
        pace_suggest(&best, key, *own);
    for (void *at = json_object_iter(reader->keys); at;
         at = json_object_iter_next(reader->keys, at))
        if (*json_object_iter_key(at))
            pace_suggest(&best, key, json_object_iter_key(at));
    if (best.word)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the key %s is unknown; did you mean %s?",
                         pace_cell_quote(pace_cell_of(key)).text,
                         pace_cell_quote(pace_cell_of(best.word)).text);
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "the key %s is unknown: it is no column of the training log, and no option of "
                     "this \"op\"",
                     pace_cell_quote(pace_cell_of(key)).text);
}

pace_status pace_json_event_check_keys(const pace_json_event_reader *reader, const json_t *line,
                                       const char *const *own, pace_error *error) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)line, key, value) {
        const char *const *known = own;
        const pace_time_unit *unit = NULL;
        while (*known && strcmp(*known, key) != 0)
            known++;
        if (!*known && !json_object_get(reader->keys, key) &&
            (pace_json_event_field(reader, line, PACE_ROLE_TIME) ||
             find_other_time(reader, line, &unit) != value))
            return refuse_key(reader, key, own, error);
    }
    json_object_foreach(json_object_get(line, "features"), key, value) {
        if (!json_object_get(reader->keys, key))
            return refuse_key(reader, key, (const char *const[]){NULL}, error);
    }
    return PACE_OK;
}

/* A day without its time would be read as midnight. */
static pace_status add_time_of_day(const char **text, const pace_json_event_reader *reader,
                                   const json_t *clock, pace_spelling *spare, pace_error *error) {
    pace_date date;
    if (json_is_string(clock)) {
        pace_spelling both;
        snprintf(both.text, sizeof both.text, "%.60s %.60s", *text, json_string_value(clock));
        *spare = both;
        *text = spare->text;
    } else if (reader->has_time_of_day &&
               !pace_date_parse(pace_cell_of(*text), PACE_ORDER_UNKNOWN, &date) &&
               date.zone == PACE_NO_CLOCK) {
        const char *key = reader->headers[PACE_ROLE_TIME_OF_DAY];
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the line has a day, and no \"%s\" such as 13:05",
                         key ? key : "time_of_day");
    }
    return PACE_OK;
}

pace_status pace_json_event_time(const char **text, pace_time_spelling *spelling,
                                 const pace_json_event_reader *reader, const json_t *line,
                                 pace_spelling *spare, pace_error *error) {
    const json_t *time = pace_json_event_field(reader, line, PACE_ROLE_TIME);
    const json_t *clock = pace_json_event_field(reader, line, PACE_ROLE_TIME_OF_DAY);
    *text = NULL;
    *spelling = (pace_time_spelling){0};
    if (!time && !(time = find_other_time(reader, line, &spelling->unit)))
        return PACE_OK;
    spelling->mark = json_is_number(time) ? '.' : 0;
    PACE_TRY(pace_json_event_text(text, time, "time", spare, error));
    return add_time_of_day(text, reader, clock == time ? NULL : clock, spare, error);
}

/* JSON's true and false stand for whatever words the run has for them. */
static pace_status read_category(pace_feature *feature, const json_t *value, pace_cell cell,
                                 float *raw, pace_error *error) {
    PACE_TRY(pace_category_read(feature, cell, raw, error));
    for (int64_t i = 0; json_is_boolean(value) && i < feature->values.count; i++)
        if (pace_cell_is_one_of(pace_interner_text(&feature->values, i),
                                json_is_true(value) ? "true yes y" : "false no n"))
            *raw = (float)i;
    return PACE_OK;
}

static pace_status read_raw(pace_feature *feature, const json_t *value, const char *name,
                            float *raw, pace_error *error) {
    const bool is_number = feature->role == PACE_ROLE_NUMBER;
    const char *text = json_is_true(value) ? "1" : json_is_false(value) ? "0" : "";
    pace_spelling spare;
    if (!json_is_null(value) && !json_is_boolean(value) && !(is_number && json_is_number(value)))
        PACE_TRY(pace_json_event_text(&text, value, name, &spare, error));
    const pace_cell cell = pace_cell_trim(pace_cell_of(text));
    *raw = NAN;
    if (!is_number)
        return read_category(feature, value, cell, raw, error);
    if (!json_is_number(value) && pace_cell_is_missing(cell))
        return PACE_OK;
    pace_decimal written;
    if (!json_is_number(value) && !pace_decimal_parse_either(cell, feature->mark, &written))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "\"%s\" is %s, which is not a number", name,
                         pace_cell_quote(cell).text);
    const double number =
        json_is_number(value) ? json_number_value(value) : pace_decimal_value(&written, cell);
    if (!(fabs(number - feature->offset) <= FLT_MAX))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "\"%s\" is too large for a feature", name);
    *raw = (float)(number - feature->offset);
    return PACE_OK;
}

/* JSON's true and false stand for the positive and the negative value, whatever their words. */
pace_status pace_json_event_label(int8_t *label, const pace_json_event_reader *reader,
                                  const json_t *label_schema, const json_t *line,
                                  pace_error *error) {
    const char *key = pace_schema_name(reader->schema,
                                       json_integer_value(json_object_get(label_schema, "column")))
                          .text;
    if (!json_object_get(line, key) && !json_object_get(reader->keys, "label"))
        key = "label";
    const json_t *value = json_object_get(line, key);
    const char *text = NULL;
    pace_spelling spare;
    *label = (int8_t)(json_is_boolean(value) ? json_is_true(value) : PACE_UNLABELLED);
    if (!value || json_is_null(value) || json_is_boolean(value))
        return PACE_OK;
    PACE_TRY(pace_json_event_text(&text, value, key, &spare, error));
    const pace_cell cell = pace_cell_trim(pace_cell_of(text));
    *label = pace_label_of(label_schema, cell);
    if (*label != PACE_UNLABELLED || pace_cell_is_missing(cell))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "\"%s\" is %s, which is neither of the two labels that the run learnt", key,
                     pace_cell_quote(cell).text);
}

pace_status pace_json_event_features(pace_json_event_reader *reader, const json_t *line,
                                     pace_error *error) {
    const json_t *given = json_object_get(line, "features");
    const json_t *named = json_is_object(given) ? given : line;
    if (json_is_array(given) && (int64_t)json_array_size(given) != reader->feature_count)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "\"features\" has %zu values, and the run has %lld",
                         json_array_size(given), (long long)reader->feature_count);
    for (int64_t i = 0; i < reader->feature_count; i++) {
        pace_feature *feature = &reader->features[i];
        const pace_cell header = pace_schema_name(reader->schema, feature->column);
        const char *name = header.length > 0 ? header.text : "features";
        const json_t *value =
            json_is_array(given) ? json_array_get(given, (size_t)i) : json_object_get(named, name);
        PACE_TRY(read_raw(feature, value, name, &reader->raw[i], error));
    }
    pace_features_encode_row(reader->features, reader->feature_count, reader->raw, reader->encoded);
    return PACE_OK;
}

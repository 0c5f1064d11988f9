/* Reads the column that a second head learns. It holds 0 and 1, words for them, or two other
 * values, of which the rarer counts as 1. */
#include "base/monitor.h"
#include "data/events/reader.h"
#include "io/json.h"

/* While rows are read, values that are no such words count from FIRST_OTHER. */
enum { FIRST_OTHER = 2, MAX_OTHERS = 2, CODES = FIRST_OTHER + MAX_OTHERS };

static const json_t *trained_label(const pace_event_reader *reader) {
    return json_object_get(reader->request.config, "label");
}

/* "0" or "1" for any spelling of those, and otherwise the value as a category. */
static pace_cell plain_label(pace_cell cell, pace_short_text *spare) {
    const pace_cell plain = pace_id_plain(cell, spare);
    if (pace_cell_is_one_of(plain, "0 0.000 false no n f"))
        return pace_cell_of("0");
    return pace_cell_is_one_of(plain, "1 1.000 true yes y t") ? pace_cell_of("1") : plain;
}

pace_status pace_labels_begin(pace_event_reader *reader, pace_error *error) {
    if (reader->request.ignores_label || (reader->request.config && !trained_label(reader)))
        reader->label = -1;
    reader->label_values.limit = MAX_OTHERS;
    const json_t *values = json_object_get(trained_label(reader), "values");
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *value = json_string_value(json_array_get(values, i));
        uint32_t number = 0;
        pace_short_text spare;
        const pace_cell plain = plain_label(pace_cell_of(value ? value : ""), &spare);
        PACE_TRY(pace_interner_add(&reader->label_values, plain, &number, error));
    }
    return PACE_OK;
}

static pace_status read_trained_code(pace_event_reader *reader, pace_cell value, int8_t *code,
                                     pace_error *error) {
    uint32_t number = 0;
    PACE_TRY(pace_interner_find(&reader->label_values, value, &number, error));
    if (number == PACE_NOT_INTERNED)
        return PACE_BAD_CELL(reader->table, reader->label, error,
                             "is neither of the two labels that the run learnt");
    *code = (int8_t)number;
    return PACE_OK;
}

static pace_status read_code(pace_event_reader *reader, int8_t *code, pace_error *error) {
    pace_short_text spare;
    const pace_cell cell = plain_label(reader->table->cells[reader->label], &spare);
    const int truth = pace_cell_is_one_of(cell, "0 1") ? cell.text[0] - '0' : -1;
    *code = PACE_UNLABELLED;
    if (truth < 0 && pace_cell_is_missing(cell))
        return PACE_OK;
    if (trained_label(reader))
        return read_trained_code(reader, cell, code, error);
    uint32_t other = 0;
    if (truth < 0)
        PACE_TRY(pace_interner_add(&reader->label_values, cell, &other, error));
    if (other != PACE_NOT_INTERNED) {
        *code = (int8_t)(truth < 0 ? FIRST_OTHER + (int)other : truth);
        reader->label_codes |= 1U << *code;
    }
    if (other == PACE_NOT_INTERNED || __builtin_popcount(reader->label_codes) > 2)
        return PACE_BAD_CELL(reader->table, reader->label, error,
                             "is a third value, and --label learns two; make a column of 0 and 1, "
                             "with blanks for events without a label");
    return PACE_OK;
}

pace_status pace_labels_read(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    PACE_TRY(PACE_STORE_RESERVE(events->labels, events->count + 1,
                                pace_events_room(events, "the labels"), error));
    return read_code(reader, &events->labels[events->count], error);
}

/* The codes that occur, and how often in training. */
typedef struct tally {
    int count;
    int8_t codes[CODES + 1];
    int64_t trained[CODES + 1];
} tally;

static tally count_codes(const pace_events *events) {
    int64_t all[CODES] = {0}, trained[CODES] = {0};
    for (int64_t i = 0; i < events->count; i++) {
        if (events->labels[i] != PACE_UNLABELLED) {
            all[events->labels[i]]++;
            trained[events->labels[i]] += i < events->train_end;
        }
    }
    tally found = {0};
    for (int code = 0; code < CODES; code++) {
        found.codes[found.count] = (int8_t)code;
        found.trained[found.count] = trained[code];
        found.count += all[code] > 0;
    }
    return found;
}

static pace_cell value_of(const pace_event_reader *reader, int8_t code) {
    return code < FIRST_OTHER ? pace_cell_of(code ? "1" : "0")
                              : pace_interner_text(&reader->label_values, code - FIRST_OTHER);
}

pace_status pace_labels_end(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    if (reader->label < 0 || trained_label(reader))
        return PACE_OK;
    const pace_excerpt name = pace_column_name(reader->table, reader->label);
    const tally found = count_codes(events);
    if (found.count < 2)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: column %s has %s%s, so --label has nothing to learn; name a column "
                         "of two values, or leave the flag out",
                         reader->table->name, name.text,
                         found.count ? "only the value " : "no value",
                         found.count ? pace_cell_quote(value_of(reader, found.codes[0])).text : "");
    /* Beside -1 or 2, the 1 keeps its meaning, and beside any other value the 0. */
    const int yes = found.codes[0] == 1                   ? 0
                    : found.codes[0] == 0                 ? 1
                    : found.trained[0] < found.trained[1] ? 0
                                                          : 1;
    for (int64_t i = 0; i < events->count; i++)
        if (events->labels[i] != PACE_UNLABELLED)
            events->labels[i] = (int8_t)(events->labels[i] == found.codes[yes]);
    const pace_cell values[] = {value_of(reader, found.codes[!yes]),
                                value_of(reader, found.codes[yes])};
    if (found.trained[0] > 0 && found.trained[1] > 0) /* or else pace_labels_check refuses it */
        pace_note(reader->monitor, "label: column %s is learnt; %s of %s in training are %s",
                  name.text, pace_format_integer(found.trained[yes]).text,
                  pace_format_integer(found.trained[0] + found.trained[1]).text,
                  pace_cell_quote(values[1]).text);
    events->label_schema =
        json_pack("{sI s[s%s%]}", "column", (json_int_t)reader->label, "values", values[0].text,
                  (size_t)values[0].length, values[1].text, (size_t)values[1].length);
    return events->label_schema ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

/* Reads the column that a second head learns. It holds 0 and 1, words for them, or two other
 * values, of which the rarer counts as 1. */
#include "base/monitor.h"
#include "data/events/reader.h"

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

int8_t pace_label_of(const json_t *label_schema, pace_cell cell) {
    pace_short_text spare[2];
    const pace_cell given = plain_label(cell, &spare[0]);
    for (int8_t label = 0; label < 2; label++) {
        const char *value = json_string_value(
            json_array_get(json_object_get(label_schema, "values"), (size_t)label));
        const pace_cell known = plain_label(pace_cell_of(value ? value : ""), &spare[1]);
        if (known.length == given.length &&
            memcmp(known.text, given.text, (size_t)given.length) == 0)
            return label;
    }
    return PACE_UNLABELLED;
}

pace_status pace_labels_begin(pace_event_reader *reader, pace_error *error) {
    if (reader->request.ignores_label || (reader->request.config && !trained_label(reader)))
        reader->label = -1;
    reader->label_values.limit = 2;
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

/* Puts `value` in the place of the label value `number`, whose events so far lose their label. */
static pace_status replace_value(pace_event_reader *reader, uint32_t number, pace_cell value,
                                 pace_error *error) {
    PACE_CLEANUP(pace_interner_free) pace_interner earlier = reader->label_values;
    reader->label_values = (pace_interner){.limit = earlier.limit};
    for (uint32_t i = 0; i < 2; i++)
        PACE_TRY(pace_interner_add(&reader->label_values,
                                   i == number ? value : pace_interner_text(&earlier, i),
                                   &(uint32_t){0}, error));
    pace_events *events = reader->events;
    for (int64_t i = 0; i < events->count; i++) {
        reader->marked_labels += events->labels[i] == (int8_t)number;
        if (events->labels[i] == (int8_t)number)
            events->labels[i] = PACE_UNLABELLED;
    }
    events->labels[events->count] = (int8_t)number;
    return PACE_OK;
}

/* -1 is a usual label as well, and so gives way to any other mark. */
static int rank_as_mark(const pace_event_reader *reader, pace_cell value) {
    if (!pace_cell_is_missing(value) && /* "NA" in a column of strings */
        !pace_column_marks_no_label(&reader->roles.columns[reader->label], value))
        return 0;
    return pace_cell_is_one_of(value, "-1") ? 1 : 2;
}

/* Of three values, one may be a mark for events without a label. */
static pace_status read_third_value(pace_event_reader *reader, pace_cell value, pace_error *error) {
    const bool is_trained = trained_label(reader);
    pace_cell mark = value;
    uint32_t number = PACE_NOT_INTERNED;
    for (uint32_t i = 0; i < 2 && !is_trained; i++) {
        const pace_cell known = pace_interner_text(&reader->label_values, i);
        if (rank_as_mark(reader, known) > rank_as_mark(reader, mark)) {
            mark = known;
            number = i;
        }
    }
    if (rank_as_mark(reader, mark) == 0)
        return PACE_BAD_CELL(
            reader->table, reader->label, error,
            is_trained ? "is neither of the two labels that the run learnt"
                       : "is a third value, and --label learns two; make a column of 0 and 1, "
                         "with blanks for events without a label");
    if (!reader->options.skip_blank && reader->marked_labels == 0)
        pace_ask(&reader->roles.questions, (pace_question){"--skip-blank"},
                 "column %s has a third value, and --label learns two; if %s means that an event "
                 "has no label, say so with --skip-blank",
                 pace_column_name(reader->table, reader->label).text, pace_cell_quote(mark).text);
    reader->marked_labels += number == PACE_NOT_INTERNED;
    return number == PACE_NOT_INTERNED ? PACE_OK : replace_value(reader, number, value, error);
}

/* Until pace_labels_end, a label is its value's number in `label_values`. */
pace_status pace_labels_read(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    PACE_TRY(PACE_STORE_RESERVE(events->labels, events->count + 1,
                                pace_events_room(events, "the labels"), error));
    pace_short_text spare;
    const pace_cell value = plain_label(reader->table->cells[reader->label], &spare);
    events->labels[events->count] = PACE_UNLABELLED;
    if (!(value.length > 0 && pace_is_digit(*value.text)) &&
        pace_table_is_missing(reader->table, reader->label, value))
        return PACE_OK;
    const bool is_trained = trained_label(reader);
    uint32_t number = 0;
    PACE_TRY((is_trained ? pace_interner_find : pace_interner_add)(&reader->label_values, value,
                                                                   &number, error));
    if (number == PACE_NOT_INTERNED)
        return read_third_value(reader, value, error);
    events->labels[events->count] = (int8_t)number;
    return PACE_OK;
}

/* Which of the two values counts as 1. Beside -1 or 2, the 1 keeps its meaning, and beside any
 * other value the 0. */
static int choose_positive(const pace_cell values[2], const int64_t trained[2]) {
    if (pace_cell_is_one_of(values[0], "1") || pace_cell_is_one_of(values[1], "0"))
        return 0;
    if (pace_cell_is_one_of(values[0], "0") || pace_cell_is_one_of(values[1], "1"))
        return 1;
    return trained[0] >= trained[1];
}

pace_status pace_labels_end(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    if (reader->marked_labels > 0)
        pace_note(reader->monitor,
                  "label: %s events are marked as having none, and stay unlabelled",
                  pace_format_integer(reader->marked_labels).text);
    if (reader->label < 0 || trained_label(reader))
        return PACE_OK;
    const pace_excerpt name = pace_column_name(reader->table, reader->label);
    const pace_interner *found = &reader->label_values;
    if (found->count < 2)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: column %s has %s%s, so --label has nothing to learn; name a column "
                         "of two values, or leave the flag out",
                         reader->table->name, name.text,
                         found->count ? "only the value " : "no value",
                         found->count ? pace_cell_quote(pace_interner_text(found, 0)).text : "");
    const pace_cell values[] = {pace_interner_text(found, 0), pace_interner_text(found, 1)};
    int64_t trained[2] = {0};
    for (int64_t i = 0; i < events->train_end; i++)
        if (events->labels[i] != PACE_UNLABELLED)
            trained[events->labels[i]]++;
    const int yes = choose_positive(values, trained);
    for (int64_t i = 0; i < events->count; i++)
        if (events->labels[i] != PACE_UNLABELLED)
            events->labels[i] = (int8_t)(events->labels[i] == yes);
    if (trained[0] > 0 && trained[1] > 0) /* or else pace_labels_check refuses it */
        pace_note(reader->monitor, "label: column %s is learnt; %s of %s in training are %s",
                  name.text, pace_format_integer(trained[yes]).text,
                  pace_format_integer(trained[0] + trained[1]).text,
                  pace_cell_quote(values[yes]).text);
    events->label_schema =
        json_pack("{sI s[s%s%]}", "column", (json_int_t)reader->label, "values", values[!yes].text,
                  (size_t)values[!yes].length, values[yes].text, (size_t)values[yes].length);
    return events->label_schema ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

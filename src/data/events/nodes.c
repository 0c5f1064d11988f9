/* Turns ids into nodes. While the file is read, an id that is a small whole number stands for
 * itself, which spares the usual log a look-up at a random address for each id. */
#include "base/memory.h"
#include "base/monitor.h"
#include "data/events/reader.h"

#include <inttypes.h>
#include <stdlib.h>

/* With the 10^9 small numbers, and two nodes an id, this many still fit 32 bits. */
enum { MAX_TEXT_IDS = 1000000000, MAX_DIGITS = 10 };

/* Marks an id's number in the interner; what lacks it is the id itself. */
static const uint32_t text_bit = UINT32_C(1) << 31;

/* "007" is not the id "7", so a number with a leading zero stays text. */
static inline bool take_small_number(pace_event_reader *reader, pace_cell id, uint32_t *code) {
    if (id.length > 9 || (id.text[0] == '0' && id.length > 1))
        return false;
    uint32_t number = 0;
    for (int64_t i = 0; i < id.length; i++) {
        if (!pace_is_digit(id.text[i]))
            return false;
        number = number * 10 + (uint32_t)(id.text[i] - '0');
    }
    reader->number_ids_end = pace_max(reader->number_ids_end, number + 1);
    *code = number;
    return true;
}

static pace_status read_text_id(pace_event_reader *reader, int64_t column, uint32_t *code,
                                pace_error *error) {
    const pace_table *table = reader->table;
    pace_short_text spare;
    pace_cell id = table->cells[column];
    const bool is_first = reader->is_first_schema;
    if (!is_first || !pace_id_was_kept_apart(id))
        id = pace_id_plain(id, &spare);
    if (take_small_number(reader, id, code))
        return PACE_OK;
    const int64_t known = reader->ids.count;
    reader->ids.limit = MAX_TEXT_IDS;
    PACE_TRY(pace_interner_add(&reader->ids, id, code, error));
    if (*code == PACE_NOT_INTERNED)
        return PACE_BAD_CELL(table, column, error, "is one id more than the limit of %s",
                             pace_format_integer(MAX_TEXT_IDS).text);
    const char *fault = *code == known && !is_first ? pace_id_fault(id) : NULL;
    if (fault)
        return PACE_BAD_CELL(table, column, error, "%s", fault);
    if (*code == known && pace_cell_is_missing(id))
        pace_note(reader->monitor, "%s:%" PRId64 ": %s is taken as the id of a node", table->name,
                  table->line, pace_cell_quote(id).text);
    *code |= text_bit;
    return PACE_OK;
}

static inline pace_status read_id(pace_event_reader *reader, int64_t column, uint32_t *code,
                                  pace_error *error) {
    const pace_cell id = reader->table->cells[column];
    if (id.length == 0)
        return PACE_BAD_CELL(reader->table, column, error,
                             "is blank, and every event needs both ids");
    return take_small_number(reader, id, code) ? PACE_OK
                                               : read_text_id(reader, column, code, error);
}

pace_status pace_ids_read(pace_event_reader *reader, pace_event *event, pace_error *error) {
    if (reader->ids.count > 0)
        pace_interner_prefetch(&reader->ids, reader->table->cells[reader->destination]);
    PACE_TRY(read_id(reader, reader->source, &event->source, error));
    return read_id(reader, reader->destination, &event->destination, error);
}

/* A number as text for the interner: seven bits a byte, so that it is ASCII. */
static pace_cell key_of(uint32_t number, char bytes[5]) {
    for (int i = 0; i < 5; i++)
        bytes[i] = (char)(number >> 7 * i & 0x7F);
    return (pace_cell){bytes, 5};
}

static pace_status intern_numbers(pace_events *events, pace_interner *numbers, pace_error *error) {
    enum { AHEAD = 8 };
    char key[5];
    for (int64_t i = 0; i < events->count; i++) {
        const pace_event *coming = &events->list[pace_min(i + AHEAD, events->count - 1)];
        pace_interner_prefetch(numbers, key_of(coming->source, key));
        pace_interner_prefetch(numbers, key_of(coming->destination, key));
        uint32_t *const codes[] = {&events->list[i].source, &events->list[i].destination};
        for (size_t side = 0; side < PACE_COUNT(codes); side++)
            if (!(*codes[side] & text_bit))
                PACE_TRY(pace_interner_add(numbers, key_of(*codes[side], key), codes[side], error));
    }
    return PACE_OK;
}

pace_status pace_ids_end(pace_event_reader *reader, pace_error *error) {
    if (reader->number_ids_end <= 2 * reader->events->count + (1 << 20))
        return PACE_OK;
    /* The numbers lie too far apart for a table with a place for each. */
    const pace_status status = intern_numbers(reader->events, &reader->sparse_numbers, error);
    reader->number_ids_end = reader->sparse_numbers.count;
    return status;
}

static inline int64_t place_of(const pace_event_reader *reader, uint32_t code) {
    return code & text_bit ? reader->number_ids_end + (code & ~text_bit) : code;
}

/* `digits` holds the result where no interner does. */
static pace_cell id_of(const pace_event_reader *reader, uint32_t code, char digits[MAX_DIGITS]) {
    if (code & text_bit)
        return pace_interner_text(&reader->ids, code & ~text_bit);
    uint32_t number = code;
    if (reader->sparse_numbers.count > 0) {
        const pace_cell key = pace_interner_text(&reader->sparse_numbers, code);
        number = 0;
        for (int i = 0; i < key.length; i++)
            number |= (uint32_t)key.text[i] << 7 * i;
    }
    char *first = digits + MAX_DIGITS;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return (pace_cell){first, digits + MAX_DIGITS - first};
}

/* `nodes` has a place for each id and side. It holds the node plus one, and 0 for a new id. */
static pace_status number_nodes(pace_event_reader *reader, uint32_t *nodes, int64_t places,
                                pace_error *error) {
    enum { AHEAD = 32 };
    pace_events *events = reader->events;
    uint32_t *const sides[] = {nodes, nodes + places * events->bipartite};
    for (int64_t i = 0; i < events->count; i++) {
        const pace_event *coming = &events->list[pace_min(i + AHEAD, events->count - 1)];
        __builtin_prefetch(&sides[0][place_of(reader, coming->source)]);
        __builtin_prefetch(&sides[1][place_of(reader, coming->destination)]);
        uint32_t *const ends[] = {&events->list[i].source, &events->list[i].destination};
        for (int end = 0; end < 2; end++) {
            uint32_t *node = &sides[end][place_of(reader, *ends[end])];
            if (!*node) {
                char digits[MAX_DIGITS];
                const pace_id id = {id_of(reader, *ends[end], digits), end && events->bipartite};
                PACE_TRY(pace_ids_append(&events->ids, id, events->folder, error));
                *node = (uint32_t)++events->node_count;
            }
            *ends[end] = *node - 1;
        }
    }
    return PACE_OK;
}

static pace_status list_destinations(pace_event_reader *reader, pace_error *error) {
    pace_events *events = reader->events;
    PACE_TRY(PACE_STORE_RESERVE(events->destinations, events->node_count,
                                pace_events_room(events, "the nodes"), error));
    uint32_t *list = events->destinations;
    for (int64_t i = 0; i < events->count; i++)
        list[events->list[i].destination] = 1;
    for (int64_t node = 0; node < events->node_count; node++)
        if (list[node])
            list[events->destination_count++] = (uint32_t)node;
    if (events->destination_count > 1 || reader->request.config)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s has only one %s, so there is nothing to predict; if column %s is not the "
                     "destination, name that with --dst",
                     reader->table->name, events->node_count == 1 ? "node" : "destination",
                     pace_column_name(reader->table, reader->destination).text);
}

pace_status pace_nodes_number(pace_event_reader *reader, pace_error *error) {
    const int64_t places = reader->number_ids_end + reader->ids.count;
    uint32_t *nodes = NULL;
    PACE_TRY(PACE_STORE_RESERVE(nodes, places * (1 + reader->events->bipartite),
                                pace_events_room(reader->events, "the nodes"), error));
    const pace_status status = number_nodes(reader, nodes, places, error);
    pace_store_free(nodes);
    return status == PACE_OK ? list_destinations(reader, error) : status;
}

/* Turns ids into nodes. While the file is read, an id that is a small whole number stands for
 * itself, which spares the usual log a look-up at a random address for each id. */
#include "base/memory.h"
#include "base/monitor.h"
#include "models/tgn/events/loader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* With the 10^9 small numbers, and two nodes an id, this many still fit 32 bits. */
enum { MOST_TEXT_IDS = 1000000000 };

/* Marks an id's number in the interner; what lacks it is the id itself. */
static const uint32_t text_bit = UINT32_C(1) << 31;

/* A data frame writes the id 12 as "12.0" or "1.2e+01" once its column has held a blank, and may do
 * so in one column and not in the other. `spare` holds the result where the cell cannot. */
static pace_cell whole_number_id(pace_cell id, pace_label *spare) {
    int64_t digits = 0;
    while (digits < id.length && pace_is_digit(id.text[digits]))
        digits++;
    if (digits == 0 || digits == id.length)
        return id;
    const pace_cell rest = {id.text + digits, id.length - digits};
    if (pace_cell_is_one_of(rest, ".0 .00 ,0 ,00"))
        return (pace_cell){id.text, digits};
    pace_decimal number;
    if (!memchr(rest.text, '+', (size_t)rest.length) || !pace_decimal_parse(id, '.', &number))
        return id;
    const double value = pace_decimal_value(&number, id);
    if (value >= 0x1p53 || value != (double)(int64_t)value)
        return id;
    snprintf(spare->text, sizeof spare->text, "%" PRId64, (int64_t)value);
    return pace_cell_of(spare->text);
}

/* "007" is not the id "7", so a number with a leading zero stays text. */
static inline bool take_small_number(pace_loader *loader, pace_cell id, uint32_t *code) {
    if (id.length > 9 || (id.text[0] == '0' && id.length > 1))
        return false;
    uint32_t number = 0;
    for (int64_t i = 0; i < id.length; i++) {
        if (!pace_is_digit(id.text[i]))
            return false;
        number = number * 10 + (uint32_t)(id.text[i] - '0');
    }
    loader->number_ids_end = pace_max(loader->number_ids_end, number + 1);
    *code = number;
    return true;
}

static pace_status read_text_id(pace_loader *loader, int64_t column, uint32_t *code,
                                pace_error *error) {
    const pace_table *table = loader->table;
    pace_label spare;
    const pace_cell id = whole_number_id(table->cells[column], &spare);
    if (take_small_number(loader, id, code))
        return PACE_OK;
    const int64_t known = loader->ids.count;
    loader->ids.limit = MOST_TEXT_IDS;
    PACE_TRY(pace_interner_add(&loader->ids, id, code, error));
    if (*code == PACE_NOT_INTERNED)
        return PACE_BAD_CELL(table, column, error, "is one id more than the limit of %s",
                             pace_grouped(MOST_TEXT_IDS).text);
    if (*code == known && pace_cell_is_missing(id))
        pace_note(loader->monitor, "%s:%" PRId64 ": %s is taken as the id of a node", table->name,
                  table->line, pace_cell_quote(id).text);
    *code |= text_bit;
    return PACE_OK;
}

static inline pace_status read_id(pace_loader *loader, int64_t column, uint32_t *code,
                                  pace_error *error) {
    const pace_cell id = loader->table->cells[column];
    if (id.length == 0)
        return PACE_BAD_CELL(loader->table, column, error,
                             "is blank, and every event needs both ids");
    return take_small_number(loader, id, code) ? PACE_OK
                                               : read_text_id(loader, column, code, error);
}

pace_status pace_ids_read(pace_loader *loader, pace_event *event, pace_error *error) {
    if (loader->ids.count > 0)
        pace_interner_prefetch(&loader->ids, loader->table->cells[loader->destination]);
    PACE_TRY(read_id(loader, loader->source, &event->source, error));
    return read_id(loader, loader->destination, &event->destination, error);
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

pace_status pace_ids_end(pace_loader *loader, pace_error *error) {
    loader->text_id_count = loader->ids.count;
    pace_interner_free(&loader->ids);
    if (loader->number_ids_end <= 2 * loader->events->count + (1 << 20))
        return PACE_OK;
    /* The numbers lie too far apart for a table with a place for each. */
    const pace_status status = intern_numbers(loader->events, &loader->ids, error);
    loader->number_ids_end = loader->ids.count;
    pace_interner_free(&loader->ids);
    return status;
}

static inline int64_t place_of(const pace_loader *loader, uint32_t code) {
    return code & text_bit ? loader->number_ids_end + (code & ~text_bit) : code;
}

static pace_status number_nodes(pace_loader *loader, pace_error *error) {
    enum { AHEAD = 32 };
    pace_events *events = loader->events;
    const int64_t places = loader->number_ids_end + loader->text_id_count;
    uint32_t *sources = /* their nodes plus one, so that 0 is an id not seen yet */
        pace_allocate(places * (1 + events->bipartite), sizeof *sources, "the nodes", error);
    if (!sources)
        return PACE_ERROR_MEMORY;
    uint32_t *destinations = sources + places * events->bipartite;
    uint32_t count = 0;
    for (int64_t i = 0; i < events->count; i++) {
        const pace_event *coming = &events->list[pace_min(i + AHEAD, events->count - 1)];
        __builtin_prefetch(&sources[place_of(loader, coming->source)]);
        __builtin_prefetch(&destinations[place_of(loader, coming->destination)]);
        pace_event *event = &events->list[i];
        uint32_t *source = &sources[place_of(loader, event->source)];
        uint32_t *destination = &destinations[place_of(loader, event->destination)];
        if (!*source)
            *source = ++count;
        if (!*destination)
            *destination = ++count;
        event->source = *source - 1;
        event->destination = *destination - 1;
    }
    events->node_count = count;
    free(sources);
    return PACE_OK;
}

static pace_status list_destinations(pace_loader *loader, pace_error *error) {
    pace_events *events = loader->events;
    uint32_t *list = pace_allocate(events->node_count, sizeof *list, "the nodes", error);
    if (!list)
        return PACE_ERROR_MEMORY;
    events->destinations = list;
    for (int64_t i = 0; i < events->count; i++)
        list[events->list[i].destination] = 1;
    for (int64_t node = 0; node < events->node_count; node++)
        if (list[node])
            list[events->destination_count++] = (uint32_t)node;
    if (events->destination_count > 1)
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s has only one %s, so there is nothing to predict; if column %s is not the "
                     "destination, name that with --dst",
                     loader->table->name, events->node_count == 1 ? "node" : "destination",
                     pace_table_label(loader->table, loader->destination).text);
}

pace_status pace_nodes_number(pace_loader *loader, pace_error *error) {
    PACE_TRY(number_nodes(loader, error));
    return list_destinations(loader, error);
}

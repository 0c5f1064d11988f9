/* Decides whether source 7 and destination 7 are one node: by flag, by the headers, or by what the
 * events show. Content can show one kind of node, but never two. */
#include "data/events/reader.h"

#include <math.h>
#include <stdlib.h>

enum { JUDGED_EVENTS = 1 << 18 /* the earliest */ };

static int by_value(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Where `value` is or would be among sorted values. */
static int64_t place_among(const uint64_t *sorted, int64_t count, uint64_t value) {
    int64_t first = 0;
    for (int64_t end = count; first < end;) {
        const int64_t middle = first + (end - first) / 2;
        if (sorted[middle] < value)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* The distinct pairs of ids, sorted, with the source in the high half and with the destination. */
typedef struct pair_lists {
    uint64_t *forward, *backward;
    int64_t count;
} pair_lists;

static uint64_t reversed(uint64_t pair) {
    return pair << 32 | pair >> 32;
}

static void list_pairs(pair_lists *pairs, const pace_event *events, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        pairs->forward[i] = (uint64_t)events[i].source << 32 | events[i].destination;
    qsort(pairs->forward, (size_t)count, sizeof(uint64_t), by_value);
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || pairs->forward[i] != pairs->forward[pairs->count - 1])
            pairs->forward[pairs->count++] = pairs->forward[i];
    for (int64_t i = 0; i < pairs->count; i++)
        pairs->backward[i] = reversed(pairs->forward[i]);
    qsort(pairs->backward, (size_t)pairs->count, sizeof(uint64_t), by_value);
}

static double degree(const uint64_t *sorted, int64_t count, uint64_t id) {
    return (double)(place_among(sorted, count, (id + 1) << 32) -
                    place_among(sorted, count, id << 32));
}

/* That a pair would occur if the two columns were numbered without regard to each other. */
static double chance_of(const pair_lists *pairs, uint64_t source, uint64_t destination) {
    return fmin(1, degree(pairs->forward, pairs->count, source) *
                       degree(pairs->backward, pairs->count, destination) / (double)pairs->count);
}

/* Distinct pairs, beside how many of them chance would give. */
typedef struct pair_counts {
    double loops, loops_by_chance;   /* of equal ids */
    double mutual, mutual_by_chance; /* that occur in both directions, */
    double reversible;               /* and those whose ids both occur at the other end */
} pair_counts;

static pair_counts count_pairs(const pair_lists *pairs) {
    pair_counts counts = {0};
    for (int64_t i = 0; i < pairs->count; i++) {
        const uint64_t pair = pairs->forward[i], source = pair >> 32, other = pair & UINT32_MAX;
        if (i == 0 || source != pairs->forward[i - 1] >> 32)
            counts.loops_by_chance += chance_of(pairs, source, source);
        counts.loops += source == other;
        if (source == other)
            continue;
        const double chance = chance_of(pairs, other, source);
        counts.mutual_by_chance += chance;
        counts.reversible += chance > 0;
        if (bsearch(&pair, pairs->backward, (size_t)pairs->count, sizeof pair, by_value))
            counts.mutual++;
    }
    return counts;
}

/* Two kinds that are both numbered from 1 have loops and mutual pairs by chance, and more of both
 * if like numbers go together. So an excess of both counts only where most pairs are mutual, or in
 * SNAP's form, whose forums have people answer themselves. */
static bool shows_one_kind(pair_counts n, bool has_snap_form) {
    const bool many_mutual = n.mutual > 1.5 * n.mutual_by_chance + 4 * sqrt(n.mutual_by_chance) + 4;
    if (n.loops <= n.loops_by_chance)
        return many_mutual || (n.loops == 0 && n.loops_by_chance > 6);
    if (has_snap_form)
        return many_mutual || n.loops > 4 * n.loops_by_chance + 30;
    return many_mutual && (2 * n.mutual > n.reversible ||
                           n.mutual * n.loops_by_chance > 4 * n.loops * n.mutual_by_chance);
}

/* How many ids occur as sources, as destinations and as both. */
typedef struct overlap {
    int64_t sources, destinations, shared;
    int64_t shared_names; /* those that are no small numbers, and so do not meet by chance */
    uint32_t example;
} overlap;

static pace_status find_overlap(overlap *found, const pace_event_reader *reader,
                                pace_error *error) {
    const pace_events *events = reader->events;
    uint8_t *ends = NULL; /* two bits an id; only the pages in use take memory */
    PACE_TRY(PACE_STORE_RESERVE(ends, (reader->number_ids_end + reader->ids.count) / 4 + 1,
                                pace_events_room(events, "the nodes"), error));
    for (int64_t i = 0; i < 2 * events->count; i++) {
        const uint32_t id = i % 2 ? events->list[i / 2].destination : events->list[i / 2].source;
        const bool is_name = id & PACE_TEXT_ID_BIT;
        const int64_t place = is_name ? reader->number_ids_end + (id & ~PACE_TEXT_ID_BIT) : id;
        const int own = 1 << (place % 4 * 2 + i % 2), both = 3 << place % 4 * 2;
        if (ends[place / 4] & own)
            continue;
        ends[place / 4] |= (uint8_t)own;
        *(i % 2 ? &found->destinations : &found->sources) += 1;
        if ((ends[place / 4] & both) != both)
            continue;
        found->example = found->shared++ == 0 ? id : found->example;
        found->shared_names += is_name;
    }
    pace_store_free(ends);
    return PACE_OK;
}

static pace_status check_content(pace_event_reader *reader, pace_error *error) {
    overlap ids = {0};
    PACE_TRY(find_overlap(&ids, reader, error));
    if (ids.shared == 0 || ids.shared_names * 10 >= pace_min(ids.sources, ids.destinations))
        return PACE_OK;
    const int64_t count = pace_min(reader->events->count, JUDGED_EVENTS);
    PACE_AUTO_FREE uint64_t *room = pace_allocate(2 * count, sizeof *room, "the nodes", error);
    if (!room)
        return PACE_ERROR_MEMORY;
    pair_lists pairs = {room, room + count};
    list_pairs(&pairs, reader->events->list, count);
    if (shows_one_kind(count_pairs(&pairs), reader->table->separator == ' '))
        return PACE_OK;
    pace_phrase example = {0};
    if (ids.example & PACE_TEXT_ID_BIT)
        pace_phrase_add(
            &example, "%s",
            pace_cell_quote(pace_interner_text(&reader->ids, ids.example & ~PACE_TEXT_ID_BIT))
                .text);
    else
        pace_phrase_add(&example, "%u", (unsigned)ids.example);
    const bool nearly_all_shared = ids.shared * 10 >= 9 * pace_max(ids.sources, ids.destinations);
    pace_ask(&reader->roles.questions,
             (pace_question){nearly_all_shared ? "--shared-ids" : "--bipartite"},
             "the id %s is in both column %s and column %s, and may be two nodes (--bipartite) or "
             "one (--shared-ids)",
             example.text, pace_column_name(reader->table, reader->source).text,
             pace_column_name(reader->table, reader->destination).text);
    return PACE_OK;
}

static bool has_direction(const pace_event_reader *reader, int64_t column) {
    const pace_hint hint = reader->roles.columns[column].hint;
    return hint == PACE_HINT_SOURCE || hint == PACE_HINT_DESTINATION;
}

pace_status pace_kinds_decide(pace_event_reader *reader, pace_error *error) {
    const pace_events_options *options = &reader->options;
    const pace_cell from = reader->table->names[reader->source];
    const pace_cell to = reader->table->names[reader->destination];
    const pace_hint kinds[] = {pace_header_kind(from), pace_header_kind(to)};
    const bool is_movielens = reader->table->separator == ':' && !reader->table->has_header;
    const bool are_two = is_movielens || (kinds[0] && kinds[1] && kinds[0] != kinds[1]);
    const bool are_one =
        (has_direction(reader, reader->source) && has_direction(reader, reader->destination)) ||
        pace_headers_are_ends(from, to) || pace_headers_are_ends(to, from);
    reader->events->bipartite = options->bipartite || (are_two && !options->shared_ids);
    if (options->bipartite || options->shared_ids || are_two || are_one || reader->has_other_ends)
        return PACE_OK;
    return check_content(reader, error);
}

/* Historical and inductive negatives (Poursafaei et al. 2022), as DyGLib draws them. A pair here
 * has a direction. */
#include "inference/tgn/evaluation.h"

enum { MAX_TRIES = 1000 }; /* for a random pair; a batch may hold every pair that there is */

/* Pairs to draw from, in any order. */
typedef struct pair_list {
    pace_event *pairs;
    int64_t count;
} pair_list;

/* The arrays are stores. */
typedef struct drawing {
    const pace_tgn_state *state;
    pace_random random;
    pace_pairs met; /* all before `next`, hidden or not */
    pace_current_pairs current;
    int64_t next;
    pair_list pool;
    pair_list eligible; /* those of the pool that are not current; its count is -1 if unknown */
    uint32_t *sources;  /* the log's distinct ones */
    int64_t source_count;
} drawing;

static void free_drawing(drawing *draw) {
    pace_pairs_free(&draw->met);
    pace_pairs_free(&draw->current.pairs);
    pace_store_free(draw->pool.pairs);
    pace_store_free(draw->eligible.pairs);
    pace_store_free(draw->sources);
}

static pace_status list_sources(drawing *draw, pace_error *error) {
    const pace_events *events = draw->state->events;
    PACE_TRY(PACE_STORE_RESERVE(draw->sources, events->node_count,
                                pace_events_room(events, "the negatives"), error));
    for (int64_t i = 0; i < events->count; i++)
        draw->sources[events->list[i].source] = 1;
    for (int64_t node = 0; node < events->node_count; node++)
        if (draw->sources[node])
            draw->sources[draw->source_count++] = (uint32_t)node;
    return PACE_OK;
}

static pace_status append(pair_list *list, pace_event pair, const pace_events *events,
                          pace_error *error) {
    PACE_TRY(PACE_STORE_RESERVE(list->pairs, list->count + 1,
                                pace_events_room(events, "the negatives"), error));
    list->pairs[list->count++] = pair;
    return PACE_OK;
}

/* Pools the pairs that first met from event `first_pooled` on, and before `end`. */
static pace_status fill_pool(drawing *draw, int64_t first_pooled, int64_t end, pace_error *error) {
    const pace_events *events = draw->state->events;
    for (; draw->next < end; draw->next++) {
        const pace_event event = events->list[draw->next];
        PACE_TRY(pace_pairs_reserve(&draw->met, 1, events->folder, error));
        if (draw->next >= first_pooled && !pace_pairs_have(&draw->met, event))
            PACE_TRY(append(&draw->pool, event, events, error));
        pace_pairs_meet(&draw->met, event);
    }
    return PACE_OK;
}

static bool is_current(const drawing *draw, pace_event pair) {
    return pace_pairs_have(&draw->current.pairs, pair);
}

/* Where nearly all of the pool is current, each batch would search all of it. So the rest is then
 * listed, once: what the pool gains before the times move on is current too. */
static pace_status choose_list(pair_list **list, drawing *draw, pace_range batch,
                               pace_error *error) {
    enum { MAX_TRIES_PER_PAIR = 16 };
    const pace_events *events = draw->state->events;
    const pace_range before = draw->current.events;
    PACE_TRY(pace_current_pairs_move(&draw->current, events, batch, error));
    const pace_range now = draw->current.events;
    if (now.begin != before.begin || now.end != before.end)
        draw->eligible.count = -1;
    *list = &draw->pool;
    if (draw->pool.count <= MAX_TRIES_PER_PAIR * (int64_t)PACE_DYGLIB_BATCH ||
        draw->pool.count > 2 * (now.end - now.begin))
        return PACE_OK;
    if (draw->eligible.count < 0) {
        draw->eligible.count = 0;
        for (int64_t i = 0; i < draw->pool.count; i++)
            if (!is_current(draw, draw->pool.pairs[i]))
                PACE_TRY(append(&draw->eligible, draw->pool.pairs[i], events, error));
    }
    if (MAX_TRIES_PER_PAIR * draw->eligible.count < draw->pool.count)
        *list = &draw->eligible;
    return PACE_OK;
}

static int64_t draw_below(drawing *draw, int64_t bound) {
    return pace_random_below(pace_random_next(&draw->random), bound);
}

static pace_event draw_any(drawing *draw) {
    const pace_events *events = draw->state->events;
    const pace_arrivals *arrivals = &draw->state->arrivals;
    const uint32_t *destinations =
        arrivals->count > 0 ? arrivals->destinations : events->destinations;
    const int64_t count = arrivals->count > 0
                              ? pace_max(1, pace_arrivals_before(arrivals, draw->next))
                              : events->destination_count;
    pace_event link = {0};
    for (int tries = 0; tries == 0 || (tries < MAX_TRIES && is_current(draw, link)); tries++) {
        link.source = draw->sources[draw_below(draw, draw->source_count)];
        link.destination = destinations[draw_below(draw, count)];
    }
    return link;
}

/* Shuffles the list only as far as it takes, so that no pair is drawn twice. */
static void draw_batch(drawing *draw, const pair_list *list, pace_event *negatives, int64_t count) {
    for (int64_t drawn = 0; count > 0 && drawn < list->count; drawn++) {
        pace_event *chosen = &list->pairs[drawn + draw_below(draw, list->count - drawn)];
        const pace_event link = *chosen;
        *chosen = list->pairs[drawn];
        list->pairs[drawn] = link;
        if (!is_current(draw, link))
            negatives[--count] = link;
    }
    if (count > 0) /* the random pairs are the same whichever list fell short */
        draw->random.next += (uint64_t)(draw->pool.count - list->count);
    while (count > 0)
        negatives[--count] = draw_any(draw);
}

pace_status pace_draw_historical_negatives(pace_event *negatives, const pace_evaluation *evaluation,
                                           bool inductive, pace_error *error) {
    const pace_range split = evaluation->split;
    PACE_CLEANUP(free_drawing)
    drawing draw = {
        &evaluation->state,
        {pace_tgn_key(&evaluation->run.settings, PACE_DRAW_OTHER_NEGATIVES, inductive)}};
    PACE_TRY(list_sources(&draw, error));
    for (int64_t first = split.begin; first < split.end; first += PACE_DYGLIB_BATCH) {
        const pace_range batch = {first, pace_min(first + PACE_DYGLIB_BATCH, split.end)};
        PACE_TRY(fill_pool(&draw, inductive ? split.begin : 0, first, error));
        pair_list *list = NULL;
        PACE_TRY(choose_list(&list, &draw, batch, error));
        draw_batch(&draw, list, negatives + first - split.begin, batch.end - first);
    }
    for (int64_t i = split.begin; i < split.end; i++)
        negatives[i - split.begin].time = draw.state->events->list[i].time;
    return PACE_OK;
}

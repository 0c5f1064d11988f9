/* Historical and inductive negatives (Poursafaei et al. 2022), as DyGLib draws them. A pair here
 * has a direction. */
#include "live/evaluation.h"

enum { MOST_TRIES = 1000 }; /* for a random pair; a batch may hold every pair that there is */

/* The arrays are stores. */
typedef struct drawing {
    const pace_tgn_state *state;
    pace_random random;
    pace_pairs met;     /* all before `next`, hidden or not */
    pace_pairs current; /* those at the batch's times */
    int64_t next;
    pace_event *pool; /* the pairs to draw from, in any order */
    int64_t pool_count;
    uint32_t *sources; /* the log's distinct ones */
    int64_t source_count;
} drawing;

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

/* Pools the pairs that first met from event `first_pooled` on, and before `end`. */
static pace_status fill_pool(drawing *draw, int64_t first_pooled, int64_t end, pace_error *error) {
    const pace_events *events = draw->state->events;
    for (; draw->next < end; draw->next++) {
        const pace_event event = events->list[draw->next];
        PACE_TRY(pace_pairs_reserve(&draw->met, 1, events->folder, error));
        if (draw->next >= first_pooled && !pace_pairs_have(&draw->met, event)) {
            PACE_TRY(PACE_STORE_RESERVE(draw->pool, draw->pool_count + 1,
                                        pace_events_room(events, "the negatives"), error));
            draw->pool[draw->pool_count++] = event;
        }
        pace_pairs_meet(&draw->met, event);
    }
    return PACE_OK;
}

/* Events of the batches before and after count too, where they share its first or last time. */
static pace_status list_current(drawing *draw, pace_range batch, pace_error *error) {
    const pace_events *events = draw->state->events;
    const pace_event *list = events->list;
    while (list[batch.begin - 1].time == list[batch.begin].time)
        batch.begin--;
    while (batch.end < events->count && list[batch.end].time == list[batch.end - 1].time)
        batch.end++;
    pace_pairs_forget(&draw->current);
    PACE_TRY(pace_pairs_reserve(&draw->current, batch.end - batch.begin, events->folder, error));
    for (int64_t i = batch.begin; i < batch.end; i++)
        pace_pairs_meet(&draw->current, list[i]);
    return PACE_OK;
}

static int64_t draw_below(drawing *draw, int64_t bound) {
    return pace_random_below(pace_random_next(&draw->random), bound);
}

static pace_event draw_any(drawing *draw) {
    const pace_events *events = draw->state->events;
    pace_event link = {0};
    for (int tries = 0; tries == 0 || (tries < MOST_TRIES && pace_pairs_have(&draw->current, link));
         tries++) {
        link.source = draw->sources[draw_below(draw, draw->source_count)];
        link.destination = events->destinations[draw_below(draw, events->destination_count)];
    }
    return link;
}

/* Shuffles the pool only as far as it takes, so that no pair is drawn twice. */
static void draw_batch(drawing *draw, pace_event *negatives, int64_t count) {
    for (int64_t drawn = 0; count > 0 && drawn < draw->pool_count; drawn++) {
        pace_event *chosen = &draw->pool[drawn + draw_below(draw, draw->pool_count - drawn)];
        const pace_event link = *chosen;
        *chosen = draw->pool[drawn];
        draw->pool[drawn] = link;
        if (!pace_pairs_have(&draw->current, link))
            negatives[--count] = link;
    }
    while (count > 0)
        negatives[--count] = draw_any(draw);
}

static pace_status draw_all(drawing *draw, pace_event *negatives, pace_range split, bool inductive,
                            pace_error *error) {
    PACE_TRY(list_sources(draw, error));
    for (int64_t first = split.begin; first < split.end; first += PACE_DYGLIB_BATCH) {
        const pace_range batch = {first, pace_min(first + PACE_DYGLIB_BATCH, split.end)};
        PACE_TRY(fill_pool(draw, inductive ? split.begin : 0, first, error));
        PACE_TRY(list_current(draw, batch, error));
        draw_batch(draw, negatives + first - split.begin, batch.end - first);
    }
    for (int64_t i = split.begin; i < split.end; i++)
        negatives[i - split.begin].time = draw->state->events->list[i].time;
    return PACE_OK;
}

pace_status pace_draw_old_pairs(pace_event *negatives, const pace_evaluation *evaluation,
                                bool inductive, pace_error *error) {
    drawing draw = {
        &evaluation->state,
        {pace_tgn_key(&evaluation->run.settings, PACE_DRAW_OTHER_NEGATIVES, inductive)}};
    const pace_status status = draw_all(&draw, negatives, evaluation->split, inductive, error);
    pace_pairs_free(&draw.met);
    pace_pairs_free(&draw.current);
    pace_store_free(draw.pool);
    pace_store_free(draw.sources);
    return status;
}

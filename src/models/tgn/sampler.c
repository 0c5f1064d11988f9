#include "models/tgn/sampler.h"

#include <math.h>

/* A kind of negative that there is none of yet gives way to uniform ones. */
enum { POPULAR = 2, REPEATED = 1, WINDOW = 8192 };

pace_status pace_sampler_open(pace_sampler *sampler, pace_graph *graph, bool mixes,
                              pace_error *error) {
    const pace_events *events = graph->events;
    const pace_backing room = pace_events_room(events, "the negatives");
    if (mixes)
        PACE_TRY(PACE_STORE_RESERVE(
            graph->first_meetings,
            pace_min(events->train_end - events->begin, 2 * graph->pairs.capacity), room, error));
    return PACE_STORE_RESERVE(sampler->counts, events->node_count, room, error);
}

void pace_sampler_free(pace_sampler *sampler) {
    pace_store_free(sampler->counts);
    *sampler = (pace_sampler){0};
}

void pace_sampler_move(pace_sampler *sampler, const pace_events *events, int64_t first) {
    pace_range *window = &sampler->window;
    const int64_t begin = pace_max(events->begin, first - WINDOW);
    const bool goes_on = window->end >= begin && window->end <= first;
    for (; window->begin < (goes_on ? begin : window->end); window->begin++)
        sampler->counts[events->list[window->begin].destination]--;
    if (!goes_on)
        *window = (pace_range){begin, begin};
    for (; window->end < first; window->end++)
        sampler->counts[events->list[window->end].destination]++;
}

void pace_sampler_draw(const pace_sampler *sampler, const pace_graph *graph,
                       pace_negatives negatives, int64_t event, uint32_t *candidates,
                       float *offsets) {
    const pace_event *list = graph->events->list;
    const pace_partners *own =
        &pace_ring_profile(graph, pace_graph_ring(graph, list[event].source))->partners;
    const int64_t recent = sampler->window.end - sampler->window.begin;
    const int popular = recent > 0 ? POPULAR : 0;
    const int repeated = own->count > 0 ? REPEATED : 0;
    candidates[0] = list[event].destination;
    for (int i = 0; i < PACE_SAMPLED; i++) {
        const uint64_t draw = pace_random_at(negatives.key, (uint64_t)(event * PACE_SAMPLED + i));
        candidates[1 + i] =
            i < popular ? list[sampler->window.begin + pace_random_below(draw, recent)].destination
            : i < popular + repeated
                ? own->nodes[pace_random_below(draw, own->count)]
                : negatives.destinations[pace_random_below(draw, negatives.count)];
    }
    for (int i = 0; i <= PACE_SAMPLED; i++) {
        int met = 0;
        for (uint32_t j = 0; j < PACE_PARTNERS; j++)
            met += (j < own->count) & (own->nodes[j] == candidates[i]);
        const double hard =
            (double)popular * sampler->counts[candidates[i]] / (double)pace_max(recent, 1) +
            (double)repeated * met / (double)pace_max(own->count, 1);
        offsets[i] =
            logf((float)(PACE_SAMPLED - popular - repeated + hard * (double)negatives.count));
    }
}

pace_event pace_sampler_draw_historical(const pace_graph *graph, uint64_t key, int64_t event) {
    const uint64_t draw = pace_random_at(~key, (uint64_t)event);
    return graph->events->list[graph->first_meetings[pace_random_below(draw, graph->first_count)]];
}

/* Training's negatives. Most destinations are easy to rule out, so a ranking's top is learnt from
 * hard ones: popular destinations, and the source's own partners. Each link's logit is corrected
 * for how often it is drawn (noise-contrastive estimation), and so still estimates the odds of a
 * true destination against a uniformly random one. */
#ifndef PACE_MODELS_TGN_SAMPLER_H
#define PACE_MODELS_TGN_SAMPLER_H

#include "models/tgn/graph.h"

enum {
    PACE_SAMPLED = 4, /* negatives of an event: two popular, a partner, and last a uniform one */
    PACE_EVENTS_PER_HISTORICAL = 8,
};

typedef struct pace_sampler {
    pace_range window; /* the latest events, whose destinations are the popular ones */
    int32_t *counts;   /* a store: [node] its events in the window as their destination */
} pace_sampler;

/* With `mixes`, the graph lists its first meetings from now on. */
pace_status pace_sampler_open(pace_sampler *sampler, pace_graph *graph, bool mixes,
                              pace_error *error);
void pace_sampler_free(pace_sampler *sampler);

/* Moves the window to just before the batch that starts at event `first`. */
void pace_sampler_move(pace_sampler *sampler, const pace_events *events, int64_t first);

/* Fills in the event's destination and then its negatives, with the offset of each one's logit. */
void pace_sampler_draw(const pace_sampler *sampler, const pace_graph *graph,
                       pace_negatives negatives, int64_t event, uint32_t *candidates,
                       float *offsets);

/* A pair that has met since the log's beginning, each as likely as another, for the event of
 * this number. The graph must have listed one. */
pace_event pace_sampler_draw_historical(const pace_graph *graph, uint64_t key, int64_t event);

#endif

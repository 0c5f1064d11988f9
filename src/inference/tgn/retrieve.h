/* Candidate retrieval: the destinations that may be worth scoring for a source. There is no index.
 * All is read from the graph, so the same state always gives the same candidates. */
#ifndef PACE_INFERENCE_TGN_RETRIEVE_H
#define PACE_INFERENCE_TGN_RETRIEVE_H

#include "inference/tgn/live.h"

typedef struct pace_lead {
    uint32_t node;
    float promise; /* a cheap stand-in for the model's score */
    bool has_met;
} pace_lead;

typedef struct pace_leads {
    pace_lead *list;
    int64_t count;
} pace_leads;

/* The destinations within three links of `source`, which may be PACE_NO_NODE, and those that were
 * active in the last `window` events, each once. It needs profiles, and reads the graph through the
 * current view. The list is `pool`'s. */
pace_status pace_retrieve(pace_leads *out, pace_pool *pool, const pace_live *live, uint32_t source,
                          int64_t window, pace_error *error);

#endif

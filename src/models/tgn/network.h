/* A temporal graph network: node memory, a GRU that updates it, attention over each node's latest
 * events, and a decoder of links. All its buffers are planned once, for the largest batch. */
#ifndef PACE_MODELS_TGN_NETWORK_H
#define PACE_MODELS_TGN_NETWORK_H

#include "models/tgn/plan.h"
#include "models/tgn/settings.h"
#include "nn/graph_attention.h"
#include "nn/gru.h"
#include "nn/link_decoder.h"

enum { PACE_CELL_TILE = 72 }; /* no more rows than this go through the GRU at once */

/* One thread's own. */
typedef struct pace_tgn_scratch {
    pace_gru_rows cell;
    pace_matrix attention;
    pace_matrix gradient;
} pace_tgn_scratch;

typedef struct pace_tgn_network {
    pace_tgn_settings settings;
    pace_ops ops;
    pace_arena arena;
    pace_parameters parameters;
    pace_adam adam;

    pace_matrix memory; /* a row a node, before its pending message */
    pace_gru cell;
    pace_graph_attention attention;
    pace_link_decoder decoder;

    pace_pairs pairs;
    pace_stream stream;
    pace_plan plans[2]; /* the batch at hand, and the next */
    pace_tgn_scratch *scratch;

    double *positives, *negatives; /* the scores of one split */
    float *tensor_buffer;
} pace_tgn_network;

/* `network` starts zeroed and must not move; free it also after a failure. It borrows `events`. */
pace_status pace_tgn_network_open(pace_tgn_network *network, const pace_events *events,
                                  const pace_tgn_settings *settings, pace_error *error);
void pace_tgn_network_free(pace_tgn_network *network);

/* Forgets all events, and keeps the weights. */
void pace_tgn_network_rewind(pace_tgn_network *network);

#endif

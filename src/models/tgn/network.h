/* A temporal graph network: a GRU that updates node memory, attention over each node's latest
 * events, a decoder of links, and perhaps one of labels. All its buffers are allocated once. */
#ifndef PACE_MODELS_TGN_NETWORK_H
#define PACE_MODELS_TGN_NETWORK_H

#include "models/tgn/lookup.h"
#include "nn/calibration.h"
#include "nn/graph_attention.h"
#include "nn/gru.h"
#include "nn/link_decoder.h"
#include "ops/cpu/team.h"

/* The heights of the tiles that threads share. */
enum { PACE_CELL_ROWS = 66, PACE_ROOT_ROWS = 48, PACE_LINK_ROWS = 30 };

/* One thread's own. */
typedef struct pace_tgn_scratch {
    pace_gru_rows cell;
    pace_matrix attention;
    pace_matrix gradient;
} pace_tgn_scratch;

typedef struct pace_tgn_network {
    pace_tgn_settings settings;
    pace_lookup_limits limits;
    pace_ops ops;
    pace_arena arena;
    pace_parameters parameters;
    pace_adam adam;

    pace_gru cell;
    pace_graph_attention attention;
    pace_link_decoder decoder;
    pace_calibration calibration;    /* with mixed negatives */
    pace_link_decoder label_decoder; /* also reads the event's own features */

    pace_lookup lookups[2]; /* the current batch's, and in training the next one's */
    pace_tgn_scratch *scratch;
} pace_tgn_network;

/* `network` starts zeroed and must not move; free it also after a failure. Its weights are drawn
 * from the seed. Of `events` it takes the widths of the features. */
pace_status pace_tgn_network_open(pace_tgn_network *network, const pace_tgn_settings *settings,
                                  const pace_events *events, pace_lookup_limits limits,
                                  pace_error *error);
void pace_tgn_network_free(pace_tgn_network *network);

/* Replaces the weights by those of a run's model. */
pace_status pace_tgn_network_load(pace_tgn_network *network, const char *folder, pace_error *error);

/* Or by those of another network of the same settings. */
void pace_tgn_network_copy(pace_tgn_network *network, const pace_tgn_network *from);

/* Tells these weights from any others. */
uint32_t pace_tgn_network_checksum(const pace_tgn_network *network);

/* What the parts of a forward pass work on. Tiles that do not overlap may run at once. */
typedef struct pace_tgn_view {
    const pace_tgn_network *network;
    const pace_graph *graph;
    const pace_lookup *lookup;
} pace_tgn_view;

pace_matrix pace_event_features(const pace_events *events);

/* Works out a tile of the states, in as many `rows` of the cell. */
void pace_tgn_apply_messages(pace_tgn_view view, pace_range tile, pace_gru_rows rows);

/* Gives candidates of the first source their embeddings and facts, but not their time codes. */
void pace_tgn_fill_candidates(pace_tgn_view view, pace_range candidates, const pace_circle *circle);

/* Readies the calibration of these sources' logits. */
void pace_tgn_prepare_calibration(pace_tgn_view view, pace_range sources);

/* Decodes the links of some sources, and their labels. */
typedef struct pace_decoding {
    pace_range sources;
    pace_matrix features; /* a row for each source that is an event's */
    const int8_t *labels; /* likewise; only in training */
    float gradient_scale; /* of one event; 0 to score */
} pace_decoding;

void pace_tgn_decode(pace_tgn_view view, const pace_decoding *decoding);

#endif

/* A graph with the events that it refers to: what a run keeps, to go on from its last event. */
#ifndef PACE_MODELS_TGN_STATE_H
#define PACE_MODELS_TGN_STATE_H

#include "data/events/gaps.h"
#include "data/events/receipts.h"
#include "data/events/repeats.h"
#include "io/arrays.h"
#include "models/tgn/graph.h"

#include <math.h>

#define PACE_STATE_FILE "state.safetensors"
#define PACE_TRAINED_STATE_FILE "trained-state.safetensors"
#define PACE_MEMORY_TENSOR "state.memory" /* in checkpoints */

typedef struct pace_tgn_state {
    pace_events *events;
    pace_graph graph;
    pace_inductive_split inductive;
    pace_arrivals arrivals; /* of a loaded log, unless its negatives are any destinations */
    pace_clock_form clock;

    int64_t batch_fill; /* events since memory last changed; 0 if the next one begins a batch */
    int64_t pending;    /* of the last events, which a live model replays; the graph is as before */
    json_t *last_id;    /* that came with the last event; may be NULL */
    json_t *sources;    /* the paths and column flags of its training; may be NULL */
    pace_arrays file;   /* that it was read from; closed if there is none */

    int64_t pinned;  /* of the first events: those that training left, if labels are inputs */
    int8_t *changes; /* a store: [event] in its label since `file` was written; may be NULL */

    pace_fingerprints files; /* that it has taken in */
    pace_receipts receipts;
} pace_tgn_state;

/* What the user allows of new events. */
typedef struct pace_tolerance {
    double max_gap; /* seconds; 0 for the usual limit */
    bool allows_repeats;
    uint64_t lateness; /* ticks that an event may lie before the state's last */
} pace_tolerance;

/* `id` may be NULL. */
static inline void pace_state_set_last_id(pace_tgn_state *state, json_t *id) {
    json_decref(state->last_id);
    state->last_id = json_incref(id);
}

/* These three take a zeroed state; free it also after a failure. This one has no events. */
pace_status pace_state_begin(pace_tgn_state *state, const json_t *config,
                             const pace_tgn_settings *settings, const char *folder,
                             pace_error *error);

/* `path` is NULL for the run's own state. */
typedef struct pace_state_request {
    const char *run, *path;
    const json_t *config;
    const pace_tgn_settings *settings;
    const char *folder; /* for the stores */
} pace_state_request;

pace_status pace_state_read(pace_tgn_state *state, const pace_state_request *request,
                            pace_error *error);

/* A log to train or evaluate on, and an empty graph with room for it. */
typedef struct pace_log_request {
    pace_events_request events;
    const char *cache, *node_features; /* may be NULL */
    const char *from;   /* a run, of `events.config`, whose state comes before the log */
    const char *state;  /* a file in place of that run's own; may be NULL */
    pace_events **read; /* the log if it has been read already, to be taken over; or NULL */
    const pace_tgn_settings *settings;
    int64_t val_count, test_count; /* 0 to split by the options */
    pace_tolerance tolerance;
    bool is_trained_on; /* by the run already, so that its gaps and repeats stand */
} pace_log_request;

pace_status pace_state_load_log(pace_tgn_state *state, const pace_log_request *request,
                                pace_error *error);
void pace_state_free(pace_tgn_state *state);

/* Those of that log's validation and test events. */
pace_negatives pace_state_test_negatives(const pace_tgn_state *state,
                                         const pace_tgn_settings *settings);

/* Back to before that log's first event. */
pace_status pace_state_rewind(pace_tgn_state *state, pace_error *error);

/* Reads the graph of `file` once more, over the first of the nodes, and makes the `changes`. */
pace_status pace_state_reread(pace_tgn_state *state, pace_error *error);

/* Refuses a state that was read from a file which other weights wrote. */
pace_status pace_state_check_weights(const pace_tgn_state *state, uint32_t checksum,
                                     pace_error *error);

/* Whether times that are numbers tell their unit by their size. */
bool pace_state_is_unix(const pace_tgn_state *state);

/* The state's events, to check a later time against. */
pace_history pace_state_history(const pace_tgn_state *state, double max_gap);

/* Refuses the file `name` if an event is older than the state or far beyond it, or if the state has
 * taken in that file. */
pace_status pace_state_check_later(const pace_tgn_state *state, pace_file_rows rows,
                                   const char *name, pace_tolerance tolerance, pace_error *error);

/* How many events it has taken in, and the last of them. NULL when memory runs out. */
json_t *pace_state_position(const pace_tgn_state *state);

/* Whether it still holds `event`, which is the "last" of such a position. */
bool pace_state_has_event(const pace_tgn_state *state, const json_t *event);

/* With a label delay, a state keeps every event for this many seconds, since its label may come. */
static inline double pace_label_horizon(const pace_graph *graph) {
    enum { DELAYS = 4, MONTH = 30 * 86400 };
    return fmax(DELAYS * graph->label_delay, MONTH);
}

/* Drops the events that are not pinned and that nothing refers to, with all rows, and all labels
 * unless they are inputs. No node may have a row among the states. On failure the state stays as it
 * was. */
pace_status pace_state_compact(pace_tgn_state *state, pace_error *error);

/* Compacts it first. */
pace_status pace_state_write(pace_tgn_state *state, uint32_t weights, pace_writer *file,
                             pace_error *error);

/* From the description of a run's own state, for the caller to free; NULL if it is absent. */
pace_status pace_state_fact(json_t **fact, const char *run, const char *key, pace_error *error);

#endif

/* The tuner chooses the algorithm and the chunk size for a call. That choice fixes the order of
 * summing, so it depends only on the topology and on reference links, never on a measurement. */
#ifndef PACE_RING_TOPOLOGY_TUNER_H
#define PACE_RING_TOPOLOGY_TUNER_H

#include "ring/topology/time_model.h"

enum {
    PACE_SHORT_BYTES = 32 << 10, /* the most that the short path carries */
    PACE_MAX_WINDOW = 256,
    PACE_CACHE_LINE = 64,
    PACE_LAYOUTS = 4,
};

typedef struct pace_layout {
    pace_tree tree;
    int balance; /* the number of chunks that loads all links equally */
    int widest;
    int window; /* the number of chunks in flight that keeps every ring busy */
} pace_layout;

typedef struct pace_choice {
    const pace_layout *layout; /* NULL for the short path */
    int64_t chunk_bytes;       /* at most; 0 until chosen */
} pace_choice;

typedef struct pace_tuner {
    pace_layout layouts[PACE_LAYOUTS]; /* rings of up to 16, 4 and 2; and one ring of all hosts */
    pace_choice choices[64];           /* for sizes up to each power of two */
    int64_t slot_bytes;                /* the most that any window needs */
} pace_tuner;

pace_status pace_tuner_init(pace_tuner *tuner, const pace_tree *tree, pace_error *error);
void pace_tuner_free(pace_tuner *tuner);

pace_choice pace_tuner_choose(pace_tuner *tuner, int64_t bytes);
pace_choice pace_tuner_choose_broadcast(pace_tuner *tuner, int64_t bytes);

/* Splits `blocks` blocks of `bytes` each into chunks. No chunk spans two blocks. */
pace_chunking pace_tuner_chunking(const pace_tuner *tuner, pace_choice choice, int64_t bytes,
                                  int blocks);

/* The modelled time of an allreduce with the tuner's choice. `tree` is the tuner's, with its
 * bandwidths. */
double pace_tuner_predict(const pace_tuner *tuner, const pace_tree *tree, bool shared,
                          int64_t bytes);

#endif

/* The models' arithmetic: one table of kernels for each instruction set and precision.
 *
 * A kernel runs on the calling thread and allocates nothing. What it writes to an element never
 * depends on how the rows were divided among calls, so results do not depend on thread counts. */
#ifndef PACE_OPS_CPU_OPS_H
#define PACE_OPS_CPU_OPS_H

#include "base/isa.h"
#include "ops/cpu/convolution/parts.h"
#include "ops/update.h"

enum {
    PACE_QUERY_BLOCK = 48,
    PACE_KEY_SUMS = PACE_TERMS, /* the rows of `sums`, after those of the query biases */
    PACE_VALUE_SUMS,
    PACE_SEGMENT_SUMS,
    PACE_ATTENTION_SUMS = PACE_SEGMENT_SUMS + 2,
};

/* A thread's copy of one head, in fp32. */
typedef struct pace_head_scratch {
    pace_matrix keys[PACE_TERMS], key_gradients[PACE_TERMS], values, value_gradients;
    pace_matrix queries[PACE_TERMS], scores[PACE_TERMS]; /* from here on, of a block of queries */
    pace_matrix probabilities, mixed, query_gradients;
} pace_head_scratch;

/* One head of some sequences; of all of them, if there are positions. */
typedef struct pace_head_task {
    int64_t head;
    pace_range sequences;
    const pace_head_scratch *scratch;
    pace_matrix sums;
} pace_head_task;

/* The time encoding cos(2π · frequency · seconds). Its frequencies fall, and are padded like a
 * row. */
typedef struct pace_time_code {
    const double *frequencies;
    int64_t width;
} pace_time_code;

/* The gates of a GRU cell, from the products that feed them. The forward kernel turns `gates` into
 * activations and writes `next`; the backward kernel takes the gradient in `next`, and leaves the
 * products' gradients in `gates` and `recurrent`. */
typedef struct pace_gru_gates {
    pace_matrix gates;     /* [rows][reset | update | candidate] */
    pace_matrix recurrent; /* the state's part of the candidate, which the reset gate scales */
    pace_matrix state;
    pace_matrix next;
} pace_gru_gates;

typedef struct pace_neighbour {
    int64_t node; /* a row of the node matrix */
    int64_t event;
} pace_neighbour;

/* Who attends to whom in one batch. A root is a node at a time. Nodes that have roots come first,
 * and roots are ordered by node. */
typedef struct pace_neighbourhoods {
    int64_t node_count;
    int64_t root_node_count;
    int64_t root_count;
    int64_t *first_root;        /* [root_node_count + 1] */
    int64_t *root_node;         /* [root_count] */
    int64_t *root_mask_id;      /* [root_count] seeds the root's dropout */
    int64_t *neighbour_count;   /* [root_count] */
    pace_neighbour *neighbours; /* [root_count][slots], latest first */
    double *elapsed;            /* [root_count][slots] seconds from the event to the root's time */
    int64_t *first_use;         /* [node_count + 1] into `uses` */
    struct pace_use {           /* where each node is a neighbour, for the backward pass */
        int32_t root;
        int32_t slot;
    } * uses;
} pace_neighbourhoods;

/* Attention of roots over their neighbours, with the key and value projections kept outside. A
 * probe is a query multiplied by the transposed key projection, and a mix is the weighted sum
 * before the value projection. For each head, a probe is [node | edge] and a mix is [edge | node],
 * each part padded, where `node` is a neighbour's row and `edge` is [features | time encoding]. */
typedef struct pace_attention {
    int64_t heads;
    int64_t slots;
    float scale; /* of the scores */
    pace_time_code code;
    pace_matrix features; /* a row an event */
    pace_matrix nodes;    /* the last column is 1, and feeds the value's bias */
    pace_matrix node_gradients;
    pace_matrix codes;                   /* scratch space of the calling thread: a row a slot */
    pace_matrix probes, probe_gradients; /* a row a node that has roots */
    pace_matrix mixes, mix_gradients;    /* a row a root */
    pace_matrix weights, kept_weights, score_gradients; /* a row a root and head; a column a slot */
} pace_attention;

/* logit = [relu(source + candidate) | 1] · weights, for `fan` candidates a source. With a gradient
 * scale, also the binary cross-entropy and its gradients. */
typedef struct pace_link_head {
    int64_t fan;
    float leak;           /* the ReLU's slope below 0 */
    const int8_t *truths; /* 1, 0, or -1 for no loss; NULL if just each source's first is true */
    const float *offsets; /* taken from the logits in the loss; may be NULL */
    pace_matrix sources, source_gradients;
    pace_matrix candidates, candidate_gradients; /* `candidates` becomes [relu(...) | 1] */
    pace_matrix weights;
    pace_matrix logit_gradients;
    float *logits;
    float *losses;
    float gradient_scale; /* 0 for the logits alone */
} pace_link_head;

/* Rows are taken to their padded length. `exp_avg` and `exp_avg_sq` are laid out like `weights`;
 * without them the weights only decay. */
typedef struct pace_adam_block {
    pace_matrix weights;
    float *exp_avg;
    float *exp_avg_sq;
    const float *column_rates; /* factors on the learning rate; may be NULL */
    float decay;               /* the share of the weights that is taken away first */
    pace_matrix rounded;       /* if it has data, it gets the new weights */
} pace_adam_block;

typedef struct pace_ops {
    void (*multiply)(pace_matrix c, pace_matrix a, pace_matrix b, unsigned flags);

    /* The same for a gradient that `adam` will then apply. `target` is laid out like C, and is
     * fetched meanwhile: other threads have just read those weights, so writing them is slow. */
    void (*multiply_for)(pace_matrix c, pace_matrix a, pace_matrix b, unsigned flags,
                         const pace_adam_block *target);

    void (*fill)(pace_matrix matrix, float value);
    void (*copy_rows)(const pace_row_copy *copy);

    /* The first row of `to` becomes the mean of `count` rows, or zero if there are none. */
    void (*average_rows)(pace_matrix to, pace_matrix from, const int64_t *rows, int64_t count);

    /* A row for each of `seconds`; a negative number stands for "never" and gives zeros. */
    void (*encode_times)(pace_matrix codes, const double *seconds, pace_time_code code);

    void (*gru_forward)(const pace_gru_gates *gru);
    void (*gru_backward)(const pace_gru_gates *gru);

    /* Probes to mixes and back, for the roots of `nodes`. `attend_collect` then adds up what
     * reached `nodes` as neighbours. */
    void (*attend_forward)(const pace_attention *attention, const pace_neighbourhoods *graph,
                           pace_range nodes, pace_dropout dropout);
    void (*attend_backward)(const pace_attention *attention, const pace_neighbourhoods *graph,
                            pace_range nodes);
    void (*attend_collect)(const pace_attention *attention, const pace_neighbourhoods *graph,
                           pace_range nodes);

    void (*score_links)(const pace_link_head *head);
    void (*adam)(const pace_adam_block *block, pace_matrix gradients, const pace_adam_step *step);
    double (*sum_squares)(pace_matrix matrix);

    /* A backward kernel adds the parameter gradients of `rows` to `sums`, one row per parameter. */
    void (*activate)(const pace_activation *activation, pace_range rows);
    void (*activate_backward)(const pace_activation *activation, pace_range rows, pace_matrix sums);
    void (*normalise)(const pace_normalisation *norm, pace_range rows);
    void (*normalise_backward)(const pace_normalisation *norm, pace_range rows, pace_matrix sums);
    void (*self_attend)(const pace_self_attention *attention, const pace_head_task *task);
    void (*self_attend_backward)(const pace_self_attention *attention, const pace_head_task *task);

    /* A batch norm's two sums: of x - MEAN and its square, and backward, of the gradient and its
     * product with x - MEAN. */
    void (*measure_maps)(const pace_batch_norm *norm, pace_range rows, pace_matrix sums);
    void (*measure_map_gradients)(const pace_norm_backward *backward, pace_range rows,
                                  pace_matrix sums);
    void (*normalise_maps)(const pace_norm_forward *forward, pace_range rows);
    void (*normalise_maps_backward)(const pace_norm_backward *backward, pace_range rows);

    /* `line` counts the rows of pixels, over all images, of the maps that are written. */
    void (*scale_pixels)(const pace_pixel_scaling *scaling, int64_t image);
    void (*pool_maxima)(const pace_max_pool *pool, int64_t line);
    void (*pool_maxima_backward)(const pace_max_pool *pool, int64_t line);
    void (*pool_means)(pace_matrix means, pace_maps maps, int64_t image, bool backward);

    void (*sgd)(pace_matrix weights, pace_matrix velocities, pace_matrix gradients,
                const pace_sgd_step *step);
    const pace_convolution_kernels *convolution;
} pace_ops;

/* With `bf16`, which needs pace_isa_has_bf16, `multiply` rounds its factors and sums in fp32. */
pace_ops pace_ops_for(pace_isa isa, bool bf16);

#endif

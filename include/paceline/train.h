/* Training a model.
 *
 * In every options struct, set `size` to its sizeof and leave zero what should keep its default.
 * NULL stands for all the defaults.
 *
 * When mpirun or srun has started several ranks, all make the same call and train one model
 * together. They get the same status and message; rank 0 alone gets notes and the record. */
#ifndef PACELINE_TRAIN_H
#define PACELINE_TRAIN_H

#include <paceline/data.h>
#include <paceline/run.h>

/* Turns off a setting for which zero means the default. */
#define PACE_OFF (-1)

typedef enum pace_precision {
    PACE_PRECISION_AUTO = 0,
    PACE_PRECISION_FP32 = 1,
    PACE_PRECISION_BF16 = 2,
    PACE_PRECISION_TF32 = 3, /* only on a GPU */
} pace_precision;

typedef struct pace_train_options {
    size_t size;
    const char *out;  /* the run's folder; default: a new one under runs/ */
    int64_t batch;    /* a rank's samples a step */
    int64_t epochs;   /* at most this many */
    int64_t steps;    /* at most this many, over all epochs */
    int64_t patience; /* stop after this many epochs without a better validation; or PACE_OFF */
    double target;    /* stop once the validation score reaches this */
    double learning_rate;
    uint64_t seed;   /* below 2^63 */
    int64_t threads; /* a rank's; default: its cores, as far as the batch keeps them busy */
    pace_precision precision;
    bool resume;               /* go on from the folder's checkpoint, if it has one */
    bool overwrite;            /* replace the run in the folder */
    double checkpoint_seconds; /* between checkpoints within an epoch; default 600 */
    const char *system;        /* the machine's name in the record; default: its processor */
    double price;              /* of all hosts together, in dollars an hour */
    const pace_monitor *monitor;
    bool alone; /* under a launcher, make each rank a run of its own */
    int *rank;  /* if set, gets this process's rank once several have met */
    /* "cpu", "cuda" (the GPU of the local rank) or "cuda:N". The default is the CPU, or with
     * `resume` the kind of device that wrote the checkpoint. */
    const char *device;
    /* A classifier validates every so many steps, and `patience` then counts validations. The
     * default is after each epoch, and with a `target` also within it; PACE_OFF never within. */
    int64_t eval_steps;
} pace_train_options;

/* What a node's memory takes in when several of its events share a time. */
typedef enum pace_messages {
    PACE_MESSAGES_AUTO = 0,
    PACE_MESSAGES_MEAN = 1,
    PACE_MESSAGES_LAST = 2,
} pace_messages;

/* How a TGN is trained and scored. DyGLib's way is that of most published figures. */
typedef enum pace_protocol {
    PACE_PROTOCOL_PACELINE = 0,
    PACE_PROTOCOL_DYGLIB = 1,
} pace_protocol;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): new fields go last */
/* What a TGN learns to tell a true event from. */
typedef enum pace_negative_sampling {
    PACE_NEGATIVES_AUTO,   /* mixed, unless there is no pair history */
    PACE_NEGATIVES_RANDOM, /* its source with another destination */
    PACE_NEGATIVES_MIXED,  /* also historical pairs, which have met before but do not now */
} pace_negative_sampling;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): new fields can only go last */
typedef struct pace_tgn_options {
    size_t size;
    int64_t memory_width;    /* default 16, or 100 with `no_pair_history` */
    int64_t time_width;      /* likewise */
    int64_t embedding_width; /* likewise; a multiple of `heads` */
    int64_t neighbours;      /* default 5, or 10 likewise */
    int64_t heads;           /* default 2 */
    double dropout;          /* on attention weights; default 0.1, or PACE_OFF */
    bool no_pair_history;
    const pace_events_options *events;
    const char *node_features; /* a table with a row for each node */
    const char *from;          /* a run whose weights and graph to go on from, on newer events */
    pace_messages messages;
    pace_protocol protocol;
    const char *cache;     /* a file for the parsed log, which later runs map */
    const char *state_dir; /* a folder for events and node state that outgrow memory */
    bool no_scores;        /* leaves out the run's scores.csv */
    const char *max_gap;   /* as in pace_live_set_max_gap, for the log's own times */
    bool allow_repeats;    /* with `from`: even if that run has the log's first events already */
    pace_negative_sampling negatives;
    const char *label_delay; /* such as "7d": after this long a label is an input; default never */
} pace_tgn_options;

/* Trains a temporal graph network on the event log at `data` ("-" is standard input).
 *
 * `*out` is the run's record, which the caller frees. It is set with PACE_OK and PACE_MISSED, and
 * with any failure once training has begun; otherwise it is NULL. With PACE_INTERRUPTED the
 * record's folder holds a checkpoint. */
PACE_API pace_status pace_train_tgn(pace_run **out, const char *data,
                                    const pace_train_options *options, const pace_tgn_options *tgn,
                                    pace_error *error);

/* A column is named by its header, or by its number from 1. */
typedef struct pace_bert_options {
    size_t size;
    const char
        *model; /* a folder or a name on the hub; default distilbert/distilbert-base-uncased */
    const char *text; /* one column, or two with a comma between; by default they are found */
    const char *label;
    const char *val;      /* a file to validate on; default: rows held out of `data` */
    double val_fraction;  /* the share of those; default a tenth, up to 2,000 rows */
    int64_t max_length;   /* tokens a row; default 512, or the model's limit if that is less */
    int64_t accumulate;   /* batches a step; default 1 */
    double weight_decay;  /* default 0.01, or PACE_OFF */
    double warm_up;       /* the share of the steps; default 0.06, or PACE_OFF */
    double clip;          /* the most that the gradient's norm may be; default 1, or PACE_OFF */
    double dropout;       /* everywhere; default the model's own, or PACE_OFF */
    bool skip_blank;      /* leave out, and count, rows whose label is blank, -1, "?" or the like */
    bool as_written;      /* such marks are classes, and so is a list such as "a,b" */
    const char *encoding; /* of the tables, as in pace_events_options */
    const char *test;     /* a file to score the best epoch on; it has no say in training */
    bool no_probe;        /* a new head starts from random weights, not from a linear probe */
    bool no_oversample;   /* of imbalanced classes; the metric then stays accuracy */
} pace_bert_options;

/* Fine-tunes a model of the BERT family to classify the texts at `data`. `*out` is as above. */
PACE_API pace_status pace_train_bert(pace_run **out, const char *data,
                                     const pace_train_options *options,
                                     const pace_bert_options *bert, pace_error *error);

/* docs/resnet.md gives the defaults that depend on the images and the model. */
typedef struct pace_resnet_options {
    size_t size;
    const char *model; /* "resnet50" and the like to start from nothing; or a folder or hub name */
    const char *val;   /* images to validate on; default: the set's own, or some held out */
    double val_fraction;    /* the share of those; default a tenth, up to 2,000 images */
    int64_t image_size;     /* pixels a side */
    double crop;            /* the least share of an image in a random crop; or PACE_OFF */
    int64_t shift;          /* instead, the most pixels that an image is moved by; or PACE_OFF */
    bool no_flip;           /* not even CIFAR */
    double warm_up;         /* the share of the steps; or PACE_OFF */
    double momentum;        /* default 0.9, or PACE_OFF */
    double weight_decay;    /* or PACE_OFF */
    double label_smoothing; /* default 0.1, or PACE_OFF */
    bool flip;              /* random horizontal flips; default: only for CIFAR-10 and CIFAR-100 */

    /* For labels in a table. */
    const char *image; /* the column of file names or ids */
    const char *label;
    const char *encoding;
    bool skip_blank; /* as in pace_bert_options */
    bool as_written; /* likewise, and a folder is a class even if it is named like a part */

    const char *test; /* images to score the best epoch on; default: the set's own, or none */
    bool no_probe, no_oversample; /* as in pace_bert_options */
} pace_resnet_options;

/* Trains a ResNet to classify the images at `data`. `*out` is as above. */
PACE_API pace_status pace_train_resnet(pace_run **out, const char *data,
                                       const pace_train_options *options,
                                       const pace_resnet_options *resnet, pace_error *error);

#endif

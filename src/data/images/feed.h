/* Batches of images, decoded and augmented by other threads ahead of their use. */
#ifndef PACE_DATA_IMAGES_FEED_H
#define PACE_DATA_IMAGES_FEED_H

#include "data/images/images.h"

/* How an image is brought to the network's size. Without augmenting, its shorter side is scaled to
 * size / crop_share, and the middle is cut out. */
typedef struct pace_framing {
    int64_t size;     /* of each side */
    int64_t channels; /* 1 or 3 */
    double crop_share;
    bool bicubic; /* else bilinear */
    enum { PACE_AS_TIMM, PACE_AS_TRANSFORMERS } rounding;
} pace_framing;

typedef struct pace_augmentation {
    double least_area; /* a crop of this share of the area or more, as Inception's; 0 for none */
    int64_t shift;     /* else the framed image is moved by up to so many pixels, over black */
    bool flip;
} pace_augmentation;

/* The images that will be asked for, in order. */
typedef struct pace_feed_plan {
    const int64_t *images; /* borrowed until the next plan */
    int64_t count;
    pace_augmentation augmentation; /* all zero for none */
    uint64_t key;                   /* with an image's number, it decides that image's draws */
} pace_feed_plan;

/* It stays valid until the next call on its feed. */
typedef struct pace_image_batch {
    int64_t count;         /* fewer than were asked for, by the damaged ones */
    const uint8_t *pixels; /* [count][size][size][channels] */
    const int64_t *images;
    const int32_t *labels; /* NULL when unlabelled */
    double waited;         /* seconds that the call took */
} pace_image_batch;

typedef struct pace_feed_setup {
    const pace_images *images;
    pace_framing framing;
    int64_t batch; /* the most that one call asks for */
    int threads;   /* the most that decode */
    const pace_monitor *monitor;
} pace_feed_setup;

typedef struct pace_feed pace_feed;

pace_status pace_feed_open(pace_feed **out, const pace_feed_setup *setup, pace_error *error);
void pace_feed_free(pace_feed *feed);

/* Drops what is left of the plan before. */
void pace_feed_start(pace_feed *feed, pace_feed_plan plan);

/* The plan's next `count` images. A damaged one is left out, and named in a note the first time;
 * many of them are an error. */
pace_status pace_feed_next(pace_feed *feed, int64_t count, pace_image_batch *batch,
                           pace_error *error);

/* By image: whether it has been found damaged. */
const bool *pace_feed_damaged(const pace_feed *feed);

/* Names and counts an image that was found damaged elsewhere, as pace_feed_next would. */
pace_status pace_feed_add_damaged(pace_feed *feed, int64_t image, pace_error *error);

#endif

/* Where each image of a set lies, and fetching it from there. */
#ifndef PACE_DATA_IMAGES_STORE_H
#define PACE_DATA_IMAGES_STORE_H

#include "base/file.h"
#include "base/pool.h"
#include "data/images/images.h"
#include "data/images/pack.h"
#include "io/image/image.h"

/* A pack, or files whose paths begin alike. */
typedef struct pace_image_origin {
    pace_pack *pack;
    const char *prefix;
    const char *names; /* one after another, each with its NUL */
} pace_image_origin;

typedef struct pace_image_address {
    uint32_t origin;
    uint32_t place; /* in the pack, or in `names` */
} pace_image_address;

typedef struct pace_image_store {
    pace_image_origin *origins;
    int64_t origin_count;
    pace_image_address *addresses; /* by image */
    pace_pool texts;
} pace_image_store;

/* Fetches one image after another, on one thread. With `images` set and the rest zeroed, it is
 * ready. The calls behave as pace_image_open and pace_image_decode do. */
typedef struct pace_fetcher {
    const pace_images *images;
    const pace_pack *pack;
    int64_t place;
    pace_canvas canvas;
    pace_path path;
    pace_image_reader reader;
} pace_fetcher;

pace_status pace_fetch_shape(pace_fetcher *fetcher, int64_t image, pace_image_shape *shape,
                             pace_error *error);
pace_status pace_fetch_pixels(pace_fetcher *fetcher, pace_box box, int64_t least_side,
                              pace_picture *picture, pace_error *error);
void pace_fetcher_free(pace_fetcher *fetcher);

#endif

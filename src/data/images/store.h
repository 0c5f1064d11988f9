/* Fetching an image of a set from where it lies. */
#ifndef PACE_DATA_IMAGES_STORE_H
#define PACE_DATA_IMAGES_STORE_H

#include "base/file.h"
#include "data/images/images.h"
#include "io/image/image.h"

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

/* Brings one image after another to the network's size, on one thread. */
#ifndef PACE_DATA_IMAGES_FRAMER_H
#define PACE_DATA_IMAGES_FRAMER_H

#include "data/images/feed.h"
#include "data/images/store.h"
#include "io/image/resize.h"

/* With `framing` and the fetcher's `images` set and the rest zeroed, it is ready. */
typedef struct pace_framer {
    pace_framing framing;
    pace_fetcher fetcher;
    pace_resizer resizer;
    pace_canvas resized;
} pace_framer;

/* Writes pixels[size][size][channels]. PACE_ERROR_INPUT means that the image is damaged. */
pace_status pace_frame(pace_framer *framer, int64_t image, pace_augmentation augmentation,
                       uint64_t key, uint8_t *pixels, pace_error *error);
void pace_framer_free(pace_framer *framer);

#endif

/* Brings one image after another to the network's size, on one thread. */
#ifndef PACE_DATA_IMAGES_TRANSFORMS_H
#define PACE_DATA_IMAGES_TRANSFORMS_H

#include "data/images/prefetcher.h"
#include "data/images/store.h"
#include "io/image/resize.h"

/* With `transform` and the fetcher's `images` set and the rest zeroed, it is ready. */
typedef struct pace_preprocessor {
    pace_transform transform;
    pace_fetcher fetcher;
    pace_resizer resizer;
    pace_canvas resized;
} pace_preprocessor;

/* Writes pixels[size][size][channels]. PACE_ERROR_INPUT means that the image is damaged. */
pace_status pace_preprocess(pace_preprocessor *preprocessor, int64_t image,
                            pace_augmentation augmentation, uint64_t key, uint8_t *pixels,
                            pace_error *error);
void pace_preprocessor_free(pace_preprocessor *preprocessor);

#endif

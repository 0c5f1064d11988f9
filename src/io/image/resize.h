/* Antialiased resizing that gives the same bytes as Pillow's. */
#ifndef PACE_IO_IMAGE_RESIZE_H
#define PACE_IO_IMAGE_RESIZE_H

#include "io/image/picture.h"

/* The picture is resized to `height` and `width`, and only the part that begins at `top` and `left`
 * is computed. */
typedef struct pace_resizing {
    int64_t height, width;
    int64_t top, left;
    bool bicubic; /* else bilinear */
} pace_resizing;

/* Scratch space that only grows. Zeroed, it is ready. */
typedef struct pace_resizer {
    int32_t *numbers;
    int64_t capacity;
    pace_canvas between;
} pace_resizer;

/* `to` has the size of the part, and as many channels as `from`. */
pace_status pace_resize(pace_resizer *resizer, pace_picture to, pace_picture from,
                        pace_resizing resizing, pace_error *error);
void pace_resizer_free(pace_resizer *resizer);

#endif

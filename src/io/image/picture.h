/* Pixels in memory: a byte a channel, and channels last. */
#ifndef PACE_IO_IMAGE_PICTURE_H
#define PACE_IO_IMAGE_PICTURE_H

#include "base/memory.h"

typedef struct pace_image_shape {
    int64_t height, width;
    int64_t channels; /* 1 or 3, but for a decoder's own use */
} pace_image_shape;

typedef struct pace_box {
    int64_t top, left, height, width;
} pace_box;

/* A view. */
typedef struct pace_picture {
    uint8_t *pixels;
    int64_t height, width, channels;
    int64_t stride; /* bytes from one row to the next */
} pace_picture;

/* A reusable pixel buffer. It only grows; zeroed, it is ready. */
typedef struct pace_canvas {
    uint8_t *bytes;
    int64_t capacity;
} pace_canvas;

/* Pixels in any order: the first one, and the bytes from it to the next along each axis. */
typedef struct pace_pixel_order {
    const uint8_t *first;
    int64_t row, column, channel;
} pace_pixel_order;

static inline int64_t pace_shape_bytes(pace_image_shape shape) {
    return pace_times(pace_times(shape.height, shape.width), shape.channels);
}

static inline pace_box pace_shape_box(pace_image_shape shape) {
    return (pace_box){.height = shape.height, .width = shape.width};
}

static inline pace_picture pace_picture_at(uint8_t *pixels, pace_image_shape shape) {
    return (pace_picture){pixels, shape.height, shape.width, shape.channels,
                          shape.width * shape.channels};
}

static inline uint8_t *pace_picture_row(pace_picture picture, int64_t row) {
    return picture.pixels + row * picture.stride;
}

static inline pace_picture pace_picture_crop(pace_picture picture, pace_box box) {
    picture.pixels += box.top * picture.stride + box.left * picture.channels;
    picture.height = box.height;
    picture.width = box.width;
    return picture;
}

/* The picture takes the place of the canvas's last one, and is not cleared. */
pace_status pace_canvas_take(pace_canvas *canvas, pace_image_shape shape, pace_picture *picture,
                             pace_error *error);
void pace_canvas_free(pace_canvas *canvas);

void pace_picture_gather(pace_picture to, pace_pixel_order from);

/* From three channels to one, by the weights of ITU-R 601, in place. */
void pace_picture_make_grey(pace_picture *picture);

#endif

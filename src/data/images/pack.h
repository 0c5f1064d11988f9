/* A file of many images of one size, such as IDX and CIFAR, that any thread can read anywhere. */
#ifndef PACE_DATA_IMAGES_PACK_H
#define PACE_DATA_IMAGES_PACK_H

#include "base/cleanup.h"
#include "io/image/picture.h"

enum { PACE_PACK_MEMORY = 256 << 20 };

typedef struct pace_pack {
    char *path;
    int64_t size;   /* unpacked */
    char *memory;   /* the unpacked bytes, */
    int descriptor; /* or else a file that holds them */

    /* For the format's reader to fill in. */
    int64_t count;
    pace_image_shape shape;
    int64_t start, stride; /* of the images, in bytes */
    enum { PACE_BY_ROWS, PACE_BY_COLUMNS, PACE_BY_PLANES } order;
} pace_pack;

/* A plain file is read in place. A gzip file is unpacked: up to `most_memory` bytes into memory,
 * and a larger one into a temporary file. The caller frees `*out`, even after a failure. */
pace_status pace_pack_open(pace_pack **out, const char *path, int64_t most_memory,
                           const pace_monitor *monitor, pace_error *error);
void pace_pack_free(pace_pack *pack);
PACE_DEFINE_AUTO(pace_pack)

/* The bytes must lie within `size`. */
pace_status pace_pack_read(const pace_pack *pack, int64_t offset, void *bytes, int64_t count,
                           pace_error *error);

pace_status pace_pack_picture(const pace_pack *pack, int64_t place, pace_canvas *canvas,
                              pace_picture *picture, pace_error *error);

#endif

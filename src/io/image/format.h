/* What a decoder gives the reader. Both see the image as it is stored, and their messages leave
 * the path to the reader. */
#ifndef PACE_IO_IMAGE_FORMAT_H
#define PACE_IO_IMAGE_FORMAT_H

#include "io/image/image.h"

typedef struct pace_image_format {
    const char *magic;

    /* The format's best compression: a file that claims more is lying about its size. */
    int64_t most_pixels_a_byte;

    /* Sets `stored` and `orientation`. It allocates nothing that grows with the image. */
    pace_status (*read_header)(pace_image_reader *reader, pace_error *error);

    pace_status (*decode)(pace_image_reader *reader, pace_box box, int64_t least_side,
                          pace_picture *picture, pace_error *error);
} pace_image_format;

extern const pace_image_format pace_jpeg_format, pace_png_format;

/* From EXIF data, which begin with a TIFF header; 1 if they give none that is valid. */
int pace_exif_orientation(const uint8_t *bytes, int64_t size);

#endif

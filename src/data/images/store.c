#include "data/images/store.h"

#include <stdlib.h>

static pace_image_address address_of(const pace_images *images, int64_t image) {
    return images->addresses[images->partition.samples ? images->partition.samples[image] : image];
}

void pace_image_name(const pace_images *images, int64_t image, char *name, size_t size) {
    const pace_image_address address = address_of(images, image);
    const pace_image_origin *origin = &images->origins[address.origin];
    if (origin->pack)
        snprintf(name, size, "%s#%u", origin->pack->path, address.place);
    else
        snprintf(name, size, "%s%s", origin->prefix, origin->names + address.place);
}

void pace_images_free(pace_images *images) {
    if (!images)
        return;
    for (int64_t i = 0; i < images->origin_count; i++)
        pace_pack_free(images->origins[i].pack);
    free(images->origins);
    free(images->addresses);
    pace_pool_free(&images->texts);
    free(images->partition.samples);
    free(images->labels);
    free(images->classes);
    *images = (pace_images){0};
}

pace_status pace_fetch_shape(pace_fetcher *fetcher, int64_t image, pace_image_shape *shape,
                             pace_error *error) {
    const pace_image_address address = address_of(fetcher->images, image);
    fetcher->pack = fetcher->images->origins[address.origin].pack;
    fetcher->place = address.place;
    if (fetcher->pack) {
        *shape = fetcher->pack->shape;
        return PACE_OK;
    }
    pace_image_name(fetcher->images, image, fetcher->path.text, sizeof fetcher->path.text);
    return pace_image_open(&fetcher->reader, fetcher->path.text, shape, error);
}

pace_status pace_fetch_pixels(pace_fetcher *fetcher, pace_box box, int64_t least_side,
                              pace_picture *picture, pace_error *error) {
    if (!fetcher->pack)
        return pace_image_decode(&fetcher->reader, box, least_side, picture, error);
    PACE_TRY(pace_pack_picture(fetcher->pack, fetcher->place, &fetcher->canvas, picture, error));
    *picture = pace_picture_crop(*picture, box);
    return PACE_OK;
}

void pace_fetcher_free(pace_fetcher *fetcher) {
    pace_canvas_free(&fetcher->canvas);
    pace_image_reader_free(&fetcher->reader);
}

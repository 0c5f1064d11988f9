/* transform_images FOLDER SIZE CROP_SHARE bicubic|bilinear timm|transformers
 * writes the preprocessed RGB pixels of the folder's images to standard output. */
#include "data/images/transforms.h"

#include <stdlib.h>
#include <string.h>

static pace_status write_all(pace_preprocessor *preprocessor, pace_error *error) {
    const int64_t size = preprocessor->transform.size * preprocessor->transform.size *
                         preprocessor->transform.channels;
    const int64_t count = preprocessor->fetcher.images->parts[PACE_TEST_SET].end;
    uint8_t *pixels = pace_allocate(size, 1, "an image", error);
    pace_status status = pixels ? PACE_OK : PACE_ERROR_MEMORY;
    for (int64_t image = 0; image < count && status == PACE_OK; image++) {
        status = pace_preprocess(preprocessor, image, (pace_augmentation){0}, 0, pixels, error);
        fwrite(pixels, 1, (size_t)size, stdout);
    }
    free(pixels);
    return status;
}

int main(int count, char **arguments) {
    if (count != 6)
        return 2;
    pace_error error;
    pace_images images;
    pace_preprocessor preprocessor = {.fetcher.images = &images};
    preprocessor.transform = (pace_transform){
        .size = strtol(arguments[2], NULL, 10),
        .channels = 3,
        .crop_share = strtod(arguments[3], NULL),
        .bicubic = strcmp(arguments[4], "bicubic") == 0,
        .rounding = strcmp(arguments[5], "timm") == 0 ? PACE_AS_TIMM : PACE_AS_TRANSFORMERS};
    pace_status status = pace_images_list(&images, (const char *[]){arguments[1]}, 1, NULL, &error);
    if (status == PACE_OK)
        status = write_all(&preprocessor, &error);
    if (status != PACE_OK)
        fprintf(stderr, "%s\n", error.message);
    pace_preprocessor_free(&preprocessor);
    pace_images_free(&images);
    return status != PACE_OK;
}

#include "models/resnet/images/loader.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

typedef struct tally {
    int64_t left, wanted;
} tally;

typedef struct held_image {
    pace_image_address address;
    int32_t label;
} held_image;

/* Rounding the running total lets small classes take turns, where each alone would round to 0. */
static int64_t set_quotas(tally *classes, int64_t count, double share) {
    int64_t images = 0, due = 0, total = 0;
    tally *largest = classes;
    for (tally *class = classes; class < classes + count; class ++) {
        const int64_t before = due;
        images += class->left;
        due = llround(share * (double)images);
        class->wanted = pace_min(due - before, class->left - 1);
        total += class->wanted;
        if (class->left > largest->left)
            largest = class;
    }
    if (total == 0 && largest->left > 1)
        total = largest->wanted = 1;
    return total;
}

/* Taking each image with the chance wanted / left makes every choice of a class equally likely.
 * Both sides keep their order. */
static void partition(pace_images *images, tally *classes, held_image *held, uint64_t seed) {
    pace_image_address *addresses = images->store->addresses;
    const int64_t count = images->parts[PACE_TRAIN_IMAGES].end;
    int64_t kept = 0;
    for (int64_t image = 0; image < count; image++) {
        const held_image next = {addresses[image], images->labels[image]};
        tally *class = &classes[next.label];
        if (pace_random_below(pace_random_at(seed, (uint64_t)image), class->left--) <
            class->wanted) {
            class->wanted--;
            held[image - kept] = next;
        } else {
            addresses[kept] = next.address;
            images->labels[kept++] = next.label;
        }
    }
    for (int64_t image = kept; image < count; image++) {
        addresses[image] = held[image - kept].address;
        images->labels[image] = held[image - kept].label;
    }
    images->parts[PACE_TRAIN_IMAGES].end = images->parts[PACE_VAL_IMAGES].begin = kept;
}

pace_status pace_images_hold_out(pace_images *images, double share, uint64_t seed,
                                 pace_error *error) {
    tally *classes = pace_allocate(images->class_count, sizeof *classes, "the split", error);
    if (!classes)
        return PACE_ERROR_MEMORY;
    for (int64_t image = 0; image < images->parts[PACE_TRAIN_IMAGES].end; image++)
        classes[images->labels[image]].left++;
    const int64_t count = set_quotas(classes, images->class_count, share);
    held_image *held = pace_allocate(count, sizeof *held, "the split", error);
    pace_status status = held ? PACE_OK : PACE_ERROR_MEMORY;
    if (count == 0)
        status = PACE_FAIL(error, PACE_ERROR_INPUT,
                           "each class has one image, so none can be held out for validation; add "
                           "images, or give others with --val");
    if (status == PACE_OK)
        partition(images, classes, held, seed);
    free(classes);
    free(held);
    return status;
}

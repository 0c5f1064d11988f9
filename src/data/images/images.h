/* A set of images, of which only the list is in memory. docs/images.md says what is read. */
#ifndef PACE_DATA_IMAGES_IMAGES_H
#define PACE_DATA_IMAGES_IMAGES_H

#include "base/memory.h"
#include "base/pool.h"
#include "data/images/pack.h"
#include "data/partition.h"
#include "io/image/rendering.h"

/* A pack, or files whose paths begin alike. */
typedef struct pace_image_origin {
    pace_pack *pack;
    const char *prefix;
    const char *names; /* one after another, each with its NUL */
} pace_image_origin;

typedef struct pace_image_address {
    uint32_t origin;
    uint32_t place; /* in the pack, or in `names` */
} pace_image_address;

/* An image is known by its number. The numbers follow from the set alone, so all ranks agree. */
typedef struct pace_images {
    pace_range parts[PACE_SUBSETS]; /* the test may be empty */
    int32_t *labels;                /* by image; NULL when unlabelled */
    int64_t class_count;
    const char **classes;
    int64_t height, width;    /* of a usual image */
    bool grey;                /* the usual image has one channel */
    pace_rendering rendering; /* that keeps the content of the training images */
    const char *format;       /* "folders", "table", "idx" or "cifar" */
    char sha256[65];
    char listing_sha256[65]; /* of names and sizes, and of a pack's labels and some of its pixels */
    char val_sha256[65];     /* empty unless the validation was given */
    int64_t count;
    int64_t skipped;          /* rows that --skip-blank left out of the last table read */
    pace_partition partition; /* its list, if it has one, leads from an image to its address */
    const char *label_name;   /* the header of the labels, if they are in a table; or NULL */

    pace_image_address *addresses; /* in the order in which the images were listed */
    pace_image_origin *origins;
    int64_t origin_count;
    pace_pool texts;
} pace_images;

/* For labels in a table: --image, --label, --skip-blank, --as-written and --encoding. */
typedef struct pace_label_columns {
    const char *image, *label;
    bool skip_blank;
    bool as_written; /* also takes every folder as a class */
    const char *encoding;
} pace_label_columns;

typedef struct pace_images_request {
    const char *path;
    const char *val;     /* default: the set's own, or else images held out of training */
    double val_fraction; /* the share of those; 0 for a tenth, up to 2,000 images */
    uint64_t seed;       /* chooses them */
    const pace_monitor *monitor;
    int threads;   /* that hash the images */
    bool split_v1; /* as in pace_model_setup */
    pace_label_columns columns;
    const char *test;     /* default: the set's own, or none */
    bool renders_plainly; /* as in pace_model_setup */
} pace_images_request;

/* After a failure `images` is empty. It borrows nothing from the request. */
pace_status pace_images_open(pace_images *images, const pace_images_request *request,
                             pace_error *error);

/* For evaluating: labelled images, all as the test part. Of a set with parts, these are its test,
 * or else its validation. Only the classes and `label_name` of `like` are read. Its classes come
 * first, and any others follow. */
pace_status pace_images_open_test(pace_images *images, const pace_images_request *request,
                                  const pace_images *like, pace_error *error);

/* For predicting: the images in `paths`, which are files or folders, all as the test part. */
pace_status pace_images_list(pace_images *images, const char *const *paths, int64_t count,
                             const pace_monitor *monitor, pace_error *error);

void pace_images_free(pace_images *images);

/* The file's path; for a file of many images, with "#" and the place in it, from 0. */
void pace_image_name(const pace_images *images, int64_t image, char *name, size_t size);

/* For the run's record. */
json_t *pace_images_json(const pace_images *images, bool split_v1);

#endif

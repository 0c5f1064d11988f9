/* The public data sets that Paceline knows, and where they lie on this machine. */
#ifndef PACE_DATA_PUBLIC_REGISTRY_H
#define PACE_DATA_PUBLIC_REGISTRY_H

#include "base/file.h"

#include <paceline/datasets.h>

enum { PACE_MAX_PARTS = 4, PACE_MAX_PART_FILES = 2 };

typedef struct pace_dataset_file {
    const char *name;
    int64_t size;
    const char *sha256;
} pace_dataset_file;

typedef enum pace_packing {
    PACE_PACKING_NONE, /* the download is the file */
    PACE_PACKING_GZIP,
    PACE_PACKING_ZIP, /* its files are found by their names, in whatever folder */
} pace_packing;

/* One download. Lists end with an entry of zeros. */
typedef struct pace_dataset_part {
    const char *url;
    pace_packing packing;
    pace_dataset_file files[PACE_MAX_PART_FILES + 1];
} pace_dataset_part;

typedef struct pace_dataset {
    const char *name, *model, *about, *credit, *terms;
    const char *folder; /* within the data folder; a set of several files is trained on as that */
    const char *installed; /* where a system package keeps the same downloads; or NULL */
    pace_dataset_part parts[PACE_MAX_PARTS + 1];
} pace_dataset;

extern const pace_dataset pace_datasets[];

/* Where a set lies, or will. */
typedef struct pace_dataset_place {
    pace_path folder;
    pace_path path;    /* what to train on */
    bool is_present;   /* going by names and sizes */
    bool is_installed; /* `folder` is the system package's */
} pace_dataset_place;

/* `options` is the library's own copy. */
pace_status pace_datasets_root(pace_path *root, const pace_datasets_options *options,
                               pace_error *error);
pace_status pace_dataset_locate(pace_dataset_place *place, const pace_dataset *set,
                                const pace_datasets_options *options, pace_error *error);

/* pace_datasets_fetch for any set. */
pace_status pace_dataset_fetch(pace_dataset_place *place, const pace_dataset *set,
                               const pace_datasets_options *options, pace_error *error);

/* Writes those of a part's files that `folder` lacks, or with a NULL `folder` only checks them.
 * No name, link or mode of the archive's reaches the disk, and no file that is not the known one.
 * A damaged archive is no failure, and leaves `*is_right` false. */
pace_status pace_unpack(bool *is_right, const char *archive, const pace_dataset_part *part,
                        const char *folder, pace_error *error);

#endif

/* What a folder holds, in the order of the names' bytes, without what systems leave behind. */
#ifndef PACE_DATA_IMAGES_LISTING_H
#define PACE_DATA_IMAGES_LISTING_H

#include "base/pool.h"

#include <sys/stat.h>

typedef struct pace_entry {
    uint32_t name; /* where it begins in `names` */
    bool is_folder;
    int64_t size; /* 0 for a link that leads nowhere */
} pace_entry;

typedef struct pace_listing {
    const char *path;
    const char *prefix; /* the path with a slash */
    const char *names;
    pace_entry *entries;
    int64_t count;
    struct stat identity;
} pace_listing;

/* Links are followed. The texts go into `pool`, and outlive the listing, which the caller frees
 * even after a failure. */
pace_status pace_listing_read(pace_listing *listing, const char *path, pace_pool *pool,
                              pace_error *error);

/* The same, for the folder in which `file` lies. */
pace_status pace_listing_read_around(pace_listing *listing, const char *file, pace_pool *pool,
                                     pace_error *error);
void pace_listing_free(pace_listing *listing);

static inline const char *pace_listing_name(const pace_listing *listing, int64_t entry) {
    return listing->names + listing->entries[entry].name;
}

/* Whether the last name of `path`, in any letter case and without ".gz", fits ksh's pattern. */
bool pace_name_matches(const char *path, const char *pattern);

bool pace_listing_has(const pace_listing *listing, const char *name, bool is_folder);

#endif

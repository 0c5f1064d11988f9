#ifndef PACE_TESTS_SUPPORT_PARTIALS_H
#define PACE_TESTS_SUPPORT_PARTIALS_H

#include "base/partial.h"

#include <dirent.h>

/* Whether a writer has left a temporary file in `folder`. */
static inline bool holds_partial(const char *folder) {
    DIR *listing = opendir(folder);
    const struct dirent *entry = NULL;
    while (listing && (entry = readdir(listing)) && !pace_is_partial_name(entry->d_name))
        continue;
    if (listing)
        closedir(listing);
    return entry != NULL;
}

#endif

#include "data/images/listing.h"

#include "base/file.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool is_litter(const char *name) {
    static const char *const litter[] = {
        "__MACOSX",    "Thumbs.db",    "ehthumbs.db",
        "desktop.ini", "Icon\r",       "@eaDir",
        "lost+found",  "$RECYCLE.BIN", "System Volume Information"};
    for (size_t i = 0; i < PACE_COUNT(litter); i++)
        if (strcasecmp(name, litter[i]) == 0)
            return true;
    return name[0] == '.';
}

static pace_status cannot_list(const char *path, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_INPUT, "cannot read the folder %s: %s", path,
                     strerror(errno));
}

static pace_status read_entries(pace_listing *listing, DIR *folder, char **names, int64_t *used,
                                pace_error *error) {
    if (fstat(dirfd(folder), &listing->identity) != 0)
        return cannot_list(listing->path, error);
    for (int64_t names_capacity = 0, capacity = 0;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? cannot_list(listing->path, error) : PACE_OK;
        if (is_litter(entry->d_name))
            continue;
        const int64_t size = (int64_t)strlen(entry->d_name) + 1;
        if (*used + size > UINT32_MAX)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s holds too many files; spread them over subfolders", listing->path);
        PACE_TRY(pace_reserve(names, &names_capacity, *used + size, 1, "file names", error));
        PACE_TRY(pace_reserve(&listing->entries, &capacity, listing->count + 1,
                              sizeof *listing->entries, "file names", error));
        struct stat found;
        if (fstatat(dirfd(folder), entry->d_name, &found, 0) != 0)
            found = (struct stat){0};
        listing->entries[listing->count++] =
            (pace_entry){(uint32_t)*used, S_ISDIR(found.st_mode), found.st_size};
        memcpy(*names + *used, entry->d_name, (size_t)size);
        *used += size;
    }
}

static int by_name(const void *left, const void *right, void *names) {
    const pace_entry *a = left, *b = right;
    return strcmp((const char *)names + a->name, (const char *)names + b->name);
}

pace_status pace_listing_read(pace_listing *listing, const char *path, pace_pool *pool,
                              pace_error *error) {
    const bool has_slash = *pace_path_name(path) == '\0';
    *listing = (pace_listing){.path = pace_pool_format(pool, "%s", path),
                              .prefix = pace_pool_format(pool, "%s%s", path, has_slash ? "" : "/")};
    DIR *folder = opendir(path);
    if (!folder)
        return cannot_list(path, error);
    char *names = NULL;
    int64_t used = 0;
    pace_status status = read_entries(listing, folder, &names, &used, error);
    closedir(folder);
    char *kept = status == PACE_OK ? pace_pool_take(pool, used, 1) : NULL;
    if (status == PACE_OK && (!kept || pool->exhausted))
        status = PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK && names) {
        listing->names = memcpy(kept, names, (size_t)used);
        qsort_r(listing->entries, (size_t)listing->count, sizeof *listing->entries, by_name, kept);
    }
    free(names);
    return status;
}

pace_status pace_listing_read_around(pace_listing *listing, const char *file, pace_pool *pool,
                                     pace_error *error) {
    const char *prefix = pace_pool_format(pool, "%.*s", (int)(pace_path_name(file) - file), file);
    PACE_TRY(pace_listing_read(listing, *prefix ? prefix : ".", pool, error));
    listing->prefix = prefix;
    return PACE_OK;
}

void pace_listing_free(pace_listing *listing) {
    free(listing->entries);
    *listing = (pace_listing){0};
}

bool pace_name_matches(const char *path, const char *pattern) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%s", pace_path_name(path));
    char *ending = strrchr(name, '.');
    if (ending && strcasecmp(ending, ".gz") == 0)
        *ending = '\0';
    return fnmatch(pattern, name, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

bool pace_listing_has(const pace_listing *listing, const char *name, bool is_folder) {
    for (int64_t i = 0; i < listing->count; i++)
        if (listing->entries[i].is_folder == is_folder &&
            strcmp(pace_listing_name(listing, i), name) == 0)
            return true;
    return false;
}

#include "base/store.h"

#include "base/file.h"
#include "base/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WORTH_HUGE_PAGES = 2 * PACE_HUGE_PAGE, IN_MEMORY = -1, BORROWED = -2 };

/* In the page before the one in which the elements begin. */
typedef struct header {
    int64_t size;   /* of the elements */
    int64_t length; /* of the mapping, from the header on */
    int file;       /* a descriptor, IN_MEMORY or BORROWED */
} header;

static int64_t page_size(void) {
    return sysconf(_SC_PAGESIZE);
}

static header *header_of(const void *store) {
    const int64_t page = page_size();
    return (header *)((const char *)store - (uintptr_t)store % (uintptr_t)page - page);
}

static pace_status refuse(pace_backing room, int64_t size, int failure, pace_error *error) {
    if (room.folder)
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot keep %s (%s) in %s: %s", room.what,
                         pace_format_bytes((double)size).text, room.folder, strerror(failure));
    return PACE_FAIL(error, PACE_ERROR_MEMORY, "not enough memory for %s: the system refused %s",
                     room.what, pace_format_bytes((double)size).text);
}

static int open_nameless(const char *folder) {
    pace_path path;
    errno = ENAMETOOLONG;
    if (pace_path_format(&path, NULL, "%s/paceline-XXXXXX", folder) != PACE_OK)
        return -1;
    const int file = mkostemp(path.text, O_CLOEXEC);
    if (file >= 0)
        unlink(path.text);
    return file;
}

/* A file's blocks are claimed first, since a full disk would otherwise kill the process at a write.
 * Returns NULL and sets errno on failure. */
static header *map(header *old, int file, int64_t length) {
    if (file >= 0 && (errno = posix_fallocate(file, 0, length)) != 0)
        return NULL;
    header *head = old ? mremap(old, (size_t)old->length, (size_t)length, MREMAP_MAYMOVE)
                       : mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE,
                              file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
    if (head == MAP_FAILED)
        return NULL;
    if (file < 0 && length >= WORTH_HUGE_PAGES)
        madvise(head, (size_t)length, MADV_HUGEPAGE);
    *head = (header){.size = length - page_size(), .length = length, .file = file};
    return head;
}

pace_status pace_store_reserve(void *array, int64_t count, size_t element_size, pace_backing room,
                               pace_error *error) {
    char *store = NULL;
    memcpy(&store, array, sizeof store);
    const int64_t held = pace_store_size(store), needed = pace_times(count, (int64_t)element_size);
    if (store && needed <= held)
        return PACE_OK;
    const int64_t size = pace_max(needed, held + held / 8);
    if (size > INT64_MAX / 2)
        return refuse(room, size, EFBIG, error);
    if (!room.folder)
        PACE_TRY(pace_memory_check(size - held, room.what, error));

    header *old = store && header_of(store)->file != BORROWED ? header_of(store) : NULL;
    const int file = old ? old->file : room.folder ? open_nameless(room.folder) : IN_MEMORY;
    if (!old && room.folder && file < 0)
        return refuse(room, size, errno, error);
    /* The system aligns a mapping for huge pages only if it is a whole number of them. */
    const int64_t unit = size >= WORTH_HUGE_PAGES ? PACE_HUGE_PAGE : page_size();
    header *head = map(old, file, pace_round_up(page_size() + size + 1, unit));
    if (!head) {
        const int failure = errno;
        if (!old && file >= 0)
            close(file);
        return refuse(room, size, failure, error);
    }
    char *grown = (char *)head + page_size();
    if (store && !old) {
        memcpy(grown, store, (size_t)held);
        pace_store_free(store);
    }
    memcpy(array, &grown, sizeof grown);
    return PACE_OK;
}

/* Without MAP_NORESERVE, a file larger than memory would be refused in case all of it is written.
 */
pace_status pace_store_map(void *array, int descriptor, int64_t offset, int64_t size,
                           pace_error *error) {
    const int64_t page = page_size(), lead = offset % page;
    const int64_t length = page + pace_round_up(lead + size + 1, page);
    char *base = mmap(NULL, (size_t)length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED || mprotect(base, (size_t)page, PROT_READ | PROT_WRITE) != 0 ||
        mmap(base + page, (size_t)(length - page), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, descriptor, offset - lead) == MAP_FAILED) {
        const int failure = errno;
        if (base != MAP_FAILED)
            munmap(base, (size_t)length);
        return PACE_FAIL(error, PACE_ERROR_MEMORY, "cannot map %s of a file: %s",
                         pace_format_bytes((double)size).text, strerror(failure));
    }
    *(header *)base = (header){.size = size, .length = length, .file = BORROWED};
    char *store = base + page + lead;
    memcpy(array, &store, sizeof store);
    return PACE_OK;
}

int64_t pace_store_size(const void *store) {
    return store ? header_of(store)->size : 0;
}

void pace_store_trim(void *store, int64_t size) {
    header *head = store ? header_of(store) : NULL;
    const int64_t length = page_size() + pace_round_up(size + 1, page_size());
    if (!head || head->file == BORROWED || length >= head->length ||
        (head->file >= 0 && ftruncate(head->file, length) != 0))
        return;
    munmap((char *)head + length, (size_t)(head->length - length));
    head->length = length;
    head->size = length - page_size();
}

void pace_store_clear(void *store) {
    const header *head = store ? header_of(store) : NULL;
    if (head && (head->file < 0 ||
                 fallocate(head->file, FALLOC_FL_ZERO_RANGE, page_size(), head->size) != 0))
        memset(store, 0, (size_t)head->size);
}

void pace_store_free(void *store) {
    if (!store)
        return;
    const header head = *header_of(store);
    munmap(header_of(store), (size_t)head.length);
    if (head.file >= 0)
        close(head.file);
}

void pace_store_scatter(void *store, bool is_scattered) {
    if (store && header_of(store)->file != IN_MEMORY)
        madvise(header_of(store), (size_t)header_of(store)->length,
                is_scattered ? MADV_RANDOM : MADV_NORMAL);
}

void pace_store_fetch(const void *address, int64_t size) {
    const uintptr_t lead = (uintptr_t)address % (uintptr_t)page_size();
    madvise((char *)address - lead, lead + (size_t)size, MADV_WILLNEED);
}

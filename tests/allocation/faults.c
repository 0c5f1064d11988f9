#include "allocation/faults.h"

#include "base/random.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <jansson.h>

enum { SLOTS = 1 << 16, LONGEST_PROBE = 512, EMPTY = 0, VACATED = 1, SITE_DEPTH = 3 };

/* Without a lock, since `measure` forks while other threads run. */
static _Atomic uintptr_t blocks[SLOTS];
static _Atomic int64_t requests, block_count, mapped_bytes;
static fault_report *report; /* NULL outside a trial */
static int64_t doomed;
static uint64_t *sites;
static _Thread_local bool is_parsing;

extern const char __executable_start[], etext[];

/* Declares both ends of a function that the linker redirects, and begins ours. */
#define WRAP(type, name, ...) \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

static uint64_t site_of(void *const *stack, int depth, const void *wrapper) {
    uint64_t hash = 0;
    int i = 0;
    while (i < depth && stack[i] != wrapper)
        i++;
    for (int found = 0; i < depth && found <= SITE_DEPTH; i++) {
        const char *address = stack[i];
        if (address >= __executable_start && address < etext) {
            hash = pace_random_at(hash, (uint64_t)(address - __executable_start));
            found++;
        }
    }
    return hash;
}

__attribute__((noinline)) static bool fails(void) {
    if (!report)
        return false;
    const int64_t number = requests++;
    void *stack[STACK_DEPTH];
    if (sites && number < MAX_REQUESTS)
        sites[number] = site_of(stack, backtrace(stack, STACK_DEPTH), __builtin_return_address(0));
    if (number != doomed)
        return false;
    report->depth = backtrace(report->stack, STACK_DEPTH);
    errno = ENOMEM;
    return true;
}

static _Atomic uintptr_t *slot_of(const void *block, int probe) {
    return &blocks[(pace_random_at((uintptr_t)block, 0) + probe) % SLOTS];
}

static void *taken(void *block) {
    for (int probe = 0; report && block; probe++) {
        uintptr_t found = *slot_of(block, probe);
        if (probe == LONGEST_PROBE)
            abort();
        if (found <= VACATED &&
            atomic_compare_exchange_strong(slot_of(block, probe), &found, (uintptr_t)block)) {
            block_count++;
            break;
        }
    }
    return block;
}

/* Some blocks come from within other libraries, and are not known here. */
static void given_back(const void *block) {
    for (int probe = 0; report && block && probe < LONGEST_PROBE; probe++) {
        const uintptr_t found = *slot_of(block, probe);
        if (found == (uintptr_t)block) {
            *slot_of(block, probe) = VACATED;
            block_count--;
        }
        if (found == (uintptr_t)block || found == EMPTY)
            return;
    }
}

WRAP(void *, malloc, size_t size) {
    return fails() ? NULL : taken(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return fails() ? NULL : taken(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size) {
    if (fails())
        return NULL;
    given_back(block);
    return taken(__real_realloc(block, size));
}

WRAP(void, free, void *block) {
    given_back(block);
    __real_free(block);
}

WRAP(char *, strdup, const char *text) {
    return fails() ? NULL : taken(__real_strdup(text));
}

WRAP(char *, strndup, const char *text, size_t most) {
    return fails() ? NULL : taken(__real_strndup(text, most));
}

WRAP(int, vasprintf, char **text, const char *format, va_list arguments) {
    const int length = fails() ? -1 : __real_vasprintf(text, format, arguments);
    if (length >= 0)
        taken(*text);
    return length;
}

WRAP(int, asprintf, char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

WRAP(FILE *, open_memstream, char **text, size_t *size) {
    return fails() ? NULL : __real_open_memstream(text, size);
}

WRAP(locale_t, newlocale, int mask, const char *name, locale_t base) {
    return fails() ? (locale_t)0 : __real_newlocale(mask, name, base);
}

WRAP(int, scandir, const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
     int (*order)(const struct dirent **, const struct dirent **)) {
    return fails() ? -1 : __real_scandir(path, entries, filter, order);
}

static int64_t in_pages(size_t size) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    return ((int64_t)size + page - 1) / page * page;
}

WRAP(void *, mmap, void *at, size_t size, int access, int flags, int file, off_t offset) {
    void *mapping = fails() ? MAP_FAILED : __real_mmap(at, size, access, flags, file, offset);
    mapped_bytes += mapping == MAP_FAILED || flags & MAP_FIXED ? 0 : in_pages(size);
    return mapping;
}

WRAP(void *, mremap, void *old, size_t old_size, size_t size, int flags) {
    void *mapping = fails() ? MAP_FAILED : __real_mremap(old, old_size, size, flags);
    mapped_bytes += mapping == MAP_FAILED ? 0 : in_pages(size) - in_pages(old_size);
    return mapping;
}

WRAP(int, munmap, void *mapping, size_t size) {
    mapped_bytes -= in_pages(size);
    return __real_munmap(mapping, size);
}

WRAP(json_t *, json_loadb, const char *text, size_t size, size_t flags, json_error_t *error) {
    is_parsing = true;
    json_t *value = __real_json_loadb(text, size, flags, error);
    is_parsing = false;
    return value;
}

WRAP(json_t *, json_loads, const char *text, size_t flags, json_error_t *error) {
    return __wrap_json_loadb(text, text ? strlen(text) : 0, flags, error);
}

/* jansson 2.14's parser does not notice when the buffer for a token, which doubles from 16 bytes,
 * cannot grow: it drops a character, or reads past the buffer. No caller can mend that, so requests
 * of those sizes are spared. */
static void *allocate_for_jansson(size_t size) {
    const bool may_be_token = is_parsing && size >= 32 && (size & (size - 1)) == 0;
    return !may_be_token && fails() ? NULL : taken(__real_malloc(size));
}

void faults_begin(fault_report *new_report, int64_t new_doomed, uint64_t *new_sites) {
    json_set_alloc_funcs(allocate_for_jansson, __wrap_free);
    memset(blocks, 0, sizeof blocks);
    requests = block_count = mapped_bytes = 0;
    doomed = new_doomed;
    sites = new_sites;
    *new_report = (fault_report){0};
    report = new_report;
}

void faults_end(void) {
    report->requests = requests;
    report->leaked_blocks = block_count;
    report->leaked_mappings = mapped_bytes;
    report = NULL;
}

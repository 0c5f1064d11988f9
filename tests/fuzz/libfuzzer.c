/* The entry for libFuzzer. $FUZZ_TARGET names the target.
 *
 * The readers take buffers of up to 16 MiB, which AddressSanitizer would map and clear anew for
 * each input, at several times the cost of all else. So the linker sends our calls here, and large
 * blocks are used again. They keep their guards, and their start is poisoned while they rest. */
#include "fuzz/fuzz.h"

#include <pthread.h>
#include <sys/prctl.h>

enum { LARGE = 100 << 10, LARGEST = 32 << 20, KEPT_BLOCKS = 48 };

static struct kept_block {
    void *bytes;
    size_t size;
    bool is_used;
} kept[KEPT_BLOCKS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *bytes, size_t size), *__wrap_realloc(void *bytes, size_t size);
void __real_free(void *bytes), __wrap_free(void *bytes);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Their header comes with clang's runtime, which linting does without. */
void __asan_poison_memory_region(const volatile void *bytes, size_t size);
void __asan_unpoison_memory_region(const volatile void *bytes, size_t size);

/* A resting block of this size, or else a new one in the place of some other; or NULL. */
static void *take_large(size_t size) {
    static int turn;
    if (size < LARGE || size > LARGEST)
        return NULL;
    pthread_mutex_lock(&lock);
    struct kept_block *block = NULL;
    for (int i = 0; i < KEPT_BLOCKS && !block; i++)
        block = !kept[i].is_used && kept[i].size == size ? &kept[i] : NULL;
    for (int i = 0; i < KEPT_BLOCKS && !block; i++, turn = (turn + 1) % KEPT_BLOCKS)
        if (!kept[turn].is_used) {
            block = &kept[turn];
            __real_free(block->bytes);
            *block = (struct kept_block){__real_malloc(size), size};
        }
    if (block) {
        block->is_used = true;
        __asan_unpoison_memory_region(block->bytes, LARGE);
    }
    pthread_mutex_unlock(&lock);
    return block ? block->bytes : NULL;
}

static struct kept_block *find(const void *bytes) {
    for (int i = 0; bytes && i < KEPT_BLOCKS; i++)
        if (kept[i].bytes == bytes)
            return &kept[i];
    return NULL;
}

void *__wrap_malloc(size_t size) {
    void *bytes = take_large(size);
    return bytes ? bytes : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    void *bytes = take_large((size_t)pace_times((int64_t)count, (int64_t)size));
    return bytes ? memset(bytes, 0, count * size) : __real_calloc(count, size);
}

void __wrap_free(void *bytes) {
    struct kept_block *block = find(bytes);
    if (!block) {
        __real_free(bytes);
        return;
    }
    expect(block->is_used);
    __asan_poison_memory_region(bytes, LARGE);
    block->is_used = false;
}

void *__wrap_realloc(void *bytes, size_t size) {
    const struct kept_block *block = find(bytes);
    if (bytes && !block)
        return __real_realloc(bytes, size);
    void *moved = __wrap_malloc(size);
    if (moved && block) {
        memcpy(moved, block->bytes, size < block->size ? size : block->size);
        __wrap_free(bytes);
    }
    return moved;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const fuzz_target *target;
    if (!target) {
        target = fuzz_target_named(getenv("FUZZ_TARGET"));
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* a tiny model would clear whole huge pages */
    }
    fuzz_run(target, bytes, size);
    for (int i = 0; i < KEPT_BLOCKS; i++)
        expect(!kept[i].is_used);
    return 0;
}

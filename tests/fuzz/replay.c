/* Runs a target without libFuzzer, so with any compiler.
 *
 *   replay TARGET            its seeds, and some seeded mutations of each
 *   replay TARGET FILE...    these inputs
 *
 * The input at hand lies in the current folder as TARGET.input, which a crash leaves behind. */
#include "fuzz/fuzz.h"

#include "base/random.h"

#include <glob.h>
#include <unistd.h>

#include <zlib.h>

enum { MUTANTS_A_SEED = 8, MAX_CHANGES = 3, LONGEST_PIECE = 12 };

static bool run(const fuzz_target *target, const char *bytes, size_t size) {
    pace_path path;
    pace_path_format(&path, NULL, "%s.input", target->name);
    put_file(path.text, bytes, size);
    const bool is_taken = fuzz_run(target, (const uint8_t *)bytes, size);
    unlink(path.text);
    return is_taken;
}

/* Changes a byte, drops a piece, or puts in one from elsewhere. Gives the new size. */
static int64_t mutate(char *bytes, int64_t size, pace_random *random) {
    const int64_t at = pace_random_below(pace_random_next(random), size);
    const int64_t from = pace_random_below(pace_random_next(random), size);
    const int64_t length = pace_min(1 + pace_random_below(pace_random_next(random), LONGEST_PIECE),
                                    size - 1 - pace_max(at, from));
    const uint64_t choice = pace_random_next(random);
    if (choice % 3 == 0) {
        bytes[at] = (char)(bytes[at] ^ 1 << (choice >> 8) % 8);
        return size;
    }
    if (choice % 3 == 1) {
        memmove(bytes + at, bytes + at + length, (size_t)(size - at - length));
        return size - length;
    }
    memmove(bytes + at + length, bytes + at, (size_t)(size - at));
    memmove(bytes + at, bytes + from, (size_t)length);
    return size + length;
}

static void run_mutants(const fuzz_target *target, const char *seed, size_t size) {
    pace_random random = {crc32_z(0, (const Bytef *)seed, size)};
    char *bytes = malloc(size + MAX_CHANGES * LONGEST_PIECE);
    expect(bytes && size > 0);
    for (int i = 0; i < MUTANTS_A_SEED; i++) {
        int64_t length = (int64_t)size;
        memcpy(bytes, seed, size);
        for (int change = 0; change <= i % MAX_CHANGES; change++)
            length = mutate(bytes, length, &random);
        run(target, bytes, (size_t)length);
    }
    free(bytes);
}

/* A seed that no longer gets past the first call would leave its parser untested. */
static void run_file(const fuzz_target *target, const char *path, bool is_seed) {
    const char *name = pace_path_name(path);
    const bool is_bad = strncmp(name, "found-", 6) == 0 || strncmp(name, "refused-", 8) == 0;
    char *bytes = NULL;
    size_t size = 0;
    fprintf(stderr, "%s\n", path);
    expect(pace_file_read(&bytes, &size, path, NULL) == PACE_OK && bytes);
    expect(run(target, bytes, size) || is_bad || !is_seed);
    if (is_seed && !is_bad)
        run_mutants(target, bytes, size);
    free(bytes);
}

int main(int count, char **words) {
    const fuzz_target *target = fuzz_target_named(words[1]);
    for (int i = 2; i < count; i++)
        run_file(target, words[i], false);
    if (count > 2)
        return 0;
    pace_path pattern;
    glob_t seeds;
    pace_path_format(&pattern, NULL, SOURCE_DIR "/tests/fuzz/seeds/%s/*", target->name);
    expect(glob(pattern.text, 0, NULL, &seeds) == 0);
    for (size_t i = 0; i < seeds.gl_pathc; i++)
        run_file(target, seeds.gl_pathv[i], true);
    globfree(&seeds);
    return 0;
}

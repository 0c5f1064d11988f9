/* Generated texts and images, from integers alone. Their classes are easy to tell apart, so that
 * the loss moves in the first few steps by far more than rounding moves it. */
#include "base/memory.h"
#include "base/random.h"
#include "suite/inputs.h"

enum {
    MARKERS = 2,      /* words of each class */
    ADDED_TOKENS = 2, /* that the tokenizer adds to a row */
    VAL_ROWS = 32,
    CROPPED_FROM = 65, /* pixels per side from which images are centre-cropped */
};

enum { TRAINING, VALIDATION };

pace_status pace_writer_open_in(pace_writer *file, const char *folder, const char *name,
                                pace_error *error) {
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, name));
    return pace_writer_open(file, path.text, error);
}

static int64_t rows_of(const pace_benchmark *benchmark, int part) {
    return part == TRAINING ? benchmark->rows : VAL_ROWS;
}

static int64_t draw_below(pace_random *random, int64_t bound) {
    return (int64_t)(pace_random_next(random) % (uint64_t)bound);
}

/* Half the words of a row are its class's own. */
static pace_status write_texts(const char *folder, const pace_benchmark *benchmark, int part,
                               pace_error *error) {
    const int64_t words = pace_generated_vocabulary(benchmark) - PACE_SPECIAL_TOKENS;
    pace_random random = {.key = (uint64_t)part};
    pace_writer file;
    PACE_TRY(pace_writer_open_in(&file, folder,
                                 part == TRAINING ? PACE_TRAIN_TEXTS : PACE_VAL_TEXTS, error));
    fputs("sentence\tlabel\n", file.stream);
    for (int64_t row = 0; row < rows_of(benchmark, part); row++) {
        const int64_t label = row % PACE_GENERATED_CLASSES;
        for (int64_t i = 0; i < benchmark->size - ADDED_TOKENS; i++) {
            const int64_t word = draw_below(&random, 2)
                                     ? label * MARKERS + draw_below(&random, MARKERS)
                                     : draw_below(&random, words);
            fprintf(file.stream, "%sw%lld", i ? " " : "", (long long)word);
        }
        fprintf(file.stream, "\t%d\n", (int)label);
    }
    return pace_writer_commit(&file, error);
}

static pace_status open_idx(pace_writer *file, const char *folder, int part, const char *ending,
                            const int64_t *sizes, pace_error *error) {
    char name[64];
    snprintf(name, sizeof name, "%s%s", part == TRAINING ? PACE_TRAIN_STEM : PACE_VAL_STEM, ending);
    PACE_TRY(pace_writer_open_in(file, folder, name, error));
    uint8_t axes = 0;
    while (sizes[axes])
        axes++;
    pace_writer_write(file, (uint8_t[]){0, 0, 8, axes}, 4);
    for (int i = 0; i < 4 * axes; i++)
        pace_writer_write(file, &(uint8_t){(uint8_t)(sizes[i / 4] >> (24 - i % 4 * 8))}, 1);
    return PACE_OK;
}

/* Noise, whose colour has a bit of the class in each channel. A class has only one image: what the
 * inner layers learn from one noise image would not show in the loss of another. */
static void write_image(pace_writer *file, int64_t side, int64_t label) {
    pace_random random = {.key = (uint64_t)label};
    uint8_t line[3 * 256];
    for (int64_t y = 0; y < side; y++) {
        for (int64_t i = 0; i < 3 * side; i++)
            line[i] = (uint8_t)(draw_below(&random, 192) + 64 * (label >> i % 3 & 1));
        pace_writer_write(file, line, (size_t)(3 * side));
    }
}

/* Large images have the margin that the centre crop cuts off, so that they need no resizing. */
static pace_status write_images(const char *folder, const pace_benchmark *benchmark, int part,
                                pace_error *error) {
    const int64_t count = rows_of(benchmark, part);
    const int64_t side = benchmark->size < CROPPED_FROM ? benchmark->size : benchmark->size * 8 / 7;
    pace_writer file;
    PACE_TRY(open_idx(&file, folder, part, PACE_IMAGES_ENDING, (int64_t[]){count, side, side, 3, 0},
                      error));
    for (int64_t image = 0; image < count; image++)
        write_image(&file, side, image % PACE_GENERATED_CLASSES);
    PACE_TRY(pace_writer_commit(&file, error));

    PACE_TRY(open_idx(&file, folder, part, PACE_LABELS_ENDING, (int64_t[]){count, 0}, error));
    for (int64_t image = 0; image < count; image++)
        pace_writer_write(&file, &(uint8_t){(uint8_t)(image % PACE_GENERATED_CLASSES)}, 1);
    return pace_writer_commit(&file, error);
}

pace_status pace_generate_samples(const char *folder, const pace_benchmark *benchmark,
                                  pace_error *error) {
    for (int part = TRAINING; part <= VALIDATION; part++)
        PACE_TRY(benchmark->kind == PACE_BENCH_BERT ? write_texts(folder, benchmark, part, error)
                                                    : write_images(folder, benchmark, part, error));
    return PACE_OK;
}

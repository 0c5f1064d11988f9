#include "data/images/sets.h"

enum { MAX_SIZE = 384 };

static pace_preprocessor preprocessor = {.fetcher.images = &images};

/* The set becomes one image, whose red is its row plus one, and whose green is its column. */
static void use_grid(int64_t height, int64_t width) {
    const pace_picture grid = make_waves((pace_image_shape){height, width, 3}, 0);
    for (int64_t i = 0; i < height * width; i++) {
        grid.pixels[3 * i] = (uint8_t)(i / width + 1);
        grid.pixels[3 * i + 1] = (uint8_t)(i % width);
    }
    assert_ok(list_paths((const char *[]){write_png("grid.png", grid, (png_form){0})}, 1));
    free(grid.pixels);
}

static pace_picture frame(pace_transform transform, pace_augmentation augmentation, uint64_t key) {
    static uint8_t pixels[MAX_SIZE * MAX_SIZE * 3];
    preprocessor.transform = transform;
    assert_ok(pace_preprocess(&preprocessor, 0, augmentation, key, pixels, &error));
    return pace_picture_at(pixels,
                           (pace_image_shape){transform.size, transform.size, transform.channels});
}

static const uint8_t *pixel_at(pace_picture picture, int64_t y, int64_t x) {
    return pace_picture_row(picture, y) + x * picture.channels;
}

static pace_picture frame_plainly(pace_transform transform) {
    return frame(transform, (pace_augmentation){0}, 0);
}

static void an_image_of_the_size_is_untouched(void **state) {
    (void)state;
    use_grid(9, 9);
    assert_int_equal(
        largest_difference(frame_plainly((pace_transform){9, 3, 1, true}), pixels_of(0)), 0);
}

static void channels_are_joined_and_repeated(void **state) {
    (void)state;
    uint8_t bytes[] = {200, 100, 50};
    write_png("colour.png", (pace_picture){bytes, 1, 1, 3, 3}, (png_form){0});
    assert_ok(list_paths((const char *[]){"colour.png"}, 1));
    assert_memory_equal(frame_plainly((pace_transform){2, 1, 1}).pixels,
                        ((uint8_t[]){124, 124, 124, 124}), 4);
    write_png("colour.png", (pace_picture){bytes, 1, 1, 1, 1}, (png_form){0});
    assert_memory_equal(frame_plainly((pace_transform){1, 3, 1}).pixels,
                        ((uint8_t[]){200, 200, 200}), 3);
}

static void each_library_has_its_middle(void **state) {
    (void)state;
    use_grid(9, 11);
    pace_transform transform = {.size = 8, .channels = 3, .crop_share = 0.875};
    assert_memory_equal(frame_plainly(transform).pixels, ((uint8_t[]){1, 2}), 2);
    transform.rounding = PACE_AS_TRANSFORMERS;
    assert_memory_equal(frame_plainly(transform).pixels, ((uint8_t[]){1, 1}), 2);
    transform.size = MAX_SIZE;
    assert_memory_equal(pixel_at(frame_plainly(transform), MAX_SIZE - 1, MAX_SIZE - 1),
                        ((uint8_t[]){9, 10}), 2);
}

static void shifts_and_flips_all_occur(void **state) {
    (void)state;
    enum { SIZE = 8, SHIFT = 2 };
    use_grid(SIZE, SIZE);
    uint64_t seen = 0;
    for (uint64_t key = 0; key < 500; key++) {
        const pace_picture moved = frame((pace_transform){SIZE, 3, 1},
                                         (pace_augmentation){.shift = SHIFT, .flip = true}, key);
        const uint8_t *middle = pixel_at(moved, 3, 3);
        const bool mirrored = middle[4] < middle[1];
        const int down = 4 - middle[0], right = 3 - (mirrored ? SIZE - 1 - middle[1] : middle[1]);
        assert_true(abs(down) <= SHIFT && abs(right) <= SHIFT);
        seen |= UINT64_C(1) << (25 * mirrored + 5 * (down + SHIFT) + right + SHIFT);
        const pace_picture original = pixels_of(0);
        for (int i = 0; i < SIZE * SIZE; i++) {
            const int y = i / SIZE - down, x = i % SIZE - right;
            const bool inside = y >= 0 && y < SIZE && x >= 0 && x < SIZE;
            const uint8_t black[3] = {0};
            assert_memory_equal(moved.pixels + 3 * i,
                                inside ? pixel_at(original, y, mirrored ? SIZE - 1 - x : x) : black,
                                3);
        }
    }
    assert_int_equal(seen, (UINT64_C(1) << 50) - 1);
}

static void crops_keep_to_their_area_and_ratio(void **state) {
    (void)state;
    enum { SIZE = 100, TRIALS = 200 };
    use_grid(80, SIZE);
    double smallest = 1, largest = 0, centres = 0;
    for (uint64_t key = 0; key < TRIALS; key++) {
        const pace_picture crop =
            frame((pace_transform){SIZE, 3, 0.875}, (pace_augmentation){.least_area = 0.25}, key);
        const uint8_t *first = crop.pixels, *last = pixel_at(crop, SIZE - 1, SIZE - 1);
        const double height = last[0] - first[0] + 1, width = last[1] - first[1] + 1;
        assert_near(log(width / height), 0, log(4.0 / 3) + 0.03);
        smallest = fmin(smallest, height * width / (80 * SIZE));
        largest = fmax(largest, height * width / (80 * SIZE));
        centres += first[1] + width / 2;
    }
    assert_near(smallest, 0.26, 0.02);
    assert_near(largest, 0.96, 0.04);
    assert_near(centres / TRIALS, SIZE / 2.0, 3);

    use_grid(3, 200); /* no crop of that area fits, so the middle is taken */
    const pace_picture strip =
        frame((pace_transform){4, 3, 1}, (pace_augmentation){.least_area = 0.9}, 0);
    assert_memory_equal(strip.pixels, ((uint8_t[]){1, 98}), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_of_the_size_is_untouched),
        cmocka_unit_test(channels_are_joined_and_repeated),
        cmocka_unit_test(each_library_has_its_middle),
        cmocka_unit_test(shifts_and_flips_all_occur),
        cmocka_unit_test(crops_keep_to_their_area_and_ratio),
    };
    const int failed = cmocka_run_group_tests(tests, enter_scratch, close_set);
    pace_preprocessor_free(&preprocessor);
    return failed;
}

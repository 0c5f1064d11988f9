#include "data/images/sets.h"

static const pace_image_shape shape = {40, 24, 3};

static const char *path_of(const char *folder, int number, const char *ending) {
    static pace_path path;
    pace_path_format(&path, NULL, "%s/%c/%d.%s", folder, "ab"[number % 2], number, ending);
    return path.text;
}

/* A JPEG, and its pixels once more in `copies` as a PNG. All begin with the same rows if `framed`.
 */
static void write_photo(const char *folder, const char *copies, int number, bool framed) {
    const pace_picture waves = make_waves(shape, (uint64_t)number);
    memset(waves.pixels, 200, framed ? 32 * (size_t)waves.stride : 0);
    const jpeg_form form = {
        .progressive = number % 3 == 0, .subsampled = true, .exif.orientation = number % 5 ? 0 : 6};
    const char *path = write_jpeg(path_of(folder, number, "jpg"), waves, form);
    free(waves.pixels);
    if (copies) {
        assert_ok(list_paths(&path, 1));
        write_png(path_of(copies, number, "png"), pixels_of(0),
                  (png_form){.interlaced = number % 4 == 1});
    }
}

static long number_of(int64_t image) {
    return strtol(pace_path_name(name_of(image)), NULL, 10);
}

static void the_same_pixels_stay_on_one_side_in_any_format(void **state) {
    (void)state;
    for (int number = 0; number < 20; number++)
        write_photo("twice", "twice", number, number >= 10);
    for (int seed = 0; seed < 4; seed++) {
        assert_ok(open_request((pace_images_request){"twice", .val_fraction = 0.4, .seed = seed,
                                                     .threads = 1 + seed % 2}));
        assert_contains(notes.text, "stay on one side of the split: 20 of 40 images");
        assert_parts(24, 16, 0);
        unsigned sides[2] = {0};
        for (int64_t image = 0; image < 40; image++)
            sides[image >= 24] |= 1U << number_of(image);
        assert_int_equal(sides[0] & sides[1], 0);
    }
}

static void leaks_are_left_out_of_the_validation_and_the_test(void **state) {
    (void)state;
    for (int number = 0; number < 6; number++)
        write_photo("own/train",
                    number < 2   ? "own/val"
                    : number < 5 ? "own/test"
                                 : NULL,
                    number, true);
    assert_fails(open_set("own"), PACE_ERROR_INPUT, "all of the validation images (2) also occur");
    write_photo("own/val", NULL, 6, true);
    write_photo("own/test", NULL, 7, true);
    write_text("own/train/a/cut.png", "");
    write_text("own/test/a/cut.png", "");
    assert_ok(open_set("own"));
    assert_parts(7, 1, 2);
    assert_string_equal(name_of(7), "own/val/a/6.jpg");
    assert_string_equal(name_of(9), "own/test/b/7.jpg");
    assert_int_equal(images.labels[9], 1);
    assert_memory_equal(images.partition.leaked, ((int64_t[]){0, 2, 3}), 3 * sizeof(int64_t));
}

/* A folder of grey images, stored in colour, beside the same in an IDX file. */
static void grey_is_grey_in_any_number_of_channels(void **state) {
    (void)state;
    const uint8_t idx[] = {0, 0, 8, 3, [7] = 2, [11] = 1, [15] = 2, 10, 20, 30, 40};
    write_bytes("idx/train-images-idx3-ubyte", idx, sizeof idx);
    write_bytes("idx/train-labels-idx1-ubyte", (uint8_t[]){0, 0, 8, 1, [7] = 2, 0, 1}, 10);
    write_png("rgb/0/same.png", (pace_picture){(uint8_t[]){10, 10, 10, 20, 20, 20}, 1, 2, 3, 6},
              (png_form){0});
    write_png("rgb/0/tinted.png", (pace_picture){(uint8_t[]){10, 10, 10, 20, 20, 21}, 1, 2, 3, 6},
              (png_form){0});
    write_png("rgb/1.0/upright.png", (pace_picture){(uint8_t[]){30, 40}, 2, 1, 1, 1},
              (png_form){0});
    assert_ok(open_request((pace_images_request){"idx", "rgb"}));
    assert_parts(2, 2, 0);
    assert_string_equal(name_of(2), "rgb/0/tinted.png");
    assert_int_equal(images.labels[3], 1);
}

static void the_digests_cover_every_pixel(void **state) {
    (void)state;
    for (int number = 0; number < 4; number++)
        write_photo(number < 2 ? "set/train" : "set/val", NULL, number, false);
    for (int number = 1; number < 3; number++) {
        assert_ok(open_set("set"));
        const pace_images before = images;
        size_t size = 0;
        const char *path = path_of(number < 2 ? "set/train" : "set/val", number, "jpg");
        char *bytes = read_bytes(path, &size);
        bytes[size - 9] ^= 1;
        write_bytes(path, bytes, size);
        free(bytes);
        assert_ok(open_set("set"));
        assert_string_equal(images.listing_sha256, before.listing_sha256);
        assert_string_not_equal(images.sha256, before.sha256);
        assert_int_equal(strcmp(images.val_sha256, before.val_sha256) == 0, number < 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_pixels_stay_on_one_side_in_any_format),
        cmocka_unit_test(leaks_are_left_out_of_the_validation_and_the_test),
        cmocka_unit_test(grey_is_grey_in_any_number_of_channels),
        cmocka_unit_test(the_digests_cover_every_pixel),
    };
    return cmocka_run_group_tests(tests, enter_scratch, close_set);
}

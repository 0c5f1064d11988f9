#include "io/image/resize.h"
#include "support/pictures.h"

static pace_error error;
static pace_resizer resizer;

/* The expected bytes are Pillow's. Each is tried alone and as the middle of three channels. */
static void the_bytes_are_pillows(void **state) {
    (void)state;
    static const struct {
        int64_t height, width;
        bool bicubic;
        uint8_t pixels[11];
    } cases[] = {
        {2, 3, false, {84, 116, 152, 99, 118, 133}},
        {2, 3, true, {82, 118, 154, 98, 116, 136}},
        {4, 2, false, {94, 137, 98, 141, 102, 134, 106, 120}},
        {4, 2, true, {92, 137, 97, 143, 101, 138, 102, 123}},
        {1, 11, false, {94, 88, 83, 98, 114, 129, 121, 123, 138, 153, 164}},
        {1, 11, true, {89, 87, 87, 99, 113, 124, 121, 125, 138, 152, 160}},
    };
    for (int64_t channels = 1; channels <= 3; channels += 2) {
        uint8_t in[21 * 3] = {0}, out[11 * 3];
        for (int i = 0; i < 21; i++)
            in[i * channels + channels / 2] = (uint8_t)(i * 97);
        for (size_t k = 0; k < PACE_COUNT(cases); k++) {
            const pace_image_shape shape = {cases[k].height, cases[k].width, channels};
            const pace_resizing resizing = {shape.height, shape.width, .bicubic = cases[k].bicubic};
            assert_ok(pace_resize(&resizer, pace_picture_at(out, shape),
                                  pace_picture_at(in, (pace_image_shape){3, 7, channels}), resizing,
                                  &error));
            for (int64_t i = 0; i < shape.height * shape.width; i++)
                assert_int_equal(out[i * channels + channels / 2], cases[k].pixels[i]);
        }
    }
}

static void a_part_is_that_of_the_whole(void **state) {
    (void)state;
    const pace_picture from = make_waves((pace_image_shape){41, 90, 3}, 1);
    const pace_picture whole = make_waves((pace_image_shape){60, 25, 3}, 2);
    const pace_picture part = make_waves((pace_image_shape){20, 9, 3}, 3);
    assert_ok(pace_resize(&resizer, whole, from, (pace_resizing){60, 25, 0, 0, true}, &error));
    for (int64_t k = 0; k <= 8; k++) {
        const pace_box box = {5 * k, 2 * k, part.height, part.width};
        const pace_resizing resizing = {60, 25, box.top, box.left, true};
        assert_ok(pace_resize(&resizer, part, from, resizing, &error));
        assert_int_equal(largest_difference(part, pace_picture_crop(whole, box)), 0);
    }
    free(from.pixels);
    free(whole.pixels);
    free(part.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_pillows),
        cmocka_unit_test(a_part_is_that_of_the_whole),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    pace_resizer_free(&resizer);
    return failed;
}

#include "base/random.h"
#include "data/images/sets.h"

#include <unistd.h>

#include <zlib.h>

enum { CIFAR_PIXELS = 3072 };

/* Compressed if the name says so. */
static const char *store(const char *path, const uint8_t *bytes, size_t size) {
    write_bytes(path, bytes, size);
    if (strstr(path, ".gz")) {
        gzFile file = gzopen(path, "wb1");
        require(gzwrite(file, bytes, (unsigned)size) == (int)size && gzclose(file) == Z_OK, "%s",
                path);
    }
    return path;
}

/* Images of 2 x 3 pixels, whose bytes count up through the file; but for the first of each image
 * in a file of four, which so are new to training. */
static const char *write_idx_images(const char *path, uint8_t count) {
    uint8_t bytes[256] = {0, 0, 8, 3, [7] = count, [11] = 2, [15] = 3};
    for (int i = 0; i < 6 * count; i++)
        bytes[16 + i] = count == 4 && i % 6 == 0 ? 255 : (uint8_t)i;
    return store(path, bytes, 16 + 6 * (size_t)count);
}

/* The labels are 1, 2 and 10 in turn. */
static void write_idx_labels(const char *path, uint8_t count) {
    uint8_t bytes[64] = {0, 0, 8, 1, [7] = count};
    for (int i = 0; i < count; i++)
        bytes[8 + i] = (uint8_t[]){1, 2, 10}[i % 3];
    store(path, bytes, 8 + (size_t)count);
}

/* `pattern` takes the part, the kind and the number of axes. */
static void write_idx_set(const char *pattern, const char *test) {
    for (int part = 0; part < 2; part++) {
        pace_path path;
        pace_path_format(&path, NULL, pattern, part ? test : "train", "images", 3);
        write_idx_images(path.text, part ? 4 : 30);
        pace_path_format(&path, NULL, pattern, part ? test : "train", "labels", 1);
        write_idx_labels(path.text, part ? 4 : 30);
    }
}

static int64_t place_of(int64_t image) {
    return strtol(strchr(name_of(image), '#') + 1, NULL, 10);
}

static void idx_is_read_under_its_usual_names(void **state) {
    (void)state;
    write_idx_set("packed/%s-%s-idx%d-ubyte.gz", "t10k");
    write_idx_set("dotted/%s-%s.idx%d-ubyte", "t10k");
    write_idx_set("both/%s-%s-idx%d-ubyte", "t10k");
    write_idx_set("both/%s-%s-idx%d-ubyte.gz", "t10k");
    write_idx_set("k49-%s-%s-idx%d-ubyte", "test");
    const char *const paths[] = {"packed", "dotted/", "both", "packed/train-images-idx3-ubyte.gz",
                                 "k49-train-images-idx3-ubyte"};
    pace_images before = {0};
    for (size_t i = 0; i < PACE_COUNT(paths); i++) {
        assert_ok(open_set(paths[i]));
        assert_parts(27, 3, 4);
        assert_true(images.height == 2 && images.width == 3 && images.grey);
        assert_string_equal(images.format, "idx");
        assert_int_equal(images.class_count, 3);
        assert_string_equal(images.classes[2], "10");
        for (int64_t image = 0; image < 34; image++) {
            assert_int_equal(images.labels[image], place_of(image) % 3);
            assert_int_equal(pixels_of(image).pixels[4], 6 * place_of(image) + 4);
        }
        assert_true(i == 0 || strcmp(images.sha256, before.sha256) == 0);
        before = images;
    }
    assert_string_equal(name_of(33), "k49-test-images-idx3-ubyte#3");

    assert_ok(open_request((pace_images_request){"packed", "dotted/t10k-images.idx3-ubyte"}));
    assert_parts(30, 4, 4);
    assert_string_not_equal(images.sha256, before.sha256);
    assert_ok(list_paths((const char *[]){write_idx_images("new.idx", 5), paths[3]}, 2));
    assert_parts(0, 0, 35);
    assert_int_equal(pixels_of(6).pixels[0], 6);
}

static void emnist_is_turned_upright(void **state) {
    (void)state;
    write_idx_set("emnist/emnist-digits-%s-%s-idx%d-ubyte", "test");
    assert_ok(open_set("emnist"));
    assert_memory_equal(pixels_of(30).pixels, ((uint8_t[]){255, 2, 4, 1, 3, 5}), 6);
    write_idx_set("emnist/emnist-letters-%s-%s-idx%d-ubyte", "test");
    assert_fails(open_set("emnist"), PACE_ERROR_INPUT, "several IDX sets");
}

static void unfit_idx_names_the_cause(void **state) {
    (void)state;
    const char *path = write_idx_images("bad/train-images-idx3-ubyte", 30);
    const char *labels = "bad/train-labels-idx1-ubyte";
    assert_fails(open_set("bad"), PACE_ERROR_INPUT, "needs train-labels-idx1-ubyte beside it");
    write_idx_labels(labels, 29);
    assert_fails(open_set("bad"), PACE_ERROR_INPUT, "has 29 labels for the 30 images");
    assert_fails(open_set(labels), PACE_ERROR_INPUT, "holds labels");
    assert_int_equal(truncate(path, 100), 0);
    assert_fails(open_set("bad"), PACE_ERROR_INPUT, "is cut off: its header announces 180 bytes");
    store(path, (uint8_t[16]){0, 0, 8, 3, 255, 0, 0, 0, 255, 0, 0, 0, 255}, 16);
    assert_fails(open_set("bad"), PACE_ERROR_INPUT, "is cut off");
    store(path, (uint8_t[16]){0, 0, 8, 3, 255, [11] = 2}, 16);
    assert_fails(open_set("bad"), PACE_ERROR_INPUT, "claims images of 0 x 2 pixels");
    store(path, (uint8_t[16]){0, 0, 0x0D, 3}, 16);
    assert_fails(open_set("bad"), PACE_ERROR_INPUT, "only unsigned bytes");
    write_text(path, "<html>");
    assert_fails(open_set("bad"), PACE_ERROR_INPUT, "not an IDX file: it is a web page");
    assert_int_equal(truncate(write_idx_images("cut-images.idx.gz", 30), 100), 0);
    assert_fails(open_set("cut-images.idx.gz"), PACE_ERROR_INPUT, "damaged or cut off");
}

/* Record i has the fine label i % 3 * 4, and its byte k is i + k / 5, but for the last, which
 * tells files of different lengths apart. */
static const char *write_cifar(const char *path, int label_bytes, int count) {
    const size_t stride = (size_t)label_bytes + CIFAR_PIXELS;
    uint8_t *bytes = calloc((size_t)count, stride);
    require(bytes, "no memory for %s", path);
    for (int i = 0; i < count; i++) {
        uint8_t *pixels = bytes + i * stride + label_bytes;
        pixels[-1] = (uint8_t)(i % 3 * 4);
        for (int k = 0; k < CIFAR_PIXELS; k++)
            pixels[k] = (uint8_t)(i + k / 5);
        pixels[CIFAR_PIXELS - 1] = (uint8_t)count;
    }
    store(path, bytes, count * stride);
    free(bytes);
    return path;
}

static void assert_cifar(const char *last_class) {
    assert_true(images.height == 32 && !images.grey && strcmp(images.format, "cifar") == 0);
    assert_int_equal(images.class_count, 3);
    assert_string_equal(images.classes[2], last_class);
    for (int64_t image = 0; image < images.parts[PACE_TEST_SET].end; image++) {
        assert_int_equal(images.labels[image], place_of(image) % 3);
        const uint8_t *pixel = pace_picture_row(pixels_of(image), 2) + 3 * 7;
        for (int channel = 0; channel < 3; channel++)
            assert_int_equal(pixel[channel],
                             (uint8_t)(place_of(image) + (1024 * channel + 2 * 32 + 7) / 5));
    }
}

static void both_cifars_are_read(void **state) {
    (void)state;
    write_cifar("ten/data_batch_1.bin", 1, 24);
    write_cifar("ten/test_batch.bin", 1, 2);
    assert_fails(open_set("ten"), PACE_ERROR_INPUT, "ten/data_batch_2.bin is missing");
    write_cifar("ten/data_batch_2.bin.gz", 1, 3);
    write_cifar("ten/data_batch_3.bin", 1, 1);
    write_cifar("ten/data_batch_4.bin", 1, 1);
    write_cifar("ten/data_batch_5.bin", 1, 1);
    write_text("ten/batches.meta.txt", "a\nb\nc\n");
    assert_fails(open_set("ten"), PACE_ERROR_INPUT, "names 3 classes, where CIFAR-10 has 10");
    write_text("ten/batches.meta.txt", "a\nb\nc\nd\ne\nf\ng\nh\r\nship \r\ntruck\n \n");
    assert_ok(open_set("ten"));
    assert_parts(27, 3, 2);
    assert_cifar("ship");

    write_cifar("hundred/train.bin", 2, 30);
    assert_ok(open_set("hundred"));
    assert_parts(27, 3, 0);
    assert_cifar("8");
    assert_ok(list_paths((const char *[]){"ten/test_batch.bin", "hundred/train.bin"}, 2));
    assert_parts(0, 0, 32);
    assert_int_equal(pixels_of(7).pixels[0], 5);
}

static void unfit_cifar_names_the_cause(void **state) {
    (void)state;
    assert_int_equal(truncate(write_cifar("short/train.bin", 2, 3), 7000), 0);
    assert_fails(open_set("short"), PACE_ERROR_INPUT, "short/train.bin is cut off");
    assert_fails(open_set(write_text("empty.bin", "")), PACE_ERROR_INPUT, "holds no images");
    assert_fails(open_set(store("odd.bin", (uint8_t[CIFAR_PIXELS + 1]){77}, CIFAR_PIXELS + 1)),
                 PACE_ERROR_INPUT, "record 0 has the label 77");
    write_text("python10/test_batch", "\x80\x02");
    assert_fails(open_set("python10"), PACE_ERROR_INPUT, "unpack cifar-10-binary.tar.gz");
    write_text("python100/meta", "\x80\x02");
    assert_fails(open_set(write_text("python100/train", "\x80\x02")), PACE_ERROR_INPUT,
                 "unpack cifar-100-binary.tar.gz");
}

static void a_large_gzip_file_goes_to_the_disk(void **state) {
    (void)state;
    size_t size = 0;
    char *expected = read_bytes(write_cifar("plain.bin", 1, 1100), &size), *bytes = malloc(size);
    write_cifar("packed.bin.gz", 1, 1100);
    setenv("TMPDIR", ".", 1);
    pace_pack *pack = NULL;
    for (int64_t spare = -(2 << 20); spare <= 0; spare += 1 << 20) {
        assert_ok(pace_pack_open(&pack, "packed.bin.gz", (int64_t)size + spare, NULL, &error));
        assert_int_equal(pack->memory != NULL, spare == 0);
        assert_int_equal(pack->size, size);
        assert_ok(pace_pack_read(pack, 0, bytes, pack->size, &error));
        assert_memory_equal(bytes, expected, size);
        pace_pack_free(pack);
    }
    setenv("TMPDIR", "absent", 1);
    assert_fails(pace_pack_open(&pack, "packed.bin.gz", 0, NULL, &error), PACE_ERROR_SYSTEM,
                 "set TMPDIR");
    unsetenv("TMPDIR");
    pace_pack_free(pack);
    free(expected);
    free(bytes);
}

static void corruption_is_read_or_refused(void **state) {
    (void)state;
    write_idx_set("idx/%s-%s-idx%d-ubyte", "t10k");
    const char *const cases[][2] = {{"idx", "idx/train-images-idx3-ubyte"},
                                    {"idx", "idx/t10k-labels-idx1-ubyte"},
                                    {"cifar", write_cifar("cifar/train.bin", 2, 6)},
                                    {"zipped", write_cifar("zipped/train.bin.gz", 2, 6)}};
    pace_random random = {.key = 3};
    for (size_t k = 0; k < PACE_COUNT(cases); k++) {
        size_t size = 0;
        char *bytes = read_bytes(cases[k][1], &size);
        for (int trial = 0; trial < 150; trial++) {
            char *byte =
                bytes + pace_random_below(pace_random_next(&random), pace_min((int64_t)size, 24));
            const char before = *byte;
            *byte = (char)(pace_random_next(&random) % (trial % 2 ? 256 : 5));
            write_bytes(cases[k][1], bytes, trial % 5 ? size : pace_random_next(&random) % size);
            *byte = before;
            const pace_status status = open_set(cases[k][0]);
            require(status == PACE_OK || status == PACE_ERROR_INPUT, "%s", error.message);
            for (int64_t image = 0; image < images.parts[PACE_TEST_SET].end; image++)
                assert_true(pixels_of(image).pixels && images.labels[image] < images.class_count);
        }
        write_bytes(cases[k][1], bytes, size);
        free(bytes);
    }
}

static void fashion_mnist_is_read(void **state) {
    (void)state;
    const char *path = "/usr/share/datasets/fashion-mnist";
    if (!pace_path_exists(path)) {
        print_message("skipped: Debian's dataset-fashion-mnist is not installed\n");
        skip();
    }
    assert_ok(open_set(path));
    assert_parts(58000, 2000, 10000);
    assert_true(images.class_count == 10 && images.height == 28 && images.grey);
    assert_memory_equal(images.labels + 60000, ((int32_t[]){9, 2, 1, 1, 6}), 5 * sizeof(int32_t));
    const pace_picture boot = pixels_of(60000);
    int sum = 0;
    for (int i = 0; i < 28 * 28; i++)
        sum += boot.pixels[i];
    assert_int_equal(sum, 33456);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idx_is_read_under_its_usual_names),
        cmocka_unit_test(emnist_is_turned_upright),
        cmocka_unit_test(unfit_idx_names_the_cause),
        cmocka_unit_test(both_cifars_are_read),
        cmocka_unit_test(unfit_cifar_names_the_cause),
        cmocka_unit_test(a_large_gzip_file_goes_to_the_disk),
        cmocka_unit_test(corruption_is_read_or_refused),
        cmocka_unit_test(fashion_mnist_is_read),
    };
    return cmocka_run_group_tests(tests, enter_scratch, close_set);
}

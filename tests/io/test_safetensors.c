#include "support/support.h"

#include "io/safetensors.h"

#include <unistd.h>

static const float values[] = {1, 2, 3, 4, 5, 6, -7};

static void list(pace_tensor_writer *writer, void *context) {
    (void)context;
    if (pace_tensor_begin(writer, "matrix", (pace_tensor_shape){2, 3})) {
        pace_tensor_append(writer, values, 2);
        pace_tensor_append(writer, values + 2, 4);
    }
    if (pace_tensor_begin(writer, "vector", (pace_tensor_shape){1, 0}))
        pace_tensor_append(writer, values + 6, 1);
}

static void write_listed(const char *path, void (*lister)(pace_tensor_writer *, void *)) {
    pace_error error;
    pace_writer file;
    json_t *metadata = json_pack("{ss}", "note", "hello");
    assert_ok(pace_writer_open(&file, path, &error));
    assert_ok(pace_safetensors_write(&file, metadata, lister, NULL, &error));
    assert_ok(pace_writer_commit(&file, &error));
    json_decref(metadata);
}

static void write_sample(const char *path) {
    write_listed(path, list);
}

static pace_status read_tensor(const char *path, const char *name, pace_tensor_shape shape,
                               float *found, pace_error *error) {
    pace_tensor_file *file = NULL;
    PACE_TRY(pace_tensor_file_open(&file, path, error));
    const pace_status status = pace_tensor_file_read(file, name, shape, found, error);
    pace_tensor_file_close(file);
    return status;
}

static void tensors_come_back(void **state) {
    (void)state;
    pace_error error;
    float found[7] = {0};
    write_sample("a");
    assert_ok(read_tensor("a", "matrix", (pace_tensor_shape){2, 3}, found, &error));
    assert_ok(read_tensor("a", "vector", (pace_tensor_shape){1, 0}, found + 6, &error));
    assert_memory_equal(found, values, sizeof values);
    assert_fails(read_tensor("a", "matrix", (pace_tensor_shape){3, 2}, found, &error),
                 PACE_ERROR_INPUT, "\"matrix\" has shape [2, 3], and [3, 2] is needed");
    assert_fails(read_tensor("a", "other", (pace_tensor_shape){1, 0}, found, &error),
                 PACE_ERROR_INPUT, "no tensor \"other\"");
}

static void a_file_cut_anywhere_is_refused(void **state) {
    (void)state;
    pace_error error;
    size_t size = 0;
    write_sample("a");
    char *bytes = read_bytes("a", &size);
    for (size_t length = 0; length < size; length++) {
        float found = 0;
        assert_fails(read_tensor(write_bytes("cut", bytes, length), "vector",
                                 (pace_tensor_shape){1, 0}, &found, &error),
                     PACE_ERROR_INPUT, "cut is not a whole safetensors file");
    }
    memset(bytes, 0xFF, 8);
    pace_tensor_file *file = NULL;
    assert_fails(pace_tensor_file_open(&file, write_bytes("huge", bytes, size), &error),
                 PACE_ERROR_INPUT, "header claims more bytes");
    free(bytes);
}

/* One tensor "t", whose bytes start at an odd offset. */
static const char *write_raw(const char *path, const char *type, const char *shape,
                             const char *offsets, const void *bytes, size_t size) {
    char file[512] = {0};
    int64_t length = snprintf(file + 8, 256,
                              "{\"t\":{\"dtype\":\"%s\",\"shape\":%s,"
                              "\"data_offsets\":%s}} ",
                              type, shape, offsets);
    length -= length % 2 == 0;
    memcpy(file, &length, sizeof length);
    memcpy(file + 8 + length, bytes, size);
    return write_bytes(path, file, 8 + (size_t)length + size);
}

static void other_precisions_become_fp32(void **state) {
    (void)state;
    pace_error error;
    const float expected[] = {1, -2.5F, 0x1p-24F, -0.0F, 57344, -INFINITY};
    const uint16_t halves[] = {0x3C00, 0xC100, 0x0001, 0x8000, 0x7B00, 0xFC00};
    const uint16_t brains[] = {0x3F80, 0xC020, 0x3380, 0x8000, 0x4760, 0xFF80};
    const double doubles[] = {1, -2.5, 0x1p-24, -0.0, 57344, -INFINITY};
    const char *const paths[] = {
        write_raw("f16", "F16", "[2,3]", "[0,12]", halves, sizeof halves),
        write_raw("bf16", "BF16", "[2,3]", "[0,12]", brains, sizeof brains),
        write_raw("f32", "F32", "[2,3]", "[0,24]", expected, sizeof expected),
        write_raw("f64", "F64", "[2,3]", "[0,48]", doubles, sizeof doubles),
    };
    for (size_t i = 0; i < PACE_COUNT(paths); i++) {
        float found[6] = {0};
        assert_ok(read_tensor(paths[i], "t", (pace_tensor_shape){2, 3}, found, &error));
        assert_memory_equal(found, expected, sizeof expected);
    }
}

static void every_half_follows_its_definition(void **state) {
    (void)state;
    enum { HALVES = 1 << 16 };
    static struct {
        int64_t length;
        char header[72];
        uint16_t halves[HALVES];
    } file = {72, "{\"t\":{\"dtype\":\"F16\",\"shape\":[65536],\"data_offsets\":[0,131072]}}"};
    static float found[HALVES];
    memset(file.header + strlen(file.header), ' ', sizeof file.header - strlen(file.header));
    for (int i = 0; i < HALVES; i++)
        file.halves[i] = (uint16_t)i;
    pace_error error;
    assert_ok(read_tensor(write_bytes("all", &file, sizeof file), "t", (pace_tensor_shape){HALVES},
                          found, &error));
    for (int i = 0; i < HALVES; i++) {
        const int exponent = i >> 10 & 31, fraction = i & 1023;
        const double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        if (exponent < 31)
            assert_near(found[i], i >> 15 ? -size : size, 0);
        else
            assert_true(fraction ? isnan(found[i]) : isinf(found[i]));
    }
}

static void list_deep(pace_tensor_writer *writer, void *context) {
    (void)context;
    if (pace_tensor_begin(writer, "three", (pace_tensor_shape){1, 2, 3}))
        pace_tensor_append(writer, values, 6);
    if (pace_tensor_begin(writer, "four", (pace_tensor_shape){3, 1, 1, 2}))
        pace_tensor_append(writer, values + 1, 6);
}

static void shards_open_as_one_file(void **state) {
    (void)state;
    pace_error error;
    write_text("model/model.safetensors.index.json",
               "{\"weight_map\": {\"matrix\": \"1.safetensors\", \"vector\": \"1.safetensors\","
               "\"three\": \"2.safetensors\", \"four\": \"2.safetensors\"}}");
    write_sample("model/1.safetensors");
    pace_tensor_file *file = NULL;
    assert_fails(pace_tensor_file_open_model(&file, "model", &error), PACE_ERROR_INPUT,
                 "cannot read model/2.safetensors");
    write_listed("model/2.safetensors", list_deep);
    assert_ok(pace_tensor_file_open_model(&file, "model", &error));
    assert_true(pace_tensor_file_has(file, "matrix") && pace_tensor_file_has(file, "four"));
    assert_false(pace_tensor_file_has(file, "five") || pace_tensor_file_has(file, "__metadata__"));
    assert_string_equal(pace_tensor_file_metadata(file, "note"), "hello");

    pace_tensor_shape shape;
    float found[6];
    assert_ok(pace_tensor_file_shape(file, "four", &shape, &error));
    assert_memory_equal(&shape, &((pace_tensor_shape){3, 1, 1, 2}), sizeof shape);
    assert_ok(pace_tensor_file_read(file, "four", shape, found, &error));
    assert_memory_equal(found, values + 1, sizeof found);
    assert_fails(pace_tensor_file_read(file, "three", (pace_tensor_shape){1, 6}, found, &error),
                 PACE_ERROR_INPUT,
                 "2.safetensors: tensor \"three\" has shape [1, 2, 3], and [1, 6]");
    pace_tensor_file_close(file);
}

static void folders_without_usable_weights_are_explained(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"pytorch_model.bin", "", "save_pretrained"},
        {"pytorch_model.bin.index.json", "", "a pickle"},
        {"tf_model.h5", "", "from_tf=True"},
        {"flax_model.msgpack", "", "from_flax=True"},
        {"config.json", "", "has no model.safetensors"},
        {"model.safetensors/folder", "", "is not a file"},
        {"model.safetensors", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
        {"model.safetensors", "PK\3\4 archive/data.pkl", "is a zip archive"},
        {"model.safetensors", "\x80\x02\x8A\x0Al\xFC\x9C\x46\xF9", "is a Python pickle"},
        {"model.safetensors.index.json", "{}", "lists no shards"},
        {"model.safetensors.index.json", "{\"weight_map\": {\"t\": 1}}", "no safetensors file"},
        {"model.safetensors.index.json", "{\"weight_map\": {\"t\": \"../a.safetensors\"}}",
         "no safetensors file"},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        pace_error error;
        pace_path folder, path;
        assert_ok(pace_path_format(&folder, &error, "case-%zu", i));
        assert_ok(pace_path_format(&path, &error, "%s/%s", folder.text, cases[i][0]));
        write_text(path.text, cases[i][1]);
        pace_tensor_file *file = NULL;
        assert_fails(pace_tensor_file_open_model(&file, folder.text, &error), PACE_ERROR_INPUT,
                     cases[i][2]);
        assert_null(file);
    }
}

static pace_status read_shape(const char *path, pace_error *error) {
    pace_tensor_file *file = NULL;
    pace_tensor_shape shape;
    PACE_TRY(pace_tensor_file_open(&file, path, error));
    const pace_status status = pace_tensor_file_shape(file, "t", &shape, error);
    pace_tensor_file_close(file);
    return status;
}

static void hostile_headers_are_refused(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"F32", "[7]", "[0,28]", "lie outside"},
        {"F32", "[1]", "[-4,0]", "lie outside"},
        {"F32", "[1]", "[8,4]", "lie outside"},
        {"F32", "[1]", "[9223372036854775803,9223372036854775807]", "lie outside"},
        {"F32", "[1]", "[0,99999999999999999999]", "no JSON object"},
        {"F32", "[1]", "[0]", "lacks a type, a shape or offsets"},
        {"F32", "6", "[0,24]", "lacks a type, a shape or offsets"},
        {"F32", "[5]", "[0,24]", "does not fit"},
        {"F32", "[4611686018427387910]", "[0,24]", "does not fit"},
        {"F32", "[4294967296,4294967296]", "[0,0]", "does not fit"},
        {"F32", "[-2,-3]", "[0,24]", "has shape [-2, -3]"},
        {"F32", "[6,0]", "[0,24]", "has shape [6, 0]"},
        {"F32", "[0,4294967296]", "[0,0]", "has shape [0, 4294967296]"},
        {"F32", "[1,1,1,1,6]", "[0,24]", "has shape [1, 1, 1, 1, 6]"},
        {"F32", "[]", "[0,4]", "has shape []"},
        {"I8", "[24]", "[0,24]", "is of type I8"},
    };
    pace_error error;
    assert_ok(read_shape(write_raw("good", "F32", "[6]", "[0,24]", values, 24), &error));
    for (size_t i = 0; i < PACE_COUNT(cases); i++)
        assert_fails(
            read_shape(write_raw("bad", cases[i][0], cases[i][1], cases[i][2], values, 24), &error),
            PACE_ERROR_INPUT, cases[i][3]);
    const int64_t length = 90 << 20;
    assert_int_equal(truncate(write_bytes("long", &length, sizeof length), 2 * length), 0);
    assert_fails(read_shape("long", &error), PACE_ERROR_INPUT, "header claims more bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensors_come_back),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(other_precisions_become_fp32),
        cmocka_unit_test(every_half_follows_its_definition),
        cmocka_unit_test(shards_open_as_one_file),
        cmocka_unit_test(folders_without_usable_weights_are_explained),
        cmocka_unit_test(hostile_headers_are_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

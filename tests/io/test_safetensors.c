#include "support/support.h"

#include "io/safetensors.h"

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

static void write_sample(const char *path) {
    pace_error error;
    pace_writer file;
    json_t *metadata = json_pack("{ss}", "note", "hello");
    assert_ok(pace_writer_open(&file, path, &error));
    assert_ok(pace_safetensors_write(&file, metadata, list, NULL, &error));
    assert_ok(pace_writer_commit(&file, &error));
    json_decref(metadata);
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
                 PACE_ERROR_INPUT, "is not 3 by 2");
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensors_come_back),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

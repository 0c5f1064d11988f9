/* Stores, in memory and in files. */
#include "support/support.h"

#include "base/store.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static void a_store_grows_shrinks_and_clears(void **state) {
    (void)state;
    pace_error error;
    for (int in_file = 0; in_file < 2; in_file++) {
        int64_t *numbers = NULL;
        const pace_backing room = {in_file ? "." : NULL, "numbers"};
        for (int64_t i = 0; i < 1000000; i += 1000) {
            assert_ok(PACE_STORE_RESERVE(numbers, i + 1, room, &error));
            assert_int_equal(numbers[i], 0);
            numbers[i] = i + 1;
        }
        pace_store_trim(numbers, 5001 * sizeof *numbers);
        assert_in_range(pace_store_size(numbers), 5001 * sizeof *numbers, 1 << 17);
        assert_ok(PACE_STORE_RESERVE(numbers, 100000, room, &error));
        assert_true(numbers[5000] == 5001 && numbers[99000] == 0);
        pace_store_clear(numbers);
        assert_true(numbers[0] == 0 && numbers[5000] == 0);
        pace_store_free(numbers);
    }
}

static void a_mapped_file_is_never_changed(void **state) {
    (void)state;
    pace_error error;
    char *text = NULL;
    const int file = open(write_text("file", "header:mapped"), O_RDONLY);
    assert_ok(pace_store_map(&text, file, 7, 6, &error));
    close(file);
    text[0] = 'c';
    assert_ok(PACE_STORE_RESERVE(text, 10000, ((pace_backing){.what = "text"}), &error));
    assert_string_equal(text, "capped");
    pace_store_free(text);
    text = read_bytes("file", NULL);
    assert_string_equal(text, "header:mapped");
    free(text);
}

static void a_full_disk_leaves_the_store_whole(void **state) {
    (void)state;
    pace_error error;
    char *bytes = NULL;
    const pace_backing room = {".", "the bytes"};
    assert_ok(PACE_STORE_RESERVE(bytes, 10, room, &error));
    bytes[9] = 1;
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, limit.rlim_max});
    const pace_status status = PACE_STORE_RESERVE(bytes, 1 << 22, room, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_fails(status, PACE_ERROR_SYSTEM, "cannot keep the bytes");
    assert_int_equal(bytes[9], 1);
    pace_store_free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_grows_shrinks_and_clears),
        cmocka_unit_test(a_mapped_file_is_never_changed),
        cmocka_unit_test(a_full_disk_leaves_the_store_whole),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

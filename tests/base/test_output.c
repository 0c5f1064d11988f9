#include "base/commit.h"
#include "base/output.h"
#include "base/terminal.h"
#include "support/partials.h"
#include "support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const pace_file_kind note = {"a note", "ours"};

static void assert_holds(const char *path, const char *expected) {
    char *text = read_bytes(path, NULL);
    assert_string_equal(text, expected);
    free(text);
}

static void assert_arrives(int descriptor, const char *expected) {
    char text[256] = "";
    assert_true(read(descriptor, text, sizeof text - 1) > 0);
    assert_string_equal(text, expected);
    close(descriptor);
}

static mode_t mode_of(const char *path) {
    struct stat found;
    assert_int_equal(lstat(path, &found), 0);
    return found.st_mode;
}

static void only_our_own_is_replaced_unasked(void **state) {
    (void)state;
    pace_error error;
    const struct {
        const char *before;
        pace_consent consent;
        bool is_input;
        const char *refusal;
    } cases[] = {
        {"ours 1", PACE_UNNAMED},
        {"", PACE_UNNAMED},
        {"theirs", PACE_UNNAMED, false, "not a note that Paceline wrote; move it away"},
        {"theirs", PACE_NAMED, false, "add --overwrite"},
        {"theirs", PACE_OVERWRITE},
        {"ours 1", PACE_OVERWRITE, true, "among the inputs"},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++) {
        const pace_output_file output = {write_text("file", cases[i].before), note,
                                         cases[i].consent, cases[i].is_input};
        if (cases[i].refusal)
            assert_fails(pace_output_write(output, "ours 2", &error), PACE_ERROR_USAGE,
                         cases[i].refusal);
        else
            assert_ok(pace_output_write(output, "ours 2", &error));
        assert_holds("file", cases[i].refusal ? cases[i].before : "ours 2");
    }
    assert_fails(pace_output_check((pace_output_file){".", note, PACE_OVERWRITE}, &error),
                 PACE_ERROR_USAGE, "is a folder");
    assert_fails(pace_output_check((pace_output_file){"absent/file", note}, &error),
                 PACE_ERROR_SYSTEM, "cannot write absent/file");
    assert_ok(pace_output_remove(write_text("kept", "theirs"), note, &error));
    assert_ok(pace_output_remove(write_text("removed", "ours"), note, &error));
    assert_true(pace_path_exists("kept") && !pace_path_exists("removed"));
}

static void links_pipes_and_modes_are_kept(void **state) {
    (void)state;
    pace_error error;
    assert_int_equal(chmod(write_text("far/target", "ours 1"), 0640), 0);
    assert_ok(pace_folder_make("near", &error));
    assert_int_equal(symlink("../far/target", "near/link"), 0);
    write_text("far/target.partial", "theirs");
    pace_writer writer;
    assert_ok(pace_output_open(&writer, (pace_output_file){"near/link", note}, &error));
    assert_int_equal(mode_of(writer.partial.text), S_IFREG | 0640);
    pace_writer_write(&writer, "ours 2", 6);
    assert_ok(pace_writer_commit(&writer, &error));
    assert_true(S_ISLNK(mode_of("near/link")));
    assert_int_equal(mode_of("far/target"), S_IFREG | 0640);
    assert_holds("far/target", "ours 2");
    assert_holds("far/target.partial", "theirs");

    assert_int_equal(mkfifo("pipe", 0600), 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(pace_output_write((pace_output_file){"pipe", note}, "\033 as it is", &error));
    assert_arrives(reader, "\033 as it is");
    assert_true(S_ISFIFO(mode_of("pipe")));
}

static void two_writers_of_one_file_do_not_meet(void **state) {
    (void)state;
    pace_error error;
    pace_writer one, other, late;
    assert_ok(pace_writer_open(&one, "shared", &error));
    assert_ok(pace_writer_open(&other, "shared", &error));
    assert_ok(pace_writer_open(&late, "shared", &error));
    const char *abandoned = write_text(".paceline-0123456789abcdef.partial", "");
    pace_partials_sweep(".", 0);
    assert_false(pace_path_exists(abandoned));
    pace_writer_write(&one, "the longer", 10);
    pace_writer_write(&other, "short", 5);
    assert_ok(pace_writer_commit(&one, &error));
    assert_ok(pace_writer_commit(&other, &error));
    late.must_be_new = true;
    assert_fails(pace_writer_commit(&late, &error), PACE_ERROR_SYSTEM, "exists");
    assert_holds("shared", "short");
    assert_false(holds_partial("."));
}

static void files_change_together_or_not_at_all(void **state) {
    (void)state;
    pace_error error;
    pace_writer files[2];
    const pace_changes changes = {"run", files, 2, (const char *[]){"stale", NULL}};
    write_text("run/a", "old");
    write_text("run/stale", "old");
    assert_ok(pace_writer_stage_text(&files[0], "run", "a", "new", &error));
    assert_ok(pace_writer_open(&files[1], "run/b", &error));
    files[1].failure = ENOSPC;
    assert_fails(pace_changes_end(changes, PACE_OK, &error), PACE_ERROR_SYSTEM, "run/b");
    assert_holds("run/a", "old");
    assert_holds("run/stale", "old");
    assert_false(holds_partial("run"));

    /* A folder in the way stops the commit between two renames, as a kill would. */
    assert_ok(pace_writer_stage_text(&files[0], "run", "a", "new", &error));
    assert_ok(pace_writer_stage_text(&files[1], "run", "b", "new", &error));
    assert_int_equal(mkdir("run/b", 0777), 0);
    assert_fails(pace_changes_end(changes, PACE_OK, &error), PACE_ERROR_SYSTEM, "run/b");
    assert_int_equal(rmdir("run/b"), 0);
    pace_partials_sweep("run", 0);
    assert_ok(pace_folder_recover("run", &error));
    assert_holds("run/a", "new\n");
    assert_holds("run/b", "new\n");
    assert_false(pace_path_exists("run/stale") || pace_path_exists("run/" PACE_JOURNAL_FILE));
}

static void a_change_too_large_for_a_journal_changes_nothing(void **state) {
    (void)state;
    enum { NAMES = 2000 };
    pace_error error;
    const char *removed[NAMES + 1] = {0};
    for (int i = 0; i < NAMES; i++)
        removed[i] = "old-checkpoint";
    write_text("large/old-checkpoint", "kept");
    const pace_changes changes = {.folder = "large", .removed = removed};
    assert_fails(pace_changes_end(changes, PACE_OK, &error), PACE_ERROR_INPUT, "too many files");
    assert_ok(pace_folder_recover("large", &error));
    assert_holds("large/old-checkpoint", "kept");
}

static void a_journal_reaches_nothing_outside_its_folder(void **state) {
    (void)state;
    pace_error error;
    const char *const lines[] = {"/../outside", "/..", "/", "outside/link", "no slash"};
    write_text("outside", "theirs");
    for (size_t i = 0; i < PACE_COUNT(lines); i++) {
        char text[64];
        snprintf(text, sizeof text, "Paceline commit, format 1\n%s\n", lines[i]);
        write_text("foreign/" PACE_JOURNAL_FILE, text);
        assert_fails(pace_folder_recover("foreign", &error), PACE_ERROR_INPUT, "damaged");
    }
    assert_holds("outside", "theirs");
}

static void control_characters_are_spelled_out(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    FILE *out = pace_terminal_open(ends[1]);
    setvbuf(out, NULL, _IONBF, 0);
    /* Byte by byte. The last three characters hold bytes that C1 characters have too. */
    for (const char *at = "\033[1m\r\a\177 \xC2\x9B \x9B\t\n\xC2\xA9\xC3\x9B\xE2\x80\x9B"; *at;
         at++)
        fputc(*at, out);
    assert_int_equal(fclose(out), 0);
    assert_arrives(ends[0], "\\u001b[1m\\u000d\\u0007\\u007f \\u009b \\u009b\t\n"
                            "\xC2\xA9\xC3\x9B\xE2\x80\x9B");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_our_own_is_replaced_unasked),
        cmocka_unit_test(links_pipes_and_modes_are_kept),
        cmocka_unit_test(two_writers_of_one_file_do_not_meet),
        cmocka_unit_test(files_change_together_or_not_at_all),
        cmocka_unit_test(a_change_too_large_for_a_journal_changes_nothing),
        cmocka_unit_test(a_journal_reaches_nothing_outside_its_folder),
        cmocka_unit_test(control_characters_are_spelled_out),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

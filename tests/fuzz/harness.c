/* Runs a target on one input, and holds it to what all must keep. */
#include "fuzz/fuzz.h"

#include "meter/machine.h"

#include <fcntl.h>
#include <unistd.h>

#include <jansson.h>
#include <utf8proc.h>

pace_error fuzz_error;
static pace_path scratch;
static int caller_folder, scratch_folder;
static enum { NO_CALL, ACCEPTED, REFUSED } first_call;

#define FUZZ_ENTRY(name) {#name, fuzz_##name},
static const fuzz_target targets[] = {FUZZ_TARGETS(FUZZ_ENTRY)};

const fuzz_target *fuzz_target_named(const char *name) {
    for (size_t i = 0; name && i < PACE_COUNT(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            return &targets[i];
    fputs("name one of the targets:", stderr);
    for (size_t i = 0; i < PACE_COUNT(targets); i++)
        fprintf(stderr, " %s", targets[i].name);
    fputs("\n", stderr);
    exit(2);
}

/* The linker sends the library's calls here. A small machine makes the sizes that a file claims
 * meet the library's own refusal, and asking hwloc each time would take longer than most inputs. */
int64_t __wrap_pace_quota_memory(const char *root);
pace_machine __real_pace_machine_describe(void), __wrap_pace_machine_describe(void);

int64_t __wrap_pace_quota_memory(const char *root) {
    (void)root;
    return 48 << 20;
}

pace_machine __wrap_pace_machine_describe(void) {
    static pace_machine machine;
    if (machine.cores == 0)
        machine = __real_pace_machine_describe();
    return machine;
}

bool is_utf8(pace_cell text) {
    for (int64_t at = 0, length = 1; at < text.length; at += length) {
        int32_t character = (unsigned char)text.text[at];
        length = character < 0x80 ? 1
                                  : utf8proc_iterate((const uint8_t *)text.text + at,
                                                     text.length - at, &character);
        if (length <= 0 || character == 0)
            return false;
    }
    return true;
}

bool is_printable(const char *text) {
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            return false;
    return is_utf8(pace_cell_of(text));
}

bool is_json(const char *text) {
    json_t *value = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    json_decref(value);
    return value != NULL;
}

bool is_accepted(pace_status status) {
    if (first_call == NO_CALL)
        first_call = status == PACE_OK ? ACCEPTED : REFUSED;
    if (status == PACE_OK)
        return true;
    if (getenv("FUZZ_VERBOSE"))
        fprintf(stderr, "refused: %s\n", fuzz_error.message);
    expect(status == PACE_ERROR_INPUT || status == PACE_ERROR_USAGE || status == PACE_ERROR_MEMORY);
    expect(fuzz_error.message[0] && is_printable(fuzz_error.message));
    return false;
}

static void check_note(void *context, const char *line) {
    (void)context;
    expect(*line && is_printable(line));
}

const pace_monitor fuzz_monitor = {.note = check_note};

static void remove_scratch(void) {
    rmdir(scratch.text);
}

static void set_up(void) {
    make_scratch(&scratch);
    caller_folder = open(".", O_PATH);
    scratch_folder = open(scratch.text, O_PATH);
    expect(atexit(remove_scratch) == 0 && setenv("HF_HUB_OFFLINE", "1", 1) == 0);
}

bool fuzz_run(const fuzz_target *target, const uint8_t *bytes, size_t size) {
    if (!scratch.text[0])
        set_up();
    const int descriptors = free_descriptors();
    first_call = NO_CALL;
    expect(fchdir(scratch_folder) == 0);
    unpack((pace_cell){size ? (const char *)bytes : "", (int64_t)size});
    target->run();
    forget_input();
    expect(fchdir(caller_folder) == 0);
    empty_folder(scratch.text);
    expect(free_descriptors() == descriptors);
    return first_call != REFUSED;
}

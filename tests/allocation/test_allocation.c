/* Fails one allocation after another under the public calls. Each call must then give an error with
 * a message, or the same outcome as without the fault; and leak nothing and leave no file half
 * written.
 *
 *   test_allocation [NAME]            one seeded request at each place that makes any
 *   test_allocation --every [NAME]    every request
 *
 * NAME is the start of the scenarios' names. */
#include "allocation/faults.h"
#include "allocation/scenarios.h"

#include "base/random.h"
#include "meter/machine.h"

#include <execinfo.h>
#include <search.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <omp.h>

enum { PATIENCE = 120 /* seconds, for a call that takes milliseconds */ };

/* The sanitizers make a trial several times slower, so they get one site in so many. */
#ifdef __SANITIZE_ADDRESS__
enum { THINNING = 6 };
#else
enum { THINNING = 1 };
#endif

/* Trials run in a child, so that all crashes are listed and not just the first. */
static struct shared {
    fault_report report;
    int64_t next, errors, faults;
} * shared;

static uint64_t sites[MAX_REQUESTS];
static int64_t chosen[MAX_REQUESTS], all_errors;

/* Asking hwloc each time would take longer than most scenarios. */
pace_machine __real_pace_machine_describe(void), __wrap_pace_machine_describe(void);

pace_machine __wrap_pace_machine_describe(void) {
    static pace_machine machine;
    if (machine.cores == 0)
        machine = __real_pace_machine_describe();
    return machine;
}

/* LLVM's OpenMP forgets its own memory in a child. */
const char *__lsan_default_suppressions(void);

__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:libomp.so";
}

static void blame(const scenario *use, const char *fault, const char *detail) {
    fprintf(stderr, "FAILED: %s, request %lld: %s%.300s\n", use->name,
            (long long)chosen[shared->next], fault, detail);
    backtrace_symbols_fd(shared->report.stack, shared->report.depth, STDERR_FILENO);
    shared->faults++;
}

static pace_status attempt(const scenario *use, int64_t doomed, uint64_t *found,
                           pace_error *error) {
    empty_folder("out");
    error->message[0] = '\0';
    alarm(PATIENCE);
    faults_begin(&shared->report, doomed, found);
    const pace_status status = use->run(error);
    faults_end();
    alarm(0);
    return status;
}

static const char *first_difference(const char *outcome, const char *expected) {
    static char text[200];
    size_t at = 0;
    while (outcome[at] && outcome[at] == expected[at])
        at++;
    const size_t start = at < 30 ? 0 : at - 30;
    snprintf(text, sizeof text, "\"%.80s\" for \"%.80s\"", outcome + start, expected + start);
    pace_text_make_printable(text);
    return outcome[at] == expected[at] ? NULL : text;
}

static void run_trial(const scenario *use, const char *expected) {
    pace_error error;
    const int descriptors = free_descriptors();
    const pace_status status = attempt(use, chosen[shared->next], NULL, &error);
    char *outcome = take_outcome();
    const char *detail = NULL;
    shared->errors += status != PACE_OK;
    if (shared->report.leaked_blocks || shared->report.leaked_mappings ||
        free_descriptors() != descriptors)
        blame(use, "a leak, after: ", error.message);
    else if (status == PACE_OK && (detail = first_difference(outcome, expected)))
        blame(use, "another outcome: ", detail);
    else if (status != PACE_OK && !strstr(error.message, "memory"))
        blame(use, "a message that does not name the cause: ", error.message);
    else if (status != PACE_OK && (detail = find_broken_file(expected)))
        blame(use, "a file that is not whole: ", detail);
    free(outcome);
}

static void run_trials(const scenario *use, const char *expected, int64_t count) {
    for (shared->next = shared->errors = 0; shared->next < count; shared->next++) {
        int status = 0;
        const pid_t child = fork();
        for (; child == 0 && shared->next < count; shared->next++)
            run_trial(use, expected);
        if (child == 0)
            exit(0); /* after which a sanitizer looks for leaks within other libraries */
        expect(waitpid(child, &status, 0) == child);
        if (status != 0)
            blame(use, "a crash or a hang: ",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    }
}

static int compare_sites(const void *one, const void *other) {
    return (one > other) - (one < other);
}

/* A request for each site that no earlier scenario had: the first one met in a seeded order. */
static int64_t choose_requests(int64_t requests, bool takes_every) {
    static void *tried;
    int64_t count = 0;
    for (int64_t i = 0; i < requests; i++) {
        const int64_t other = takes_every ? i : pace_random_below(pace_random_at(1, i), i + 1);
        chosen[i] = chosen[other];
        chosen[other] = i;
    }
    for (int64_t i = 0; i < requests; i++) {
        const void *site = (void *)(uintptr_t)sites[chosen[i]]; // NOLINT(performance-no-int-to-ptr)
        if (takes_every || ((uintptr_t)site % THINNING == 0 && !tfind(site, &tried, compare_sites)))
            chosen[count++] = chosen[i];
        tsearch(site, &tried, compare_sites);
    }
    return count;
}

static void prepare(const scenario *use) {
    pace_path path;
    empty_folder(".");
    expect(pace_folder_make("out", NULL) == PACE_OK);
    pace_path_format(&path, NULL, SOURCE_DIR "/tests/fuzz/seeds/%s", use->seed ? use->seed : "");
    if (use->seed) {
        const pace_cell seed = contents_of(path.text);
        expect(seed.text != NULL);
        unpack(seed);
    }
    if (use->prepare)
        use->prepare();
    forget_input();
}

/* The first attempt fills whatever is kept from call to call. */
static void try_scenario(const scenario *use, bool takes_every) {
    pace_error error;
    char *expected = NULL;
    prepare(use);
    for (int round = 0; round < 2; round++) {
        if (attempt(use, NO_FAULT, round ? sites : NULL, &error) != PACE_OK)
            broken(error.message, use->name, 0);
        free(expected);
        expected = take_outcome();
    }
    const int64_t requests = shared->report.requests;
    expect(requests <= MAX_REQUESTS && *expected);
    const int64_t count = choose_requests(requests, takes_every);
    run_trials(use, expected, count);
    fprintf(stderr, "%s: failed %lld of %lld requests, and got %lld errors\n", use->name,
            (long long)count, (long long)requests, (long long)shared->errors);
    all_errors += shared->errors;
    free(expected);
}

int main(int count, char **words) {
    const bool takes_every = count > 1 && strcmp(words[1], "--every") == 0;
    const char *name = count > 1 + takes_every ? words[1 + takes_every] : "";
    const scenario *const lists[] = {model_scenarios, tool_scenarios};
    pace_path scratch;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    make_scratch(&scratch);
    expect(shared != MAP_FAILED && chdir(scratch.text) == 0);
    expect(setenv("HF_HUB_OFFLINE", "1", 1) == 0);
    expect(setenv("PACELINE_SYS_ROOT", "nowhere", 1) == 0); /* so no counters of energy */
    omp_set_num_threads(1);                /* OpenMP's threads would not outlive a fork */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* a tiny model would clear whole huge pages */
    for (size_t i = 0; i < PACE_COUNT(lists); i++)
        for (const scenario *use = lists[i]; use->name; use++)
            if (strncmp(use->name, name, strlen(name)) == 0)
                try_scenario(use, takes_every);
    empty_folder(".");
    expect(rmdir(scratch.text) == 0 && all_errors > 0);
    return shared->faults > 0;
}

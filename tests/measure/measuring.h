/* Measuring commands through the public API, on a replayed machine in the folder "machine". */
#ifndef PACE_TESTS_MEASURING_H
#define PACE_TESTS_MEASURING_H

#include "support/replay.h"
#include "support/training.h"

#include <sys/types.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SHELL(script) WORDS("sh", "-c", script)
#define OPTIONS(...) ((pace_measure_options){__VA_ARGS__})
#define MEASURING_TEST(name) cmocka_unit_test_setup_teardown(name, enter_machine, leave_machine)

/* Of the latest call. */
extern pace_run *run;
extern pace_error error;

/* Fixtures for one test. The shell knows the actor as $ACTOR. */
int enter_machine(void **state);
int leave_machine(void **state);

/* The command's output is dropped. */
pace_status measure(const char *const *command, pace_measure_options options);
pace_status measure_all(const char *const *const *commands, pace_measure_options options);

/* A field of the latest result as compact JSON, valid until the next call. */
const char *json_at(const char *path);

/* The id that the actor notes in this file, once it has. */
pid_t noted_process(const char *path);

/* Waits for that, for as long as a busy machine may take. */
void assert_ends(pid_t process);

/* Skips the test where a process cannot adopt orphans, as under qemu-user 7. */
void need_adoption(void);

/* For loops that wait: sleeps a moment, and fails once that has been done for half a minute. */
void keep_waiting(int *rounds);

#endif

/* Standard error: notes, errors and progress. Also the signals that ask a command to stop. */
#ifndef PACE_CLI_CONSOLE_H
#define PACE_CLI_CONSOLE_H

#include <paceline/paceline.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* Puts standard output and standard error, where they are terminals, behind base/terminal.h. False
 * if memory ran out. */
bool console_guard_terminals(void);

/* Gives the monitor that shows notes and progress. From here on, SIGINT and SIGTERM make the
 * progress callback ask for a stop. A second one ends the process at once. */
pace_monitor *console_open(bool quiet);

/* The same for a command that runs a model. SIGUSR1 stops it too, since launchers pass that on
 * without ending the job. */
pace_monitor *console_open_for_model(bool quiet);

/* Where a call stores this process's rank. Only rank 0 then shows progress, and reports the
 * failures that all ranks share. */
int *console_rank(void);

/* Whether one of those signals has come. */
bool console_should_stop(void);

/* Takes the progress bar off the terminal, before other output. */
void console_clear_bar(void);

/* Clears the bar, prints the message of a call that failed, and gives the exit status. */
int console_finish(pace_status status, const pace_error *error);

/* The same, and then writes a call's text to standard output and frees it. It may be NULL. */
int finish_with_text(char *text, pace_status status, const pace_error *error);

/* Prints an error. The macro also gives the exit status. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define USAGE_ERROR(...) (complain(__VA_ARGS__), EXIT_USAGE)

/* Writes the record, or else its summary, to standard output. */
bool print_run(const pace_run *run, bool json);

#endif

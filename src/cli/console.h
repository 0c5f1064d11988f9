/* Standard error: notes, complaints and progress. Also the signals that ask a command to stop. */
#ifndef PACE_CLI_CONSOLE_H
#define PACE_CLI_CONSOLE_H

#include <paceline/paceline.h>

typedef struct console_state {
    pace_monitor monitor;
    bool terminal;
    bool colour;
    bool bar_shown;

    char stage[32];
    int64_t stage_done; /* when the stage was first seen */
    double stage_began;
    double last_shown;
} console_state;

/* Puts standard output and standard error, where they are terminals, behind base/terminal.h. False
 * if memory ran out. */
bool console_guard_terminals(void);

/* From here on, SIGINT and SIGTERM make the progress callback ask for a stop. A second one ends
 * the process at once. */
void console_open(console_state *console, bool quiet);

/* The same for a command that runs a model. SIGUSR1 stops it too, since launchers pass that on
 * without ending the job. */
void console_open_for_model(console_state *console, bool quiet);

/* Where a call is to put this process's rank. Other ranks than 0 then show no progress, and leave
 * to it the failures that all have. */
int *console_rank(void);

/* Whether one of those signals has come. */
bool console_should_stop(void);

/* Takes the bar away, and turns a call's outcome into a message and an exit status. */
int console_close(console_state *console, pace_status status, const pace_error *error);

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes the record, or else its summary, to standard output. */
bool print_run(const pace_run *run, bool json);

/* Writes a word so that a shell reads it back as it is. */
void print_shell_word(const char *word);

#endif

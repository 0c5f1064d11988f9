#include "commands.h"

int bench_machine(command_line line) {
    (void)line;
    return EXIT_FAILED;
}

#include "commands.h"

int list_datasets(command_line line) {
    (void)line;
    return EXIT_FAILED;
}

int fetch_datasets(command_line line) {
    (void)line;
    return EXIT_FAILED;
}

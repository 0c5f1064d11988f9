#include "commands.h"

int plan_purchase(command_line line) {
    (void)line;
    return EXIT_FAILED;
}

/* paceline data list, and paceline data fetch */
#include "console.h"
#include "flags.h"

#include <stdio.h>
#include <stdlib.h>

static const char folder_help[] = "default: $PACELINE_DATA, else ~/.cache/paceline/data";

static pace_status print_list(const pace_datasets_options *options, bool json, pace_error *error) {
    char *text = NULL;
    const pace_status status =
        pace_datasets_list(&text, json ? PACE_FORMAT_JSON : PACE_FORMAT_TEXT, options, error);
    if (status == PACE_OK)
        printf("%s%s", text, json ? "\n" : "");
    pace_text_free(text);
    return status;
}

int list_datasets(command_line line) {
    pace_datasets_options options = {.size = sizeof options};
    bool json = false;
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_TEXT, "--folder", "DIR", &options.folder, folder_help},
        {FLAG_SWITCH, "--json", NULL, &json, "as JSON, with addresses and checksums"},
    };
    const command_form form = {
        .name = "paceline data list",
        .about = "Lists the public data sets that can be fetched, and those that are here.",
        .example = "paceline data list",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    const char *operand = NULL;
    int exit_status = EXIT_DONE;
    if (!parse_flags(&form, line, &operand, &exit_status))
        return exit_status;
    console_state console;
    console_open(&console, true);
    pace_error error;
    return console_close(&console, print_list(&options, json, &error), &error);
}

static int fetch_each(word_list names, pace_datasets_options options, bool json, bool quiet) {
    console_state console;
    console_open(&console, quiet);
    options.monitor = &console.monitor;
    pace_error error;
    int exit_status = EXIT_DONE;
    for (size_t i = 0; i < names.count && exit_status == EXIT_DONE; i++) {
        char *path = NULL;
        const pace_status status = pace_datasets_fetch(&path, names.words[i], &options, &error);
        exit_status = console_close(&console, status, &error);
        if (path && !json)
            puts(path);
        pace_text_free(path);
    }
    if (exit_status != EXIT_DONE || !json)
        return exit_status;
    return console_close(&console, print_list(&options, true, &error), &error);
}

int fetch_datasets(command_line line) {
    pace_datasets_options options = {.size = sizeof options};
    bool json = false, quiet = false;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_TEXT, "--folder", "DIR", &options.folder, folder_help},
        {FLAG_TEXT, "--mirror", "URL", &options.mirror, "get the same file names from there ($PACELINE_DATA_MIRROR)"},
        {FLAG_SWITCH, "--json", NULL, &json, "print the list of all sets afterwards, as JSON"},
        {FLAG_SWITCH, "--quiet", NULL, &quiet, "print no notes or progress"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline data fetch",
        .operand = "NAME...",
        .about = "Downloads public data sets, checks them, and prints the path of each.\n"
                 "A broken download goes on where it stopped. paceline data list has the names.",
        .example = "paceline train tgn \"$(paceline data fetch collegemsg)\"",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    word_list names = {0};
    int exit_status = EXIT_DONE;
    if (parse_flags_and_list(&form, line, &names, &exit_status))
        exit_status = fetch_each(names, options, json, quiet);
    free(names.words);
    return exit_status;
}

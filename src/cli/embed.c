/* paceline embed */
#include "console.h"
#include "live.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct embed_output {
    const char *path;
    bool overwrite;
    pace_live_format format;
    char ids[PATH_MAX]; /* the file beside an npy that says whose its rows are */
} embed_output;

static bool is_free(const char *path) {
    struct stat found;
    const bool is_taken = stat(path, &found) == 0 && S_ISREG(found.st_mode);
    if (is_taken)
        complain("%s exists; set --overwrite to replace it", path);
    return !is_taken;
}

static bool settle_output(embed_output *output, bool json) {
    const char *ending = strrchr(output->path, '.');
    output->format = json ? PACE_LIVE_JSON : PACE_LIVE_CSV;
    if (ending && strcasecmp(ending, ".npy") == 0) {
        output->format = PACE_LIVE_NPY;
        snprintf(output->ids, sizeof output->ids, "%.*s.ids.csv", (int)(ending - output->path),
                 output->path);
    }
    return output->overwrite || (is_free(output->path) && is_free(output->ids));
}

static int run(live_request *request, const char *folder, const embed_output *output) {
    console_state console;
    console_open_for_model(&console, request->quiet);
    request->options.monitor = &console.monitor;
    pace_live *live = NULL;
    pace_live_table *table = NULL;
    pace_error error;
    pace_status status = pace_live_open(&live, folder, &request->options, &error);
    status = status ? status : pace_live_embed(&table, live, &request->call, &error);
    pace_live_free(live);
    request->options.monitor = NULL;
    console_close(&console, PACE_OK, &error);
    status = status ? status : pace_live_table_write(table, output->path, output->format, &error);
    if (status == PACE_OK && *output->ids)
        status = pace_live_table_write(table, output->ids, PACE_LIVE_TEXTS, &error);
    if (status == PACE_OK && *output->ids && !request->quiet)
        fprintf(stderr, "the rows' nodes are in %s\n", output->ids);
    pace_live_table_free(table);
    return console_close(&console, status, &error);
}

int embed_nodes(command_line line) {
    live_request request = {0};
    embed_output output = {.path = "-"};
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "What to give"},
        {FLAG_TEXT, "--out", "FILE", &output.path, "CSV, or NAME.npy with NAME.ids.csv beside it"},
        {FLAG_SWITCH, "--overwrite", NULL, &output.overwrite, "replace FILE if it exists"},
        {FLAG_SWITCH, "--json", NULL, &request.json, "JSON instead of CSV"},
        {FLAG_TEXT, "--at", "TIME", &request.call.at, "as of then (just after the last event)"},
        {FLAG_CHOICE, "--kind", "any|source|destination", &request.call.kind, "of node, in a bipartite graph"},
        {FLAG_TEXT, "--src", "COL", &request.events.source, "the column of IDS that holds them"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline embed",
        .operand = "RUN [IDS]",
        .about = "Writes the embedding of each node that the TGN in RUN knows, or of those in the "
                 "table IDS.",
        .example = "paceline embed runs/tgn-payments --out nodes.npy",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    word_list operands = {0};
    int exit_status = EXIT_USAGE;
    if (read_live_request(&request, form, false, line, &operands, &exit_status) &&
        settle_output(&output, request.json)) {
        request.call.data = operands.words[1];
        exit_status = run(&request, operands.words[0], &output);
    }
    free(operands.words);
    return exit_status;
}

/* paceline embed */
#include "console.h"
#include "live.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int run(live_request *request, const char *folder, const char *path) {
    const char *ending = strrchr(path, '.');
    const pace_live_format format = ending && strcasecmp(ending, ".npy") == 0 ? PACE_LIVE_NPY
                                    : request->json                           ? PACE_LIVE_JSON
                                                                              : PACE_LIVE_CSV;
    console_state console;
    console_open_for_model(&console, request->quiet);
    request->options.monitor = &console.monitor;
    pace_live *live = NULL;
    pace_error error;
    pace_status status = pace_live_open(&live, folder, &request->options, &error);
    status = status ? status : pace_live_embed_save(live, &request->call, path, format, &error);
    pace_live_free(live);
    request->options.monitor = NULL;
    return console_close(&console, status, &error);
}

int embed_nodes(command_line line) {
    live_request request = {0};
    const char *path = "-";
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "What to give"},
        {FLAG_TEXT, "--out", "FILE", &path, "CSV, or NAME.npy with NAME.ids.csv beside it"},
        {FLAG_SWITCH, "--overwrite", NULL, &request.options.overwrite, "replace FILE even if it holds no embeddings"},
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
    if (read_live_request(&request, form, false, line, &operands, &exit_status)) {
        request.call.data = operands.words[1];
        exit_status = run(&request, operands.words[0], path);
    }
    free(operands.words);
    return exit_status;
}

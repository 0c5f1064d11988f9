/* paceline embed */
#include "live.h"

#include <string.h>
#include <strings.h>

int embed_nodes(command_line *line) {
    live_request request = {0};
    const char *path = "-";
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "What to give"},
        {FLAG_TEXT, "--out", "FILE", &path, "CSV, or NAME.npy with NAME.ids.csv beside it"},
        {FLAG_SWITCH, "--overwrite", NULL, &request.options.overwrite, "replace FILE even if it holds no embeddings"},
        {FLAG_SWITCH, "--json", NULL, &line->json, "JSON instead of CSV"},
        {FLAG_TEXT, "--at", "TIME", &request.call.at, "as of then (just after the last event)"},
        {FLAG_CHOICE, "--kind", "any|source|destination", &request.call.kind, "of node, in a bipartite graph"},
        {FLAG_TEXT, "--src", "COL", &request.events.source, "the column of IDS that holds them"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "RUN [IDS]",
        .about = "Writes the embedding of each node that the TGN in RUN knows, or of those in the "
                 "table IDS.",
        .example = "paceline embed runs/tgn-payments --out nodes.npy",
    };
    if (!parse_live_command(line, help, &request, false))
        return line->exit_status;
    const char *ending = strrchr(path, '.');
    const pace_live_format format = ending && strcasecmp(ending, ".npy") == 0 ? PACE_LIVE_NPY
                                    : line->json                              ? PACE_LIVE_JSON
                                                                              : PACE_LIVE_CSV;
    pace_live *live = NULL;
    pace_error error;
    pace_status status = open_live(&live, line, &request, &error);
    status = status ? status : pace_live_embed_save(live, &request.call, path, format, &error);
    pace_live_free(live);
    return console_finish(status, &error);
}

/* paceline predict for a TGN, paceline embed and paceline serve: a trained TGN at work. */
#include "../base/cleanup.h"
#include "commands.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

PACE_DEFINE_AUTO(pace_live)
PACE_DEFINE_AUTO(pace_live_table)

enum { LONGEST_LINE = 1 << 20, POLL_MILLISECONDS = 100 /* between checks for a signal */ };

typedef struct live_request {
    pace_live_options options;
    pace_live_request call;
    pace_events_options events;
    const char *device;
} live_request;

/* Adds the flags that choose the state, and with `saves` those that save it, and then parses. The
 * first operand is the run, and a second is the call's data. `request` starts zeroed. */
static pace_status parse_live_command(command_line *line, command_help help, live_request *request,
                                      bool saves) {
    pace_live_options *options = &request->options;
    options->size = sizeof *options;
    request->events.size = sizeof request->events;
    request->call.size = sizeof request->call;
    request->call.events = &request->events;
    /* clang-format off */
    const flag_spec state[] = {
        {FLAG_HEADING, .help = "State"},
        {FLAG_TEXT, "--state", "FILE", &options->state, "start from this one, not the run's own"},
        {FLAG_SWITCH, "--fresh", NULL, &options->fresh, "start from an empty graph"},
        {FLAG_TEXT, "--node-features", "FILE", &options->node_features, "a table of new or changed nodes"},
        {FLAG_TEXT, "--decimal", "point|comma", &request->events.decimal, "the mark in a table's numbers, such as 1,234"},
        ENCODING_FLAG(&request->events.encoding),
        {FLAG_SWITCH, "--skip-blank", NULL, &request->events.skip_blank, "leave out a table's rows that lack an id"},
        {FLAG_SWITCH, "--as-written", NULL, &request->events.as_written, "NA and null in a table are ids"},
        {FLAG_COUNT, "--batch", "N", &options->batch, "events between changes of the memory (as in training)"},
        {FLAG_TEXT, "--max-gap", "TIME", &options->max_gap, "refuse a time further after the last event (5 years)"},
        {FLAG_TEXT, "--state-dir", "DIR", &options->state_dir, "hold it in files there, not in memory"},
    };
    const flag_spec saving[] = {
        {FLAG_TEXT, "--max-lateness", "TIME", &options->max_lateness, "accept an event this far before the latest (60s)"},
        {FLAG_SWITCH, "--save", NULL, &options->will_save, "replace it by the new one"},
        {FLAG_TEXT, "--save-to", "FILE", &options->save_to, "save the new one there instead"},
        {FLAG_SWITCH, "--overwrite", NULL, &options->overwrite, "even if that loses saved events, or FILE is no state"},
    };
    const flag_spec running[] = {
        {FLAG_HEADING, .help = "Running"},
        {FLAG_COUNT, "--threads", "N", &options->threads, "default: all cores"},
        {FLAG_TEXT, "--device", "cpu", &request->device, "a TGN runs on no other"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16", &options->precision, "auto is fp32"},
        {FLAG_SWITCH, "--quiet", NULL, &line->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    ADD_FLAGS(line, state);
    if (saves)
        ADD_FLAGS(line, saving);
    ADD_FLAGS(line, running);
    PACE_TRY(parse_command_line(line, help));
    if (request->device && strcmp(request->device, "cpu") != 0)
        return refuse(line, "a TGN runs only on the CPU; leave out --device");
    options->decimal = request->events.decimal;
    options->encoding = request->events.encoding;
    options->skip_blank = request->events.skip_blank;
    options->as_written = request->events.as_written;
    options->will_save |= options->save_to != NULL;
    request->call.data = line->operands[1];
    options->monitor = console_open_for_model(line->quiet);
    return PACE_OK;
}

/* The scores go out before the state is saved, so that a failure never loses them. */
static pace_status score(command_line *line, pace_live *live, const live_request *request) {
    PACE_AUTO(pace_live_table) table = NULL;
    PACE_TRY((request->call.top ? pace_live_recommend
                                : pace_live_predict)(&table, live, &request->call, &line->error));
    console_clear_bar();
    PACE_TRY(pace_live_table_write(table, "-", line->json ? PACE_LIVE_JSON : PACE_LIVE_CSV,
                                   &line->error));
    return request->options.will_save ? pace_live_save(live, NULL, &line->error) : PACE_OK;
}

pace_status predict_events(command_line *line) {
    live_request request = {0};
    pace_events_options *events = &request.events;
    pace_live_list candidates = {sizeof candidates}, exclude = {sizeof exclude};
    pace_live_request labels = {sizeof labels, .events = events};
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "What to give"},
        {FLAG_SWITCH, "--no-update", NULL, &request.call.no_update, "score each row by itself, and take none in"},
        {FLAG_SWITCH, "--allow-repeats", NULL, &request.call.allow_repeats, "take DATA in even if its events were taken in before"},
        {FLAG_TEXT, "--labels", "FILE", &labels.data, "first give earlier events these labels (needs a run with --label-delay)"},
        {FLAG_COUNT, "--top", "K", &request.call.top, "the K likeliest destinations of each source in DATA"},
        {FLAG_TEXT, "--at", "TIME", &request.call.at, "of those (the row's, or just after the last event)"},
        {FLAG_SWITCH, "--unmet", NULL, &request.call.unmet, "only those that the source has not met"},
        {FLAG_TEXT, "--candidates", "FILE", &candidates.data, "only these: a list of ids, or a table of sources and destinations"},
        {FLAG_TEXT, "--exclude", "FILE", &exclude.data, "none of these, likewise"},
        {FLAG_SWITCH, "--exact", NULL, &request.call.exact, "score all destinations, instead of retrieving candidates among many"},
        {FLAG_SWITCH, "--json", NULL, &line->json, "print JSON instead of CSV"},

        {FLAG_HEADING, .help = "Columns, by header or by number from 1 (default: as in training)"},
        {FLAG_TEXT, "--src", "COL", &events->source, "who acted"},
        {FLAG_TEXT, "--dst", "COL", &events->destination, "on whom or what"},
        {FLAG_TEXT, "--time", "COL", &events->time, "when"},
        {FLAG_TEXT, "--time-unit", "UNIT", &events->time_unit, "of plain numbers: ns, us, ms, s, min, h or days"},
        {FLAG_TEXT, "--date-order", "dmy|mdy", &events->date_order, "of dates such as 01/02/2024"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "RUN [DATA]",
        .about = "Gives each event of DATA its probability and then takes it in, going on from the "
                 "last event that\nthe TGN in RUN knows. Rows keep their order and ids. - is "
                 "standard input.",
        .example = "paceline predict runs/tgn-payments today.csv --save > scored.csv",
    };
    PACE_TRY(parse_live_command(line, help, &request, true));
    pace_live_request *call = &request.call;
    if (!call->data && !(labels.data && request.options.will_save))
        return refuse(line,
                      "the command goes: %s RUN DATA, or without DATA, RUN --labels FILE --save",
                      line->name);
    if (request.options.will_save && !labels.data && (call->no_update || call->top))
        return refuse(line, "%s takes no event in, so there is no new state to save",
                      call->top ? "--top" : "--no-update");
    call->candidates = candidates.data ? &candidates : NULL;
    call->exclude = exclude.data ? &exclude : NULL;
    if (!call->top && (call->at || call->unmet || call->candidates || call->exclude || call->exact))
        return refuse(line, "--at, --unmet, --candidates, --exclude and --exact go with --top");
    call->no_rollback = true; /* nothing is saved after a failure */
    PACE_AUTO(pace_live) live = NULL;
    PACE_TRY(pace_live_open(&live, line->operands[0], &request.options, &line->error));
    if (labels.data)
        PACE_TRY(pace_live_label(live, &labels, &line->error));
    return call->data ? score(line, live, &request) : pace_live_save(live, NULL, &line->error);
}

pace_status embed_nodes(command_line *line) {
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
    PACE_TRY(parse_live_command(line, help, &request, false));
    const char *ending = strrchr(path, '.');
    const pace_live_format format = ending && strcasecmp(ending, ".npy") == 0 ? PACE_LIVE_NPY
                                    : line->json                              ? PACE_LIVE_JSON
                                                                              : PACE_LIVE_CSV;
    PACE_AUTO(pace_live) live = NULL;
    PACE_TRY(pace_live_open(&live, line->operands[0], &request.options, &line->error));
    return pace_live_embed_save(live, &request.call, path, format, &line->error);
}

typedef struct server {
    command_line *command;
    int64_t snapshot_events;
    pace_live *live;
    int64_t tried; /* the events at the last attempt at a snapshot */
    bool is_saved; /* whether no line has come since the last one */

    char input[LONGEST_LINE + 1];
    size_t used;
    bool skips; /* whether the rest of an overlong line is being discarded */
} server;

static pace_status fail(server *s, const char *what) {
    snprintf(s->command->error.message, sizeof s->command->error.message, "cannot %s: %s", what,
             strerror(errno));
    return PACE_ERROR_SYSTEM;
}

/* Replies go out first, so that a snapshot never holds an event whose score was lost. */
static pace_status snapshot(server *s) {
    if (fflush(stdout) != 0)
        return fail(s, "write to standard output");
    s->tried = pace_live_events(s->live);
    PACE_TRY(pace_live_save(s->live, NULL, &s->command->error));
    s->is_saved = true;
    if (!s->command->quiet)
        fprintf(stderr, "saved the state after event %lld\n", (long long)s->tried);
    return PACE_OK;
}

static pace_status answer(server *s, const char *line, size_t length) {
    const char *reply = NULL;
    PACE_TRY(pace_live_reply(&reply, s->live, line, length, &s->command->error));
    puts(reply);
    s->is_saved = false;
    if (s->snapshot_events && pace_live_events(s->live) - s->tried >= s->snapshot_events &&
        snapshot(s) != PACE_OK && !ferror(stdout))
        complain("%s; the stream goes on", s->command->error.message);
    return PACE_OK;
}

static bool is_blank(const char *line, size_t length) {
    while (length > 0 && line[length - 1] && strchr(" \t\r", line[length - 1]))
        length--;
    return length == 0;
}

/* Answers the whole lines of the input, and keeps the rest. */
static pace_status answer_all(server *s) {
    const char *line = s->input, *stop = s->input + s->used;
    for (const char *end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1) {
        if (s->skips)
            printf("{\"error\": \"the line is longer than %d bytes\", \"kind\": \"bad\", "
                   "\"events\": %lld}\n",
                   LONGEST_LINE, (long long)pace_live_events(s->live));
        else if (!is_blank(line, (size_t)(end - line)))
            PACE_TRY(answer(s, line, (size_t)(end - line)));
        s->skips = false;
    }
    s->skips |= (size_t)(stop - line) == sizeof s->input;
    s->used = s->skips ? 0 : (size_t)(stop - line);
    memmove(s->input, line, s->used);
    return fflush(stdout) == 0 ? PACE_OK : fail(s, "write to standard output");
}

static pace_status serve(server *s, bool will_save) {
    s->tried = pace_live_events(s->live);
    if (!s->command->quiet)
        fprintf(stderr, "ready after event %lld\n", (long long)s->tried);
    for (ssize_t count = 1; count != 0 && !console_should_stop();) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        count = read(STDIN_FILENO, s->input + s->used, sizeof s->input - s->used);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return fail(s, "read standard input");
        s->used += count > 0 ? (size_t)count : 0;
        if (count == 0) /* the last line may lack its end */
            s->input[s->used++] = '\n';
        PACE_TRY(answer_all(s));
    }
    return will_save && !s->is_saved ? snapshot(s) : PACE_OK;
}

pace_status serve_events(command_line *line) {
    static server one; /* too large for the stack */
    server *s = &one;
    live_request request = {0};
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Snapshots"},
        {FLAG_COUNT, "--snapshot-events", "N", &s->snapshot_events, "save the state every N events, and at the end"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "RUN",
        .about =
            "Answers each line of JSON on standard input with one on standard output:\n"
            "  {\"source\": \"ann\", \"destination\": \"bob\", \"time\": 1735689600}\n"
            "      scores an event and takes it in, unless it has \"update\": false. Features "
            "go by their headers.\n"
            "  {\"op\": \"recommend\", \"source\": \"ann\", \"top\": 5, \"exclude\": [\"bob\"]}\n"
            "  {\"op\": \"label\", \"id\": 17, \"label\": 1}\n"
            "  {\"op\": \"embed\", \"node\": \"ann\"}\n"
            "  {\"op\": \"status\"}\n"
            "  {\"op\": \"save\"}\n"
            "A bad line gets an \"error\", and the stream goes on. An \"id\" comes back in the "
            "reply, and an event\nthat is sent again with its id is taken in once.",
        .example = "paceline serve runs/tgn-payments --snapshot-events 100k < events.jsonl",
    };
    PACE_TRY(parse_live_command(line, help, &request, true));
    signal(SIGPIPE, SIG_IGN);
    s->command = line;
    request.options.will_save |= s->snapshot_events > 0;
    PACE_TRY(pace_live_open(&s->live, line->operands[0], &request.options, &line->error));
    const pace_status status = serve(s, request.options.will_save);
    pace_live_free(s->live);
    return status;
}

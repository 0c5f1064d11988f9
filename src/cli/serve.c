/* paceline serve */
#include "live.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LINE = 1 << 20, POLL_MILLISECONDS = 100 /* between checks for a signal */ };

typedef struct server {
    live_request request;
    bool quiet;
    int64_t snapshot_events;
    pace_live *live;
    int64_t saved, tried; /* the events in the last snapshot, and in the last attempt at one */
    pace_error error;

    char input[LONGEST_LINE + 1];
    size_t used;
    bool skips; /* whether the rest of an overlong line is being discarded */
} server;

static pace_status fail(server *s, const char *what) {
    snprintf(s->error.message, sizeof s->error.message, "cannot %s: %s", what, strerror(errno));
    return PACE_ERROR_SYSTEM;
}

/* Replies go out first, so that a snapshot never holds an event whose score was lost. */
static pace_status snapshot(server *s) {
    if (fflush(stdout) != 0)
        return fail(s, "write to standard output");
    s->tried = pace_live_events(s->live);
    const pace_status status = pace_live_save(s->live, NULL, &s->error);
    s->saved = status == PACE_OK ? s->tried : s->saved;
    if (status == PACE_OK && !s->quiet)
        fprintf(stderr, "saved the state after event %lld\n", (long long)s->saved);
    return status;
}

static pace_status answer(server *s, const char *line, size_t length) {
    const char *reply = NULL;
    const pace_status status = pace_live_reply(&reply, s->live, line, length, &s->error);
    if (status != PACE_OK)
        return status;
    puts(reply);
    if (s->snapshot_events && pace_live_events(s->live) - s->tried >= s->snapshot_events &&
        snapshot(s) != PACE_OK && !ferror(stdout))
        complain("%s; the stream goes on", s->error.message);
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
    pace_status status = PACE_OK;
    for (const char *end; !status && (end = memchr(line, '\n', (size_t)(stop - line)));
         line = end + 1) {
        if (s->skips)
            printf("{\"error\": \"the line is longer than %d bytes\", \"kind\": \"bad\", "
                   "\"events\": %lld}\n",
                   LONGEST_LINE, (long long)pace_live_events(s->live));
        else if (!is_blank(line, (size_t)(end - line)))
            status = answer(s, line, (size_t)(end - line));
        s->skips = false;
    }
    s->skips |= (size_t)(stop - line) == sizeof s->input;
    s->used = s->skips ? 0 : (size_t)(stop - line);
    memmove(s->input, line, s->used);
    return status || fflush(stdout) == 0 ? status : fail(s, "write to standard output");
}

static pace_status serve(server *s) {
    pace_status status = PACE_OK;
    for (ssize_t count = 1; count != 0 && status == PACE_OK && !console_should_stop();) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        count = read(STDIN_FILENO, s->input + s->used, sizeof s->input - s->used);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return fail(s, "read standard input");
        s->used += count > 0 ? (size_t)count : 0;
        if (count == 0) /* the last line may lack its end */
            s->input[s->used++] = '\n';
        status = answer_all(s);
    }
    return status;
}

static int run(server *s, const command_line *line) {
    signal(SIGPIPE, SIG_IGN);
    s->quiet = line->quiet;
    s->request.options.will_save |= s->snapshot_events > 0;
    pace_status status = open_live(&s->live, line, &s->request, &s->error);
    if (status != PACE_OK)
        return console_finish(status, &s->error);
    s->tried = pace_live_events(s->live);
    if (!s->quiet)
        fprintf(stderr, "ready after event %lld\n", (long long)s->tried);
    status = serve(s);
    if (status == PACE_OK && s->request.options.will_save && s->saved != pace_live_events(s->live))
        status = snapshot(s);
    pace_live_free(s->live);
    return console_finish(status, &s->error);
}

int serve_events(command_line *line) {
    static server one; /* too large for the stack */
    server *s = &one;
    s->saved = -1;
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
            "  {\"op\": \"recommend\", \"source\": \"ann\", \"top\": 5}\n"
            "  {\"op\": \"embed\", \"node\": \"ann\"}\n"
            "  {\"op\": \"status\"}\n"
            "  {\"op\": \"save\"}\n"
            "A bad or late line gets an \"error\", and the stream goes on. An \"id\" comes back "
            "in the reply.",
        .example = "paceline serve runs/tgn-payments --snapshot-events 100k < events.jsonl",
    };
    return parse_live_command(line, help, &s->request, true) ? run(s, line) : line->exit_status;
}

/* paceline predict, for a TGN */
#include "console.h"
#include "live.h"

#include <stdlib.h>
#include <string.h>

bool names_tgn_run(command_line line) {
    for (char **word = line.words + line.first; *word; word++)
        if (pace_is_tgn_run(*word))
            return true;
    return false;
}

/* The scores go out before the state is saved, so that a failure never loses them. */
static int run(live_request *request, const char *folder) {
    console_state console;
    console_open_for_model(&console, request->quiet);
    request->options.monitor = &console.monitor;
    pace_live *live = NULL;
    pace_live_table *table = NULL;
    pace_error error;
    pace_status status = pace_live_open(&live, folder, &request->options, &error);
    if (status == PACE_OK)
        status = (request->call.top ? pace_live_recommend
                                    : pace_live_predict)(&table, live, &request->call, &error);
    console_close(&console, PACE_OK, &error);
    if (status == PACE_OK)
        status = pace_live_table_write(table, "-", request->json ? PACE_LIVE_JSON : PACE_LIVE_CSV,
                                       &error);
    if (status == PACE_OK && request->options.will_save)
        status = pace_live_save(live, NULL, &error);
    pace_live_table_free(table);
    pace_live_free(live);
    request->options.monitor = NULL;
    return console_close(&console, status, &error);
}

static bool flags_agree(const live_request *request) {
    const pace_live_request *call = &request->call;
    if (request->options.will_save && (call->no_update || call->top))
        complain("%s takes no event in, so there is no new state to save",
                 call->top ? "--top" : "--no-update");
    else if (!call->top && (call->at || call->unmet))
        complain("--at and --unmet go with --top");
    else
        return true;
    return false;
}

int predict_events(command_line line) {
    live_request request = {0};
    pace_events_options *events = &request.events;
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "What to give"},
        {FLAG_SWITCH, "--no-update", NULL, &request.call.no_update, "score each row by itself, and take none in"},
        {FLAG_SWITCH, "--allow-repeats", NULL, &request.call.allow_repeats, "take DATA in even if its events were taken in before"},
        {FLAG_COUNT, "--top", "K", &request.call.top, "the K likeliest destinations of each source in DATA"},
        {FLAG_TEXT, "--at", "TIME", &request.call.at, "of those (the row's, or just after the last event)"},
        {FLAG_SWITCH, "--unmet", NULL, &request.call.unmet, "only those that the source has not met"},
        {FLAG_SWITCH, "--json", NULL, &request.json, "print JSON instead of CSV"},

        {FLAG_HEADING, .help = "Columns, by header or by number from 1 (default: as in training)"},
        {FLAG_TEXT, "--src", "COL", &events->source, "who acted"},
        {FLAG_TEXT, "--dst", "COL", &events->destination, "on whom or what"},
        {FLAG_TEXT, "--time", "COL", &events->time, "when"},
        {FLAG_TEXT, "--time-unit", "UNIT", &events->time_unit, "of plain numbers: ns, us, ms, s, min, h or days"},
        {FLAG_TEXT, "--date-order", "dmy|mdy", &events->date_order, "of dates such as 01/02/2024"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline predict",
        .operand = "RUN DATA",
        .about = "Gives each event of DATA its probability and then takes it in, going on from the "
                 "last event that\nthe TGN in RUN knows. Rows keep their order and ids. - is "
                 "standard input.",
        .example = "paceline predict runs/tgn-payments today.csv --save > scored.csv",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    word_list operands = {0};
    int exit_status = EXIT_USAGE;
    if (read_live_request(&request, form, true, line, &operands, &exit_status) &&
        flags_agree(&request)) {
        request.call.data = operands.words[1];
        request.call.no_rollback = true; /* nothing is saved after a failure */
        exit_status = run(&request, operands.words[0]);
    }
    free(operands.words);
    return exit_status;
}

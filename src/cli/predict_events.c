/* paceline predict, for a TGN */
#include "live.h"

/* The scores go out before the state is saved, so that a failure never loses them. */
static int run(const command_line *line, live_request *request) {
    pace_live *live = NULL;
    pace_live_table *table = NULL;
    pace_error error;
    pace_status status = open_live(&live, line, request, &error);
    if (status == PACE_OK)
        status = (request->call.top ? pace_live_recommend
                                    : pace_live_predict)(&table, live, &request->call, &error);
    console_clear_bar();
    if (status == PACE_OK)
        status =
            pace_live_table_write(table, "-", line->json ? PACE_LIVE_JSON : PACE_LIVE_CSV, &error);
    if (status == PACE_OK && request->options.will_save)
        status = pace_live_save(live, NULL, &error);
    pace_live_table_free(table);
    pace_live_free(live);
    return console_finish(status, &error);
}

int predict_events(command_line *line) {
    live_request request = {0};
    pace_events_options *events = &request.events;
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "What to give"},
        {FLAG_SWITCH, "--no-update", NULL, &request.call.no_update, "score each row by itself, and take none in"},
        {FLAG_SWITCH, "--allow-repeats", NULL, &request.call.allow_repeats, "take DATA in even if its events were taken in before"},
        {FLAG_COUNT, "--top", "K", &request.call.top, "the K likeliest destinations of each source in DATA"},
        {FLAG_TEXT, "--at", "TIME", &request.call.at, "of those (the row's, or just after the last event)"},
        {FLAG_SWITCH, "--unmet", NULL, &request.call.unmet, "only those that the source has not met"},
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
        .operands = "RUN DATA",
        .about = "Gives each event of DATA its probability and then takes it in, going on from the "
                 "last event that\nthe TGN in RUN knows. Rows keep their order and ids. - is "
                 "standard input.",
        .example = "paceline predict runs/tgn-payments today.csv --save > scored.csv",
    };
    if (!parse_live_command(line, help, &request, true))
        return line->exit_status;
    pace_live_request *call = &request.call;
    if (request.options.will_save && (call->no_update || call->top))
        return USAGE_ERROR("%s takes no event in, so there is no new state to save",
                           call->top ? "--top" : "--no-update");
    if (!call->top && (call->at || call->unmet))
        return USAGE_ERROR("--at and --unmet go with --top");
    call->no_rollback = true; /* nothing is saved after a failure */
    return run(line, &request);
}

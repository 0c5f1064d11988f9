#include "live.h"

bool parse_live_command(command_line *line, command_help help, live_request *request, bool saves) {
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
        {FLAG_COUNT, "--batch", "N", &options->batch, "events between changes of the memory (as in training)"},
        {FLAG_TEXT, "--max-gap", "TIME", &options->max_gap, "refuse a time further after the last event (5 years)"},
        {FLAG_TEXT, "--state-dir", "DIR", &options->state_dir, "hold it in files there, not in memory"},
    };
    const flag_spec saving[] = {
        {FLAG_SWITCH, "--save", NULL, &options->will_save, "replace it by the new one"},
        {FLAG_TEXT, "--save-to", "FILE", &options->save_to, "save the new one there instead"},
        {FLAG_SWITCH, "--overwrite", NULL, &options->overwrite, "even if that loses saved events, or FILE is no state"},
    };
    const flag_spec running[] = {
        {FLAG_HEADING, .help = "Running"},
        {FLAG_COUNT, "--threads", "N", &options->threads, "default: all cores"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16", &options->precision, "auto is fp32"},
        {FLAG_SWITCH, "--quiet", NULL, &line->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    ADD_FLAGS(line, state);
    if (saves)
        ADD_FLAGS(line, saving);
    ADD_FLAGS(line, running);
    if (!parse_command_line(line, help))
        return false;
    options->decimal = request->events.decimal;
    options->will_save |= options->save_to != NULL;
    request->call.data = line->operands[1];
    return true;
}

pace_status open_live(pace_live **out, const command_line *line, live_request *request,
                      pace_error *error) {
    request->options.monitor = console_open_for_model(line->quiet);
    return pace_live_open(out, line->operands[0], &request->options, error);
}

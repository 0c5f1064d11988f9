#include "live.h"

#include "console.h"

#include <string.h>

enum { MOST_FLAGS = 32, SAVING_FLAGS = 3 };

bool read_live_request(live_request *r, command_form form, bool saves, command_line line,
                       word_list *operands, int *exit_status) {
    pace_live_options *options = &r->options;
    options->size = sizeof *options;
    r->events.size = sizeof r->events;
    r->call.size = sizeof r->call;
    r->call.events = &r->events;
    /* clang-format off */
    const flag_form shared[] = {
        {FLAG_HEADING, .help = "State"},
        {FLAG_TEXT, "--state", "FILE", &options->state, "start from this one, not the run's own"},
        {FLAG_SWITCH, "--fresh", NULL, &options->fresh, "start from an empty graph"},
        {FLAG_TEXT, "--node-features", "FILE", &options->node_features, "a table of new or changed nodes"},
        {FLAG_TEXT, "--decimal", "point|comma", &r->events.decimal, "the mark in a table's numbers, such as 1,234"},
        {FLAG_COUNT, "--batch", "N", &options->batch, "events between changes of the memory (as in training)"},
        {FLAG_TEXT, "--max-gap", "TIME", &options->max_gap, "refuse a time further after the last event (5 years)"},
        {FLAG_TEXT, "--state-dir", "DIR", &options->state_dir, "hold it in files there, not in memory"},
        {FLAG_SWITCH, "--save", NULL, &options->will_save, "replace it by the new one"},
        {FLAG_TEXT, "--save-to", "FILE", &options->save_to, "save the new one there instead"},
        {FLAG_SWITCH, "--overwrite", NULL, &options->overwrite, "replace that FILE even if it is no state"},
    };
    const flag_form running[] = {
        {FLAG_HEADING, .help = "Running"},
        {FLAG_COUNT, "--threads", "N", &options->threads, "default: all cores"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16", &options->precision, "auto is fp32"},
        {FLAG_SWITCH, "--quiet", NULL, &r->quiet, "print no notes or progress"},
    };
    /* clang-format on */
    flag_form flags[MOST_FLAGS + COUNT(shared) + COUNT(running)];
    memcpy(flags, form.flags, form.flag_count * sizeof *flags);
    memcpy(flags + form.flag_count, shared, sizeof shared);
    form.flag_count += COUNT(shared) - (saves ? 0 : SAVING_FLAGS);
    memcpy(flags + form.flag_count, running, sizeof running);
    form.flag_count += COUNT(running);
    form.flags = flags;
    if (!parse_flags_and_list(&form, line, operands, exit_status))
        return false;
    options->decimal = r->events.decimal;
    options->will_save |= options->save_to != NULL;
    const size_t most = strchr(form.operand, ' ') ? 2 : 1;
    const bool fits =
        operands->count == most || (operands->count == 1 && strchr(form.operand, '['));
    if (!fits)
        complain("the command goes: %s %s", form.name, form.operand);
    return fits;
}

/* paceline predict */
#include "console.h"
#include "live.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct predict_request {
    pace_predictor_options predictor;
    pace_predict_options table;
    bool json, quiet;
} predict_request;

static int run(predict_request request, const char *const *operands) {
    const char *model = operands[0], *data = operands[1];
    console_state console;
    console_open_for_model(&console, request.quiet);
    request.predictor.monitor = &console.monitor;
    request.table.json = request.json;
    request.table.more = operands + 2;
    pace_predictor *predictor = NULL;
    pace_error error;
    char *text = NULL;
    pace_status status = pace_predictor_open(&predictor, model, &request.predictor, &error);
    status = status ? status : pace_predict_table(&text, predictor, data, &request.table, &error);
    const int exit_status = console_close(&console, status, &error);
    fputs(text ? text : "", stdout);
    pace_text_free(text);
    pace_predictor_free(predictor);
    return exit_status;
}

int predict(command_line line) {
    if (names_tgn_run(line))
        return predict_events(line);
    predict_request request = {.predictor.size = sizeof request.predictor,
                               .table.size = sizeof request.table};
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Flags"},
        {FLAG_TEXT, "--text", "COLS", &request.table.text, "one column or two, by header or by number from 1"},
        {FLAG_COUNT, "--max-length", "N", &request.predictor.max_length, "tokens a row (as in training, else 512)"},
        {FLAG_COUNT, "--threads", "N", &request.predictor.threads, "default: all cores"},
        {FLAG_CHOICE, "--precision", "auto|fp32|bf16", &request.predictor.precision, "auto is fp32"},
        {FLAG_SWITCH, "--json", NULL, &request.json, "print JSON instead of CSV"},
        {FLAG_SWITCH, "--quiet", NULL, &request.quiet, "print no notes or progress"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline predict",
        .operand = "MODEL DATA",
        .about =
            "Prints a label and its probability for each row or image of DATA, in order. MODEL "
            "is a run's\n"
            "folder, or a Hugging Face classifier by folder or name. DATA is a table of texts "
            "(- is standard\n"
            "input), or any number of images and folders.\n"
            "A TGN scores events, and has flags of its own: see paceline predict RUN --help.",
        .example = "paceline predict runs/bert-reviews new.csv > labels.csv",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    word_list operands = {0};
    int exit_status = EXIT_USAGE;
    if (parse_flags_and_list(&form, line, &operands, &exit_status)) {
        if (operands.count < 2)
            complain("the command goes: paceline predict MODEL DATA");
        exit_status = operands.count >= 2 ? run(request, operands.words) : EXIT_USAGE;
    }
    free(operands.words);
    return exit_status;
}

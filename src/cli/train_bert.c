/* paceline train bert */
#include "train.h"

static pace_status call(pace_run **out, const train_request *request, pace_error *error) {
    return pace_train_bert(out, request->data, &request->train, request->model, error);
}

int train_bert(command_line line) {
    pace_bert_options bert = {sizeof bert};
    train_request request = {call, &bert};
    /* clang-format off */
    const flag_form flags[] = {
        {FLAG_HEADING, .help = "Data. Columns go by header or by number from 1 (default: found by name and content)"},
        {FLAG_TEXT, "--text", "COLS", &bert.text, "one column, or two for pairs of texts"},
        {FLAG_TEXT, "--label", "COL", &bert.label, "holds the classes"},
        {FLAG_TEXT, "--val", "FILE", &bert.val, "rows to validate on (default: held out of DATA)"},
        {FLAG_NUMBER, "--val-fraction", "X", &bert.val_fraction, "share to hold out (0.1, up to 2,000 rows)"},

        {FLAG_HEADING, .help = "Model"},
        {FLAG_TEXT, "--model", "NAME|DIR", &bert.model, "to start from (distilbert/distilbert-base-uncased)"},
        {FLAG_COUNT, "--max-length", "N", &bert.max_length, "tokens a row; longer rows are cut (512)"},
        {FLAG_NUMBER_OR_OFF, "--dropout", "X", &bert.dropout, "everywhere (default: the model's own)"},

        {FLAG_HEADING, .help = "Training"},
        {FLAG_COUNT, "--batch", "N", &request.train.batch, "rows a batch, on each rank (32)"},
        {FLAG_COUNT, "--accumulate", "N", &bert.accumulate, "batches a step (1)"},
        {FLAG_COUNT, "--epochs", "N", &request.train.epochs, "at most (3)"},
        {FLAG_COUNT, "--steps", "N", &request.train.steps, "at most, over all epochs"},
        {FLAG_COUNT_OR_OFF, "--patience", "N", &request.train.patience, "epochs without a gain before stopping (never)"},
        {FLAG_NUMBER, "--target", "X", &request.train.target, "stop at this validation accuracy; fail if it is missed"},
        {FLAG_NUMBER, "--lr", "X", &request.train.learning_rate, "AdamW's highest rate (3e-5)"},
        {FLAG_NUMBER_OR_OFF, "--warm-up", "X", &bert.warm_up, "share of the steps in which it rises (0.06)"},
        {FLAG_NUMBER_OR_OFF, "--weight-decay", "X", &bert.weight_decay, "of all but biases and LayerNorm (0.01)"},
        {FLAG_NUMBER_OR_OFF, "--clip", "X", &bert.clip, "limit on the gradient's norm (1; 0: none)"},
    };
    /* clang-format on */
    const command_form form = {
        .name = "paceline train bert",
        .operand = "DATA",
        .about = "Fine-tunes BERT, RoBERTa, XLM-RoBERTa, DistilBERT or XLNet to classify texts. "
                 "DATA is a table\n"
                 "with a text and a label in each row. Hugging Face Transformers loads the result "
                 "as it is.",
        .example =
            "paceline train bert reviews.csv --model distilbert/distilbert-base-uncased --epochs 1",
        .flags = flags,
        .flag_count = COUNT(flags),
    };
    return run_training(&request, form, line);
}

/* paceline train bert */
#include "train.h"

int train_bert(command_line *line) {
    pace_bert_options bert = {sizeof bert};
    pace_train_options train = {sizeof train};
    /* clang-format off */
    const flag_spec flags[] = {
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
        {FLAG_COUNT, "--batch", "N", &train.batch, "rows a batch, on each rank (32)"},
        {FLAG_COUNT, "--accumulate", "N", &bert.accumulate, "batches a step (1)"},
        {FLAG_COUNT, "--epochs", "N", &train.epochs, "at most (3)"},
        {FLAG_COUNT, "--steps", "N", &train.steps, "at most, over all epochs"},
        {FLAG_COUNT_OR_OFF, "--patience", "N", &train.patience, "epochs without a gain before stopping (never)"},
        {FLAG_NUMBER, "--target", "X", &train.target, "stop at this validation accuracy; fail if it is missed"},
        {FLAG_NUMBER, "--lr", "X", &train.learning_rate, "AdamW's highest rate (3e-5)"},
        {FLAG_NUMBER_OR_OFF, "--warm-up", "X", &bert.warm_up, "share of the steps in which it rises (0.06)"},
        {FLAG_NUMBER_OR_OFF, "--weight-decay", "X", &bert.weight_decay, "of all but biases and LayerNorm (0.01)"},
        {FLAG_NUMBER_OR_OFF, "--clip", "X", &bert.clip, "limit on the gradient's norm (1; 0: none)"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "DATA",
        .about = "Fine-tunes BERT, RoBERTa, XLM-RoBERTa, DistilBERT or XLNet to classify texts. "
                 "DATA is a table\n"
                 "with a text and a label in each row. Hugging Face Transformers loads the result "
                 "as it is.",
        .example =
            "paceline train bert reviews.csv --model distilbert/distilbert-base-uncased --epochs 1",
    };
    if (!parse_train_command(line, help, &train))
        return line->exit_status;
    pace_run *run = NULL;
    pace_error error;
    const pace_status status = pace_train_bert(&run, line->operands[0], &train, &bert, &error);
    return finish_training(line, &train, run, status, &error);
}

#include "models/bert/corpus.h"

#include "base/monitor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Products gain little from more rows than this, while the activations go on growing. */
enum { PASS_TOKENS = 1024, ROWS_PER_REPORT = 1024 };

static pace_status append(pace_corpus *corpus, const pace_encoding *encoding, int32_t label,
                          pace_error *error) {
    static const char use[] = "the tokens";
    const int64_t tokens = corpus->tokens + encoding->count;
    PACE_TRY(pace_reserve(&corpus->starts, &corpus->capacities[0], corpus->count + 2,
                          sizeof *corpus->starts, use, error));
    PACE_TRY(pace_reserve(&corpus->labels, &corpus->capacities[1], corpus->count + 1, sizeof label,
                          use, error));
    PACE_TRY(pace_reserve(&corpus->ids, &corpus->capacities[2], tokens, sizeof *corpus->ids, use,
                          error));
    PACE_TRY(pace_reserve(&corpus->types, &corpus->capacities[3], tokens, sizeof *corpus->types,
                          use, error));
    memcpy(corpus->ids + corpus->tokens, encoding->ids,
           (size_t)encoding->count * sizeof *corpus->ids);
    memcpy(corpus->types + corpus->tokens, encoding->types, (size_t)encoding->count);
    corpus->starts[corpus->count] = corpus->tokens;
    corpus->labels[corpus->count] = label;
    corpus->starts[++corpus->count] = corpus->tokens = tokens;
    corpus->longest = pace_max(corpus->longest, encoding->count);
    corpus->cut += encoding->cut;
    return PACE_OK;
}

/* A model with one type of token, such as RoBERTa, is never given the tokenizer's. */
static pace_status fit_to_model(pace_encoding *encoding, const pace_pretrained *model,
                                pace_error *error) {
    const int64_t types = model->config.types;
    if (encoding->count == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "a text has no tokens, and the tokenizer of %s adds none to classify",
                         model->folder.text);
    for (int64_t i = 0; i < encoding->count && types > 0; i++) {
        if (types > 1 && encoding->types[i] >= types)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s: the tokenizer gives token type %d, but the model has %lld types",
                             model->folder.text, encoding->types[i], (long long)types);
        encoding->types[i] = types > 1 ? encoding->types[i] : 0;
    }
    return PACE_OK;
}

pace_status pace_corpus_add(pace_corpus *corpus, const pace_texts *texts,
                            const pace_pretrained *model, int64_t max_length,
                            const pace_monitor *monitor, pace_error *error) {
    pace_encoding encoding = {0};
    pace_status status = PACE_OK;
    const int64_t cut_before = corpus->cut;
    for (int64_t row = 0; row < texts->count && status == PACE_OK; row++) {
        status =
            pace_tokenizer_encode(model->tokenizer, &encoding, texts->cells + row * texts->width,
                                  texts->width, max_length, error);
        status = status ? status : fit_to_model(&encoding, model, error);
        status = status ? status
                        : append(corpus, &encoding, texts->labels ? texts->labels[row] : 0, error);
        if (status == PACE_OK && row % ROWS_PER_REPORT == 0)
            status = pace_report_progress(
                monitor, (pace_progress){"tokenizing", "rows", row, texts->count, NAN}, error);
    }
    pace_encoding_free(&encoding);
    if (status == PACE_OK && corpus->cut > cut_before)
        pace_note(monitor, "cut %s of %s rows to --max-length, %lld tokens",
                  pace_grouped(corpus->cut - cut_before).text, pace_grouped(texts->count).text,
                  (long long)max_length);
    return status;
}

void pace_corpus_free(pace_corpus *corpus) {
    free(corpus->starts);
    free(corpus->labels);
    free(corpus->ids);
    free(corpus->types);
}

pace_encoder_room pace_corpus_room(int64_t sequences, int64_t longest) {
    const int64_t tokens =
        pace_min(pace_times(sequences, longest), pace_max(PASS_TOKENS, 2 * longest));
    return (pace_encoder_room){tokens, pace_min(sequences, tokens / 4 + 1), longest};
}

static pace_bert_sequence sequence_of(pace_corpus_rows rows, int64_t index) {
    const pace_corpus *corpus = rows.corpus;
    const int64_t row = rows.list ? rows.list[index] : index, start = corpus->starts[row];
    return (pace_bert_sequence){corpus->ids + start, corpus->types + start,
                                corpus->starts[row + 1] - start, corpus->labels[row], index};
}

/* Fills a pass with the rows from `first` on, and gives their number. */
static int64_t fill_pass(pace_bert_network *network, pace_corpus_rows rows, int64_t first) {
    int64_t end = first;
    pace_bert_clear(network);
    while (end < rows.count && pace_bert_add(network, sequence_of(rows, end)))
        end++;
    return end - first;
}

double pace_corpus_learn(pace_bert_network *network, pace_corpus_rows rows, uint64_t dropout_key) {
    const pace_range own = pace_ranks_share(network->setup.ranks, (pace_range){0, rows.count});
    const pace_corpus_rows up_to_own = {rows.corpus, rows.list, own.end};
    double loss = 0;
    if (own.begin == own.end)
        pace_parameters_clear_gradients(&network->parameters);
    for (int64_t done = own.begin, count = 0; done < own.end; done += count) {
        const pace_pass pass = {&network->device, true, dropout_key, done == own.begin};
        count = fill_pass(network, up_to_own, done);
        pace_classify(network->choices, pace_bert_forward(network, &pass),
                      (pace_class_targets){network->labels, 1 / (double)rows.count});
        pace_bert_backward(network, &pass, done + count == own.end);
        for (int64_t i = 0; i < count; i++)
            loss += network->choices[i].loss;
    }
    pace_bert_sum_gradients(network);
    return loss;
}

pace_status pace_corpus_classify(pace_class_choice *choices, pace_bert_network *network,
                                 pace_corpus_rows rows, const char *stage,
                                 const pace_monitor *monitor, pace_error *error) {
    const pace_pass pass = {&network->device};
    for (int64_t done = 0, count = 0; done < rows.count; done += count) {
        PACE_TRY(pace_report_progress(
            monitor, (pace_progress){stage, "rows", done, rows.count, NAN}, error));
        count = fill_pass(network, rows, done);
        pace_classify(choices + done, pace_bert_forward(network, &pass),
                      (pace_class_targets){network->labels});
        PACE_TRY(pace_device_status(&network->device, error));
        PACE_TRY(pace_check_choices(choices + done, count, error));
    }
    return PACE_OK;
}

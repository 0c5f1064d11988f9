#include "data/texts/corpus.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/monitor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_PER_REPORT = 1024 };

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
static pace_status fit_to_model(pace_encoding *encoding, pace_tokenizing how, pace_error *error) {
    const int64_t types = how.types;
    if (encoding->count == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "a text has no tokens, and the tokenizer of %s adds none to classify",
                         how.model);
    for (int64_t i = 0; i < encoding->count && types > 0; i++) {
        if (types > 1 && encoding->types[i] >= types)
            return PACE_FAIL(error, PACE_ERROR_INPUT,
                             "%s: the tokenizer gives token type %d, but the model has %lld types",
                             how.model, encoding->types[i], (long long)types);
        encoding->types[i] = types > 1 ? encoding->types[i] : 0;
    }
    return PACE_OK;
}

pace_status pace_corpus_add(pace_corpus *corpus, const pace_texts *texts, pace_tokenizing how,
                            const pace_monitor *monitor, pace_error *error) {
    PACE_CLEANUP(pace_encoding_free) pace_encoding encoding = {0};
    const int64_t cut_before = corpus->cut;
    for (int64_t row = 0; row < texts->count; row++) {
        PACE_TRY(pace_tokenizer_encode(how.tokenizer, &encoding, texts->cells + row * texts->width,
                                       texts->width, how.max_length, error));
        PACE_TRY(fit_to_model(&encoding, how, error));
        PACE_TRY(append(corpus, &encoding, texts->labels ? texts->labels[row] : 0, error));
        if (row % ROWS_PER_REPORT == 0)
            PACE_TRY(pace_report_progress(
                monitor, (pace_progress){"tokenizing", "rows", row, texts->count, NAN}, error));
    }
    if (corpus->cut > cut_before)
        pace_note(monitor, "cut %s of %s rows to --max-length, %lld tokens",
                  pace_format_integer(corpus->cut - cut_before).text,
                  pace_format_integer(texts->count).text, (long long)how.max_length);
    return PACE_OK;
}

void pace_corpus_free(pace_corpus *corpus) {
    free(corpus->starts);
    free(corpus->labels);
    free(corpus->ids);
    free(corpus->types);
}

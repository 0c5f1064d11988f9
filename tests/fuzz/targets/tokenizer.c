/* A tokenizer's files, and the lines of "texts" through it. */
#include "fuzz/fuzz.h"

#include "io/tokenizer/tokenizer.h"

enum { MAX_TEXTS = 6 };

static bool encode(const pace_tokenizer *tokenizer, pace_encoding *row, const pace_cell *texts,
                   int count, int64_t most) {
    if (!accepts(pace_tokenizer_encode(tokenizer, row, texts, count, most, &fuzz_error)))
        return false;
    expect(row->count <= most && row->count >= pace_tokenizer_special_count(tokenizer, count == 2));
    for (int64_t i = 0; i < row->count; i++)
        expect(row->ids[i] >= 0 && row->ids[i] < pace_tokenizer_size(tokenizer));
    return true;
}

/* A row that fits is the same under a limit, and in an encoding that was used before. */
static void check_row(const pace_tokenizer *tokenizer, pace_encoding *used, const pace_cell *texts,
                      int count) {
    const int64_t most = option_number("length", 4, 512);
    pace_encoding whole = {0};
    if (encode(tokenizer, &whole, texts, count, INT64_MAX) &&
        encode(tokenizer, used, texts, count, most)) {
        expect(!whole.cut && used->cut == (whole.count > most));
        expect(used->count == pace_min(whole.count, most));
        for (int64_t i = 0; !used->cut && i < used->count; i++)
            expect(used->ids[i] == whole.ids[i] && used->types[i] == whole.types[i]);
    }
    pace_encoding_free(&whole);
}

void fuzz_tokenizer(void) {
    pace_tokenizer *tokenizer = NULL;
    insert_charsmap();
    if (!accepts(pace_tokenizer_open(&tokenizer, ".", &fuzz_error)))
        return;
    pace_encoding used = {0};
    pace_cell texts[MAX_TEXTS];
    int count = 0;
    for (char **line = lines_of("texts", MAX_TEXTS); *line; line++, count++) {
        texts[count] = exact_copy(*line);
        check_row(tokenizer, &used, &texts[count], 1);
    }
    if (count >= 2)
        check_row(tokenizer, &used, texts, 2);
    pace_encoding_free(&used);
    pace_tokenizer_free(tokenizer);
}

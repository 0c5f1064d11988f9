#include "io/tokenizer/scratch.h"

#include <stdlib.h>

/* The most that Unicode's own rules expand a text is 11 times, for U+FDFA. */
enum { MOST_GROWTH = 32, SPARE_BYTES = 256 };

void pace_draft_start(pace_draft *draft, int64_t source_length, pace_error *error) {
    draft->length = 0;
    draft->limit = pace_min(source_length * MOST_GROWTH + SPARE_BYTES, INT32_MAX);
    draft->status = PACE_OK;
    draft->error = error;
}

void pace_draft_add(pace_draft *draft, pace_cell text) {
    const int64_t length = draft->length + text.length;
    if (draft->status != PACE_OK || text.length == 0)
        return;
    draft->status =
        length > draft->limit
            ? PACE_FAIL(draft->error, PACE_ERROR_INPUT,
                        "the tokenizer's rules make a text more than %d times as long", MOST_GROWTH)
            : pace_reserve(&draft->bytes, &draft->capacity, length, 1, "a text", draft->error);
    if (draft->status != PACE_OK)
        return;
    memcpy(draft->bytes + draft->length, text.text, (size_t)text.length);
    draft->length = length;
}

void pace_draft_add_encoded(pace_draft *draft, int32_t character) {
    utf8proc_uint8_t bytes[4];
    pace_draft_add(draft, (pace_cell){(const char *)bytes, utf8proc_encode_char(character, bytes)});
}

void pace_scratch_free(pace_tokenizer_scratch *scratch) {
    if (!scratch)
        return;
    free(scratch->repaired.bytes);
    for (size_t i = 0; i < PACE_COUNT(scratch->normalized); i++)
        free(scratch->normalized[i].bytes);
    for (size_t i = 0; i < PACE_COUNT(scratch->words); i++)
        free(scratch->words[i].bytes);
    for (size_t i = 0; i < PACE_COUNT(scratch->rooms); i++)
        free(scratch->rooms[i].items);
    free(scratch->tokens.items);
    free(scratch->ids.items);
    free(scratch->types.items);
    free(scratch);
}

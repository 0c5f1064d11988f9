#include "io/tokenizer/scratch.h"

#include <stdlib.h>

/* The most that Unicode's own rules expand a text is 11 times, for U+FDFA. */
enum { MAX_GROWTH = 32, SPARE_BYTES = 256 };

void pace_text_reset(pace_text_buffer *buffer, int64_t source_length, pace_error *error) {
    buffer->length = 0;
    buffer->limit = pace_min(source_length * MAX_GROWTH + SPARE_BYTES, INT32_MAX);
    buffer->status = PACE_OK;
    buffer->error = error;
}

void pace_text_append(pace_text_buffer *buffer, pace_cell text) {
    const int64_t length = buffer->length + text.length;
    if (buffer->status != PACE_OK || text.length == 0)
        return;
    buffer->status =
        length > buffer->limit
            ? PACE_FAIL(buffer->error, PACE_ERROR_INPUT,
                        "the tokenizer's rules make a text more than %d times as long", MAX_GROWTH)
            : pace_reserve(&buffer->bytes, &buffer->capacity, length, 1, "a text", buffer->error);
    if (buffer->status != PACE_OK)
        return;
    memcpy(buffer->bytes + buffer->length, text.text, (size_t)text.length);
    buffer->length = length;
}

void pace_text_append_encoded(pace_text_buffer *buffer, int32_t character) {
    utf8proc_uint8_t bytes[4];
    pace_text_append(buffer,
                     (pace_cell){(const char *)bytes, utf8proc_encode_char(character, bytes)});
}

void pace_scratch_free(pace_tokenizer_scratch *scratch) {
    if (!scratch)
        return;
    free(scratch->repaired.bytes);
    for (size_t i = 0; i < PACE_COUNT(scratch->normalized); i++)
        free(scratch->normalized[i].bytes);
    for (size_t i = 0; i < PACE_COUNT(scratch->words); i++)
        free(scratch->words[i].bytes);
    for (size_t i = 0; i < PACE_COUNT(scratch->work); i++)
        free(scratch->work[i].items);
    free(scratch->tokens.items);
    free(scratch->ids.items);
    free(scratch->types.items);
    free(scratch);
}

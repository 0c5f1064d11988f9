/* The memory in which one thread encodes. It grows to fit the longest text, and is kept. */
#ifndef PACE_IO_TOKENIZER_SCRATCH_H
#define PACE_IO_TOKENIZER_SCRATCH_H

#include "base/memory.h"
#include "io/tokenizer/character.h"

enum { PACE_MAX_PRE_TOKENIZERS = 4 };

/* A growing string. After a failure it ignores appends, so a writer checks `status` once, at its
 * end. */
typedef struct pace_text_buffer {
    char *bytes;
    int64_t length, capacity;
    int64_t limit; /* the most bytes */
    pace_status status;
    pace_error *error;
} pace_text_buffer;

/* Empties the buffer for rewriting `source_length` bytes, which limits how far it may grow. */
void pace_text_reset(pace_text_buffer *buffer, int64_t source_length, pace_error *error);

void pace_text_append(pace_text_buffer *buffer, pace_cell text);
void pace_text_append_encoded(pace_text_buffer *buffer, int32_t character);

static inline void pace_text_append_character(pace_text_buffer *buffer, int32_t character) {
    if (character < 0x80 && buffer->length < pace_min(buffer->capacity, buffer->limit))
        buffer->bytes[buffer->length++] = (char)character;
    else
        pace_text_append_encoded(buffer, character);
}

static inline pace_cell pace_text_view(const pace_text_buffer *buffer) {
    return (pace_cell){buffer->bytes ? buffer->bytes : "", buffer->length};
}

/* An array whose type its user chooses. */
typedef struct pace_work_array {
    void *items;
    int64_t capacity; /* bytes */
} pace_work_array;

static inline pace_status pace_work_array_reserve(pace_work_array *array, int64_t count,
                                                  size_t item_size, pace_error *error) {
    const int64_t bytes = pace_times(count, (int64_t)item_size);
    return bytes <= array->capacity
               ? PACE_OK
               : pace_reserve(&array->items, &array->capacity, bytes, 1, "a text's tokens", error);
}

typedef struct pace_tokenizer_scratch {
    pace_text_buffer repaired;
    pace_text_buffer normalized[2]; /* each step reads one and writes the other */
    pace_text_buffer words[PACE_MAX_PRE_TOKENIZERS];
    pace_work_array work[2]; /* for the step or the word at hand */
    pace_work_array tokens;  /* int32_t: those of the first text, then those of the second */
    int64_t token_count;
    pace_work_array ids, types; /* behind the encoding's */
} pace_tokenizer_scratch;

/* Makes room for `count` more calls of pace_scratch_add_token. */
static inline pace_status pace_scratch_expect(pace_tokenizer_scratch *scratch, int64_t count,
                                              pace_error *error) {
    return pace_work_array_reserve(&scratch->tokens, scratch->token_count + count, sizeof(int32_t),
                                   error);
}

static inline void pace_scratch_add_token(pace_tokenizer_scratch *scratch, int32_t id) {
    ((int32_t *)scratch->tokens.items)[scratch->token_count++] = id;
}

void pace_scratch_free(pace_tokenizer_scratch *scratch);

#endif

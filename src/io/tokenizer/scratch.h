/* The memory in which one thread encodes. It grows to fit the longest text, and is kept. */
#ifndef PACE_IO_TOKENIZER_SCRATCH_H
#define PACE_IO_TOKENIZER_SCRATCH_H

#include "base/memory.h"
#include "io/tokenizer/character.h"

enum { PACE_MOST_PRE_TOKENIZERS = 4 };

/* Text being written. After a failure it takes no more, so a writer checks once, at its end. */
typedef struct pace_draft {
    char *bytes;
    int64_t length, capacity;
    int64_t limit; /* the most bytes */
    pace_status status;
    pace_error *error;
} pace_draft;

/* Empties the draft for a rewriting of `source_length` bytes, which may grow only so far. */
void pace_draft_start(pace_draft *draft, int64_t source_length, pace_error *error);

void pace_draft_add(pace_draft *draft, pace_cell text);
void pace_draft_add_encoded(pace_draft *draft, int32_t character);

static inline void pace_draft_add_character(pace_draft *draft, int32_t character) {
    if (character < 0x80 && draft->length < pace_min(draft->capacity, draft->limit))
        draft->bytes[draft->length++] = (char)character;
    else
        pace_draft_add_encoded(draft, character);
}

static inline pace_cell pace_draft_text(const pace_draft *draft) {
    return (pace_cell){draft->bytes ? draft->bytes : "", draft->length};
}

/* An array whose type its user chooses. */
typedef struct pace_room {
    void *items;
    int64_t capacity; /* bytes */
} pace_room;

static inline pace_status pace_room_reserve(pace_room *room, int64_t count, size_t item_size,
                                            pace_error *error) {
    const int64_t bytes = pace_times(count, (int64_t)item_size);
    return bytes <= room->capacity
               ? PACE_OK
               : pace_reserve(&room->items, &room->capacity, bytes, 1, "a text's tokens", error);
}

typedef struct pace_tokenizer_scratch {
    pace_draft repaired;
    pace_draft normalized[2]; /* each step reads one and writes the other */
    pace_draft words[PACE_MOST_PRE_TOKENIZERS];
    pace_room rooms[2]; /* for the step or the word at hand */
    pace_room tokens;   /* int32_t: those of the first text, then those of the second */
    int64_t token_count;
    pace_room ids, types; /* behind the encoding's */
} pace_tokenizer_scratch;

/* Makes room for `count` more calls of pace_scratch_add_token. */
static inline pace_status pace_scratch_expect(pace_tokenizer_scratch *scratch, int64_t count,
                                              pace_error *error) {
    return pace_room_reserve(&scratch->tokens, scratch->token_count + count, sizeof(int32_t),
                             error);
}

static inline void pace_scratch_add_token(pace_tokenizer_scratch *scratch, int32_t id) {
    ((int32_t *)scratch->tokens.items)[scratch->token_count++] = id;
}

void pace_scratch_free(pace_tokenizer_scratch *scratch);

#endif

/* encode_texts FOLDER TEXTS_A_ROW MAX_LENGTH...
 *
 * Reads texts from stdin, each as its length in 32 bits and its bytes. For each MAX_LENGTH and row
 * it writes, in 32 bits each: the count, whether the row was cut, the ids and the types. Last come
 * the microseconds that opening took, and those of the last pass over the rows. */
#include "base/memory.h"
#include "base/monitor.h"
#include "io/tokenizer/tokenizer.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct input {
    pace_cell *texts;
    int64_t count, capacity;
} input;

static pace_status read_texts(input *all, pace_error *error) {
    for (uint32_t length = 0; fread(&length, sizeof length, 1, stdin) == 1;) {
        PACE_TRY(pace_reserve(&all->texts, &all->capacity, all->count + 1, sizeof *all->texts,
                              "texts", error));
        char *text = pace_allocate(length, 1, "a text", error);
        if (!text)
            return PACE_ERROR_MEMORY;
        all->texts[all->count++] = (pace_cell){text, length};
        if (fread(text, 1, length, stdin) != length)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "the input is cut off");
    }
    return PACE_OK;
}

static void put(int64_t number) {
    fwrite_unlocked(&(int32_t){(int32_t)number}, sizeof(int32_t), 1, stdout);
}

static pace_status encode_rows(const pace_tokenizer *tokenizer, const input *all, int width,
                               int64_t max_length, double *seconds, pace_error *error) {
    pace_encoding encoding = {0};
    pace_status status = PACE_OK;
    *seconds = 0;
    for (int64_t at = 0; status == PACE_OK && at + width <= all->count; at += width) {
        const double start = pace_clock();
        status =
            pace_tokenizer_encode(tokenizer, &encoding, all->texts + at, width, max_length, error);
        *seconds += pace_clock() - start;
        put(encoding.count);
        put(encoding.cut);
        for (int64_t i = 0; i < encoding.count; i++)
            put(encoding.ids[i]);
        for (int64_t i = 0; i < encoding.count; i++)
            put(encoding.types[i]);
    }
    pace_encoding_free(&encoding);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: encode_texts FOLDER TEXTS_A_ROW MAX_LENGTH...\n", stderr);
        return 2;
    }
    pace_error error;
    pace_tokenizer *tokenizer = NULL;
    input all = {0};
    double opening = -pace_clock(), encoding = 0;
    pace_status status = pace_tokenizer_open(&tokenizer, argv[1], &error);
    opening += pace_clock();
    if (status == PACE_OK)
        status = read_texts(&all, &error);
    for (int i = 3; status == PACE_OK && i < argc; i++)
        status = encode_rows(tokenizer, &all, (int)strtol(argv[2], NULL, 10),
                             strtoll(argv[i], NULL, 10), &encoding, &error);
    put((int64_t)(opening * 1e6));
    put((int64_t)(encoding * 1e6));
    if (status != PACE_OK)
        fprintf(stderr, "%s\n", error.message);
    for (int64_t i = 0; i < all.count; i++)
        free((char *)all.texts[i].text);
    free(all.texts);
    pace_tokenizer_free(tokenizer);
    return status == PACE_OK ? 0 : 1;
}

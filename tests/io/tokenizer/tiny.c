#include "tiny.h"

#include <stdio.h>

#include <openssl/evp.h>

void write_json(const char *path, const char *json) {
    char *text = strdup(json);
    require(text, "out of memory");
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    write_text(path, text);
    free(text);
}

char *precompiled_json(int place, uint32_t value) {
    uint32_t words[CHARSMAP_TEXT + 1] = {
        [CHARSMAP_SIZE] = (CHARSMAP_TEXT - 1) * sizeof *words,
        [CHARSMAP_ROOT + 'a'] = ('a' ^ 1) << 10 | 1 << 8 | 'a', /* has a leaf, which is unit 1 */
        [CHARSMAP_LEAF] = 1U << 31,
        [CHARSMAP_TEXT] = 0xA9C3,
    };
    if (value)
        words[place] = value;
    unsigned char base64[2 * sizeof words];
    EVP_EncodeBlock(base64, (const unsigned char *)words, sizeof words);
    char *json = NULL;
    require(asprintf(&json, "{'type': 'Precompiled', 'precompiled_charsmap': '%s'}", base64) > 0,
            "out of memory");
    return json;
}

pace_status try_tiny(pace_tokenizer **out, const char *members, pace_error *error) {
    char *json = NULL;
    require(asprintf(&json, "{%s}", members) > 0, "out of memory");
    write_json("tiny/tokenizer.json", json);
    free(json);
    return pace_tokenizer_open(out, "tiny", error);
}

pace_tokenizer *open_tiny(const char *members) {
    pace_error error;
    pace_tokenizer *tokenizer = NULL;
    assert_ok(try_tiny(&tokenizer, members, &error));
    return tokenizer;
}

pace_tokenizer *open_folder(const char *folder) {
    pace_error error;
    pace_tokenizer *tokenizer = NULL;
    assert_ok(pace_tokenizer_open(&tokenizer, folder, &error));
    return tokenizer;
}

void assert_row(const pace_tokenizer *tokenizer, const char *first, const char *second,
                int64_t max_length, const char *expected) {
    pace_error error;
    pace_encoding encoding = {0};
    const pace_cell texts[] = {pace_cell_of(first), pace_cell_of(second ? second : "")};
    assert_ok(
        pace_tokenizer_encode(tokenizer, &encoding, texts, second ? 2 : 1, max_length, &error));
    char found[1024] = "";
    FILE *stream = fmemopen(found, sizeof found - 1, "w");
    require(stream, "out of memory");
    for (int64_t i = 0; i < encoding.count; i++) {
        fprintf(stream, "%s%d", i ? " " : "", encoding.ids[i]);
        if (encoding.types[i])
            fprintf(stream, ":%d", encoding.types[i]);
    }
    fputs(encoding.cut ? " cut" : "", stream);
    fclose(stream);
    pace_encoding_free(&encoding);
    require(strcmp(found, expected) == 0, "\"%s\" gives %s, not %s", first, found, expected);
}

void assert_ids(const pace_tokenizer *tokenizer, const char *text, const char *expected) {
    assert_row(tokenizer, text, NULL, INT64_MAX, expected);
}

#include "io/tokenizer/tokenizer.h"

#include "io/tokenizer/folder.h"
#include "io/tokenizer/state.h"

#include <stdlib.h>

enum { LONGEST_TEXT = 256 << 20 };

/* Early files name no type, and are told apart by their settings. */
static const char *type_by_settings(const json_t *part) {
    if (json_object_get(part, "merges"))
        return "BPE";
    if (json_is_array(json_object_get(part, "vocab")))
        return "Unigram";
    return json_object_get(part, "max_input_chars_per_word") ? "WordPiece" : "";
}

static pace_status read_model(pace_subwords *subwords, json_t *part, pace_error *error) {
    const char *type = pace_json_text_at(part, "type");
    if (!type)
        type = type_by_settings(part);
    subwords->unknown = PACE_NO_TOKEN;
    if (strcmp(type, "WordPiece") == 0)
        return pace_wordpiece_read(subwords, part, error);
    if (strcmp(type, "BPE") == 0)
        return pace_bpe_read(subwords, part, error);
    if (strcmp(type, "Unigram") == 0)
        return pace_unigram_read(subwords, part, error);
    return pace_part_refuse(part, "model", error);
}

static pace_status read_parts(pace_tokenizer *tokenizer, json_t *whole, pace_error *error) {
    json_t *added = NULL, *normalizer = NULL, *pre_tokenizer = NULL, *model = NULL, *post = NULL;
    pace_cell version = pace_cell_of("1.0");
    PACE_TRY(pace_settings_read(
        whole, "the tokenizer",
        PACE_SETTINGS(
            {"version", .text = &version}, {"added_tokens", .list = &added},
            {"normalizer", .object = &normalizer}, {"pre_tokenizer", .object = &pre_tokenizer},
            {"model", .object = &model, .required = true}, {"post_processor", .object = &post},
            {"truncation"}, {"padding"}, {"decoder"}),
        error));
    if (!pace_cell_is_one_of(version, "1.0"))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the version %s is not supported",
                         pace_cell_quote(version).text);
    tokenizer->truncates_left =
        pace_cell_is_one_of(pace_setting_text(pace_json_at(whole, "truncation.direction")), "left");
    PACE_TRY(pace_normalizer_read(&tokenizer->normalizer, normalizer, error));
    PACE_TRY(pace_pre_tokenizer_read(tokenizer, pre_tokenizer, error));
    PACE_TRY(read_model(&tokenizer->subwords, model, error));
    PACE_TRY(pace_added_tokens_read(tokenizer, added, error));
    return pace_templates_read(tokenizer->templates, post, (int32_t)pace_tokenizer_size(tokenizer),
                               error);
}

pace_status pace_tokenizer_open(pace_tokenizer **out, const char *folder, pace_error *error) {
    *out = NULL;
    PACE_AUTO(pace_tokenizer) tokenizer = pace_allocate(1, sizeof *tokenizer, "a tokenizer", error);
    if (!tokenizer)
        return PACE_ERROR_MEMORY;
    json_auto_t *whole = NULL;
    pace_path source;
    PACE_TRY(pace_tokenizer_describe(&whole, &source, folder, error));
    pace_error fault;
    const pace_status status = read_parts(tokenizer, whole, &fault);
    if (status != PACE_OK)
        return PACE_FAIL(error, status, "%s: %s", source.text, fault.message);
    *out = PACE_STEAL(tokenizer);
    return PACE_OK;
}

void pace_tokenizer_free(pace_tokenizer *tokenizer) {
    if (!tokenizer)
        return;
    free(tokenizer->added.tokens);
    pace_links_free(&tokenizer->added.tries[0]);
    pace_links_free(&tokenizer->added.tries[1]);
    pace_normalizer_free(&tokenizer->normalizer);
    pace_subwords_free(&tokenizer->subwords);
    free(tokenizer);
}

int64_t pace_tokenizer_size(const pace_tokenizer *tokenizer) {
    return pace_max(tokenizer->subwords.size, tokenizer->added.size);
}

int64_t pace_tokenizer_special_count(const pace_tokenizer *tokenizer, bool pair) {
    return tokenizer->templates[pair].count - (pair ? 2 : 1);
}

static pace_status add_text(const pace_tokenizer *tokenizer, pace_cell text,
                            pace_tokenizer_scratch *scratch, pace_error *error) {
    if (text.length == 0)
        return PACE_OK;
    if (text.length > LONGEST_TEXT)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "a text is longer than %d MiB",
                         LONGEST_TEXT >> 20);
    if (!pace_is_ascii(text) && !pace_is_utf8(text)) {
        pace_text_reset(&scratch->repaired, text.length, error);
        for (int64_t at = 0; at < text.length;)
            pace_text_append_character(&scratch->repaired, pace_character_next(text, &at));
        PACE_TRY(scratch->repaired.status);
        text = pace_text_view(&scratch->repaired);
    }
    return pace_split_added(&(pace_encoder){tokenizer, scratch, error}, text, false, true);
}

/* Tokens of one text, in the scratch space. */
typedef struct span {
    int64_t start, count;
} span;

/* The shorter text keeps up to half of the room, and the longer gets the rest. Of equals, the
 * second counts as the longer. */
static void truncate_pair(span spans[2], int64_t room, bool truncates_left) {
    const int shorter = spans[0].count > spans[1].count;
    int64_t kept[2];
    kept[shorter] = pace_min(spans[shorter].count, room / 2);
    kept[!shorter] = room - kept[shorter];
    for (int i = 0; i < 2; i++)
        spans[i] =
            (span){spans[i].start + (truncates_left ? spans[i].count - kept[i] : 0), kept[i]};
}

static pace_status fill_template(const pace_template *template, const span spans[2],
                                 pace_encoding *encoding, pace_error *error) {
    pace_tokenizer_scratch *scratch = encoding->scratch;
    const int64_t most = template->count + spans[0].count + spans[1].count;
    PACE_TRY(pace_work_array_reserve(&scratch->ids, most, sizeof *encoding->ids, error));
    encoding->ids = scratch->ids.items;
    PACE_TRY(pace_work_array_reserve(&scratch->types, most, sizeof *encoding->types, error));
    encoding->types = scratch->types.items;
    const int32_t *tokens = scratch->tokens.items;
    for (int i = 0; i < template->count; i++) {
        const pace_template_item item = template->items[i];
        const span text = spans[item.id == PACE_TEMPLATE_B];
        for (int64_t at = 0; at < (item.id < 0 ? text.count : 1); at++) {
            encoding->ids[encoding->count] = item.id < 0 ? tokens[text.start + at] : item.id;
            encoding->types[encoding->count++] = item.type;
        }
    }
    return PACE_OK;
}

pace_status pace_tokenizer_encode(const pace_tokenizer *tokenizer, pace_encoding *encoding,
                                  const pace_cell *texts, int text_count, int64_t max_length,
                                  pace_error *error) {
    encoding->count = 0;
    if (text_count != 1 && text_count != 2)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "a tokenizer takes one text or two, not %d",
                         text_count);
    const int64_t specials = pace_tokenizer_special_count(tokenizer, text_count == 2);
    if (max_length < specials)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "a length of %lld leaves no room for the %lld special tokens",
                         (long long)max_length, (long long)specials);
    if (!encoding->scratch)
        encoding->scratch = pace_allocate(1, sizeof *encoding->scratch, "an encoding", error);
    pace_tokenizer_scratch *scratch = encoding->scratch;
    if (!scratch)
        return PACE_ERROR_MEMORY;
    span spans[2] = {{0}};
    scratch->token_count = 0;
    for (int i = 0; i < text_count; i++) {
        spans[i].start = scratch->token_count;
        PACE_TRY(add_text(tokenizer, texts[i], scratch, error));
        spans[i].count = scratch->token_count - spans[i].start;
    }
    encoding->cut = scratch->token_count > max_length - specials;
    if (encoding->cut)
        truncate_pair(spans, max_length - specials, tokenizer->truncates_left);
    return fill_template(&tokenizer->templates[text_count == 2], spans, encoding, error);
}

void pace_encoding_free(pace_encoding *encoding) {
    if (!encoding)
        return;
    pace_scratch_free(encoding->scratch);
    *encoding = (pace_encoding){0};
}

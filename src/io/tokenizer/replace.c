/* The Replace normalizer: every match of a string or a regular expression becomes a given text. */
#include "io/tokenizer/normalizer.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pace_replacer {
    pcre2_code *code;
    int64_t content_length;
    char content[];
};

/* PCRE2's own limit starts again at each place, which would allow quadratic time. This one covers
 * the whole text, and counts the pattern's items tried and the bytes moved over. */
enum { STEPS_PER_BYTE = 200, SPARE_STEPS = 100000 };

typedef struct budget {
    int64_t steps;
    int64_t place;
} budget;

static int spend(pcre2_callout_block *block, void *context) {
    budget *left = context;
    left->steps -= 1 + llabs((int64_t)block->current_position - left->place);
    left->place = (int64_t)block->current_position;
    return left->steps < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

pace_status pace_replacer_read(pace_replacer **out, json_t *part, pace_error *error) {
    json_t *pattern = NULL;
    pace_cell content = pace_cell_of(""), string = {0}, regex = {0};
    PACE_TRY(pace_settings_read(part, "Replace",
                                PACE_SETTINGS({"pattern", .object = &pattern, .required = true},
                                              {"content", .text = &content, .required = true}),
                                error));
    PACE_TRY(pace_settings_read(
        pattern, "the pattern of Replace",
        PACE_SETTINGS({"String", .text = &string}, {"Regex", .text = &regex}), error));
    if (!string.text == !regex.text)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "Replace needs either a String or a Regex");
    pace_replacer *replacer = *out =
        pace_allocate((int64_t)sizeof *replacer + content.length, 1, "the normalizer", error);
    if (!replacer)
        return PACE_ERROR_MEMORY;
    memcpy(replacer->content, content.text, (size_t)content.length);
    replacer->content_length = content.length;

    const pace_cell source = regex.text ? regex : string;
    const uint32_t syntax =
        regex.text ? PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C : PCRE2_LITERAL;
    int problem = 0;
    PCRE2_SIZE place = 0;
    replacer->code = pcre2_compile((PCRE2_SPTR)source.text, (PCRE2_SIZE)source.length,
                                   syntax | PCRE2_UTF | PCRE2_AUTO_CALLOUT, &problem, &place, NULL);
    if (replacer->code)
        return PACE_OK;
    PCRE2_UCHAR message[128];
    pcre2_get_error_message(problem, message, sizeof message);
    return PACE_FAIL(error, PACE_ERROR_INPUT, "the pattern %s of Replace: %s",
                     pace_cell_quote(source).text, (const char *)message);
}

static pace_status replace_all(const pace_replacer *replacer, pace_cell text, pace_text_buffer *out,
                               pcre2_match_data *match, pcre2_match_context *context) {
    int64_t copied = 0;
    bool first = true;
    for (int64_t at = 0; at <= text.length && out->status == PACE_OK; first = false) {
        const int found = pcre2_match(replacer->code, (PCRE2_SPTR)text.text, (size_t)text.length,
                                      (size_t)at, PCRE2_NO_UTF_CHECK, match, context);
        if (found == PCRE2_ERROR_NOMATCH)
            break;
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(match);
        if (found < 0 || ends[0] < (size_t)at || ends[1] < ends[0])
            return PACE_FAIL(out->error, PACE_ERROR_INPUT,
                             "a Replace pattern of the tokenizer takes too long on %s",
                             pace_cell_quote(text).text);
        const int64_t start = (int64_t)ends[0], end = (int64_t)ends[1];
        if (first || end > copied) { /* an empty match right after another does not count */
            pace_text_append(out, pace_cell_part(text, copied, start));
            pace_text_append(out, (pace_cell){replacer->content, replacer->content_length});
        }
        at = copied = end;
        if (end == text.length)
            break;
        if (start == end)
            pace_character_next(text, &at);
    }
    pace_text_append(out, pace_cell_part(text, copied, text.length));
    return out->status;
}

pace_status pace_replacer_apply(const pace_replacer *replacer, pace_cell text,
                                pace_text_buffer *out) {
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    budget left = {.steps = text.length * STEPS_PER_BYTE + SPARE_STEPS};
    pace_status status = match && context ? PACE_OK : PACE_OUT_OF_MEMORY(out->error);
    if (status == PACE_OK) {
        pcre2_set_callout(context, spend, &left);
        pcre2_set_heap_limit(context, 256 << 10); /* KiB */
        status = replace_all(replacer, text, out, match, context);
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(match);
    return status;
}

void pace_replacer_free(pace_replacer *replacer) {
    if (replacer)
        pcre2_code_free(replacer->code);
    free(replacer);
}

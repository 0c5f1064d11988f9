#include "io/tokenizer/normalizer.h"

#include <stdlib.h>

typedef pace_normalizer_step step;

static pace_status add_step(pace_normalizer *normalizer, step added, pace_error *error) {
    if (normalizer->count == PACE_MAX_NORMALIZER_STEPS)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the normalizer has more than %d steps",
                         PACE_MAX_NORMALIZER_STEPS);
    normalizer->steps[normalizer->count++] = added;
    return PACE_OK;
}

static pace_status read_bert(pace_normalizer *normalizer, json_t *part, pace_error *error) {
    bool cleans = true, spaces = true, lowers = true;
    bool strips = !json_is_false(json_object_get(part, "lowercase"));
    PACE_TRY(pace_settings_read(
        part, "BertNormalizer",
        PACE_SETTINGS({"clean_text", .flag = &cleans}, {"handle_chinese_chars", .flag = &spaces},
                      {"strip_accents", .flag = &strips}, {"lowercase", .flag = &lowers}),
        error));
    const struct {
        bool wanted;
        step step;
    } steps[] = {
        {cleans, {PACE_STEP_CLEAN}},     {spaces, {PACE_STEP_SPACE_IDEOGRAPHS}},
        {strips, {PACE_STEP_FORM}},      {strips, {PACE_STEP_DROP, .dropped = PACE_TRAIT_ACCENT}},
        {lowers, {PACE_STEP_LOWERCASE}},
    };
    for (size_t i = 0; i < PACE_COUNT(steps); i++)
        if (steps[i].wanted)
            PACE_TRY(add_step(normalizer, steps[i].step, error));
    return PACE_OK;
}

static pace_status read_settings(step *added, json_t *part, const char *type, pace_error *error) {
    pace_cell base64 = {0};
    switch (added->kind) {
    case PACE_STEP_REPLACE:
        return pace_replacer_read(&added->replacer, part, error);
    case PACE_STEP_CHARSMAP:
        PACE_TRY(pace_settings_read(
            part, type, PACE_SETTINGS({"precompiled_charsmap", .text = &base64, .required = true}),
            error));
        return pace_charsmap_read(&added->charsmap, base64, error);
    case PACE_STEP_STRIP:
        return pace_settings_read(
            part, type,
            PACE_SETTINGS({"strip_left", .flag = &added->strips_left, .required = true},
                          {"strip_right", .flag = &added->strips_right, .required = true}),
            error);
    default:
        return pace_settings_read(part, type, PACE_NO_SETTINGS, error);
    }
}

static pace_status read_step(void *into, json_t *part, pace_error *error) {
    static const struct {
        const char *type;
        step step;
    } known[] = {
        {"Lowercase", {PACE_STEP_LOWERCASE}},
        {"StripAccents", {PACE_STEP_DROP, .dropped = PACE_TRAIT_MARK}},
        {"NFD", {PACE_STEP_FORM}},
        {"NFC", {PACE_STEP_FORM, .composed = true}},
        {"NFKD", {PACE_STEP_FORM, .compatible = true}},
        {"NFKC", {PACE_STEP_FORM, .compatible = true, .composed = true}},
        {"Strip", {PACE_STEP_STRIP}},
        {"Replace", {PACE_STEP_REPLACE}},
        {"Precompiled", {PACE_STEP_CHARSMAP}},
    };
    pace_normalizer *normalizer = into;
    if (pace_part_is(part, "BertNormalizer"))
        return read_bert(normalizer, part, error);
    for (size_t i = 0; i < PACE_COUNT(known); i++) {
        if (!pace_part_is(part, known[i].type))
            continue;
        PACE_TRY(add_step(normalizer, known[i].step, error));
        return read_settings(&normalizer->steps[normalizer->count - 1], part, known[i].type, error);
    }
    return pace_part_refuse(part, "normalizer", error);
}

pace_status pace_normalizer_read(pace_normalizer *normalizer, json_t *part, pace_error *error) {
    return pace_parts_read(part, "normalizers", read_step, normalizer, error);
}

void pace_normalizer_free(pace_normalizer *normalizer) {
    for (int i = 0; i < normalizer->count; i++) {
        pace_replacer_free(normalizer->steps[i].replacer);
        free(normalizer->steps[i].charsmap);
    }
}

/* The library's list, in which Extension E starts 256 characters late. */
static bool is_ideograph(int32_t character) {
    static const int32_t ranges[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                        {0x2F800, 0x2FA1F}};
    for (size_t i = 0; i < PACE_COUNT(ranges) && character >= ranges[i][0]; i++)
        if (character <= ranges[i][1])
            return true;
    return false;
}

static inline void rewrite_character(const step *rule, int32_t character, pace_text_buffer *out) {
    enum { CAPITAL_I_WITH_DOT = 0x130, DOT_ABOVE = 0x307 };
    if (rule->kind == PACE_STEP_CLEAN) {
        const unsigned traits = pace_character_traits(character);
        if (!(traits & PACE_TRAIT_CONTROL) && character != PACE_REPLACEMENT_CHARACTER)
            pace_text_append_character(out, traits & PACE_TRAIT_SPACE ? ' ' : character);
    } else if (rule->kind == PACE_STEP_LOWERCASE) {
        pace_text_append_character(out, pace_character_lower(character));
        if (character == CAPITAL_I_WITH_DOT)
            pace_text_append_character(out, DOT_ABOVE);
    } else if (rule->kind == PACE_STEP_SPACE_IDEOGRAPHS && is_ideograph(character)) {
        pace_text_append_character(out, ' ');
        pace_text_append_character(out, character);
        pace_text_append_character(out, ' ');
    } else if (!(pace_character_traits(character) & rule->dropped)) {
        pace_text_append_character(out, character);
    }
}

static pace_status apply(const step *rule, pace_cell text, pace_text_buffer *out,
                         pace_work_array work[2]) {
    switch (rule->kind) {
    case PACE_STEP_FORM:
        return pace_normal_form_apply(rule, text, out, work);
    case PACE_STEP_REPLACE:
        return pace_replacer_apply(rule->replacer, text, out);
    case PACE_STEP_CHARSMAP:
        return pace_charsmap_apply(rule->charsmap, text, out);
    case PACE_STEP_STRIP:
        pace_text_append(out, pace_strip_spaces(text, rule->strips_left, rule->strips_right));
        return out->status;
    default:
        for (int64_t at = 0; at < text.length;)
            rewrite_character(rule, pace_character_next(text, &at), out);
        return out->status;
    }
}

static bool changes_ascii(const step *rule) {
    return rule->kind != PACE_STEP_SPACE_IDEOGRAPHS && rule->kind != PACE_STEP_DROP &&
           rule->kind != PACE_STEP_FORM;
}

pace_status pace_normalize(const pace_normalizer *normalizer, pace_cell *text,
                           pace_tokenizer_scratch *scratch, pace_error *error) {
    const int64_t source_length = text->length;
    for (int i = 0, written = 0; i < normalizer->count && text->length; i++) {
        const step *rule = &normalizer->steps[i];
        if (!changes_ascii(rule) && pace_is_ascii(*text))
            continue;
        pace_text_buffer *out = &scratch->normalized[written++ % 2];
        pace_text_reset(out, source_length, error);
        PACE_TRY(apply(rule, *text, out, scratch->work));
        *text = pace_text_view(out);
    }
    return PACE_OK;
}

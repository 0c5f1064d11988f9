#include "io/tokenizer/config.h"

#include "base/memory.h"

#include <stdlib.h>

pace_cell pace_config_class(const json_t *config) {
    pace_cell class = pace_setting_text(json_object_get(config, "tokenizer_class"));
    if (class.length > 4 && strcmp(class.text + class.length - 4, "Fast") == 0)
        class.length -= 4;
    return class;
}

pace_cell pace_config_content(const json_t *token) {
    return pace_setting_text(json_is_object(token) ? json_object_get(token, "content") : token);
}

/* For jansson's calls, which give 0 unless memory ran out. */
static pace_status checked(int result, pace_error *error) {
    return result == 0 ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status check_flags(const json_t *config, pace_error *error) {
    static const char *const names[] = {"do_lower_case", "strip_accents", "tokenize_chinese_chars",
                                        "add_prefix_space", "split_special_tokens"};
    for (size_t i = 0; i < PACE_COUNT(names); i++) {
        const json_t *value = json_object_get(config, names[i]);
        if (value && !json_is_null(value) && !json_is_boolean(value))
            return PACE_FAIL(error, PACE_ERROR_INPUT, "\"%s\" must be true or false", names[i]);
    }
    if (json_is_true(json_object_get(config, "split_special_tokens")))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "\"split_special_tokens\" is not supported");
    return PACE_OK;
}

/* What the configuration leaves out takes BertTokenizer's default, not the file's value. */
static pace_status override_bert(json_t *normalizer, const json_t *config, pace_error *error) {
    json_t *flags =
        json_pack("{sO? sO? sO?}", "lowercase", json_object_get(config, "do_lower_case"),
                  "strip_accents", json_object_get(config, "strip_accents"), "handle_chinese_chars",
                  json_object_get(config, "tokenize_chinese_chars"));
    return checked(json_object_update_new(normalizer, flags), error);
}

/* Lowercase goes before the Precompiled step. */
static pace_status override_xlnet(json_t *steps, const json_t *config, pace_error *error) {
    const json_t *lowers = json_object_get(config, "do_lower_case");
    if (!json_is_boolean(lowers))
        return PACE_OK;
    size_t place = 0;
    while (place < json_array_size(steps) &&
           !pace_part_is(json_array_get(steps, place), "Precompiled")) {
        if (pace_part_is(json_array_get(steps, place), "Lowercase"))
            json_array_remove(steps, place);
        else
            place++;
    }
    return json_is_true(lowers) ? checked(json_array_insert_new(
                                              steps, place, json_pack("{ss}", "type", "Lowercase")),
                                          error)
                                : PACE_OK;
}

static pace_status override_prefix(void *config, json_t *part, pace_error *error) {
    const json_t *value = json_object_get(config, "add_prefix_space");
    const bool prefixes = json_is_true(value);
    if (pace_part_is(part, "Metaspace") && json_is_boolean(value))
        PACE_TRY(checked(
            json_object_set_new(part, "prepend_scheme", json_string(prefixes ? "always" : "never")),
            error));
    else if (!pace_part_is(part, "ByteLevel"))
        return PACE_OK;
    return checked(json_object_set(part, "add_prefix_space", json_boolean(prefixes)), error);
}

/* The folder need not name its class, so XLNet is known by its first step, which replaces ``. */
static pace_status override_steps(json_t *whole, json_t *config, pace_error *error) {
    json_t *normalizer = json_object_get(whole, "normalizer");
    json_t *steps = json_object_get(normalizer, "normalizers");
    if (pace_part_is(normalizer, "BertNormalizer"))
        return override_bert(normalizer, config, error);
    if (pace_cell_is_one_of(
            pace_setting_text(pace_json_at(json_array_get(steps, 0), "pattern.String")), "``"))
        return override_xlnet(steps, config, error);
    return pace_parts_read(json_object_get(whole, "pre_tokenizer"), "pretokenizers",
                           override_prefix, config, error);
}

static int by_number(const void *left, const void *right) {
    const long a = strtol(*(const char *const *)left, NULL, 10);
    const long b = strtol(*(const char *const *)right, NULL, 10);
    return (a > b) - (a < b);
}

/* `numbered` has ids as its keys, and new tokens take their ids in the order of the list. */
static pace_status add_numbered(json_t *added, json_t *numbered, pace_error *error) {
    const char **keys =
        pace_allocate((int64_t)json_object_size(numbered), sizeof *keys, "added tokens", error);
    if (!keys)
        return PACE_ERROR_MEMORY;
    size_t count = 0;
    for (void *at = json_object_iter(numbered); at; at = json_object_iter_next(numbered, at))
        keys[count++] = json_object_iter_key(at);
    qsort(keys, count, sizeof *keys, by_number);
    int result = 0;
    for (size_t i = 0; i < count; i++)
        result |= json_array_append(added, json_object_get(numbered, keys[i]));
    free(keys);
    return checked(result, error);
}

/* `known` has the contents of `added` as its keys. */
static int add_special(json_t *added, json_t *known, json_t *token) {
    const pace_cell content = pace_config_content(token);
    if (content.length == 0 || json_object_get(known, content.text))
        return 0;
    json_t *entry =
        json_is_object(token) ? json_deep_copy(token) : json_pack("{sO}", "content", token);
    const int result = json_object_set(entry, "special", json_true()) |
                       json_object_set(known, content.text, json_true());
    return result | json_array_append_new(added, entry);
}

static pace_status add_specials(json_t *added, const json_t *config, pace_error *error) {
    static const char *const names[] = {"bos_token",
                                        "eos_token",
                                        "unk_token",
                                        "sep_token",
                                        "pad_token",
                                        "cls_token",
                                        "mask_token",
                                        "extra_special_tokens",
                                        "additional_special_tokens"};
    json_t *known = json_object();
    int result = 0;
    for (size_t i = 0; i < json_array_size(added); i++)
        result |=
            json_object_set(known, pace_config_content(json_array_get(added, i)).text, json_true());
    for (size_t i = 0; i < PACE_COUNT(names); i++) {
        json_t *value = json_object_get(config, names[i]);
        result |= add_special(added, known, value);
        for (size_t k = 0; k < json_array_size(value); k++)
            result |= add_special(added, known, json_array_get(value, k));
        for (void *at = strstr(names[i], "tokens") ? json_object_iter(value) : NULL; at;
             at = json_object_iter_next(value, at))
            result |= add_special(added, known, json_object_iter_value(at));
    }
    json_decref(known);
    return checked(result, error);
}

static pace_status override_side(json_t *whole, const json_t *config, pace_error *error) {
    json_t *side = json_object_get(config, "truncation_side");
    if (!side || json_is_null(side))
        return PACE_OK;
    if (!pace_cell_is_one_of(pace_setting_text(side), "left right"))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "\"truncation_side\" must be left or right");
    return checked(json_object_set_new(whole, "truncation", json_pack("{sO}", "direction", side)),
                   error);
}

pace_status pace_config_apply(json_t *whole, json_t *config, pace_error *error) {
    PACE_TRY(check_flags(config, error));
    PACE_TRY(override_side(whole, config, error));
    /* These two classes take tokenizer.json's steps as they are. */
    if (!pace_cell_is_one_of(pace_config_class(config), "pretrainedtokenizer tokenizersbackend"))
        PACE_TRY(override_steps(whole, config, error));
    const json_t *listed = json_object_get(whole, "added_tokens");
    if (!listed || json_is_null(listed))
        PACE_TRY(checked(json_object_set_new(whole, "added_tokens", json_array()), error));
    json_t *added = json_object_get(whole, "added_tokens");
    if (!json_is_array(added))
        return PACE_OK; /* its reader says so */
    PACE_TRY(add_numbered(added, json_object_get(config, "added_tokens_decoder"), error));
    return add_specials(added, config, error);
}

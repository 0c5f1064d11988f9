#include "io/tokenizer/bare.h"

#include "io/tokenizer/character.h"
#include "io/tokenizer/config.h"

#include <stdlib.h>

/* Lines end with LF, CRLF or CR. Blanks at their ends go, and so do blank lines at the file's. */
static pace_status read_lines(json_t **out, const char *path, pace_error *error) {
    char *text = NULL;
    PACE_TRY(pace_text_read(&text, path, error));
    *out = json_array();
    const char *end = text + pace_strip_spaces(pace_cell_of(text), false, true).length;
    for (const char *at = text; at < end;) {
        const size_t length = strcspn(at, "\r\n");
        size_t kept = length;
        while (kept && (at[kept - 1] == ' ' || at[kept - 1] == '\t'))
            kept--;
        pace_json_push(out, json_stringn(at, kept));
        at += length;
        at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
    free(text);
    return *out ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

/* Other classes read the same files by other rules. `defaults` is taken over. */
static pace_status apply_defaults(json_t *config, const char *classes, json_t *defaults,
                                  const char *path, pace_error *error) {
    const char *key = NULL;
    json_t *value = NULL;
    bool failed = !defaults;
    json_object_foreach(defaults, key, value) { /* json_object_update_missing reports no failure */
        failed |= !json_object_get(config, key) && json_object_set(config, key, value) != 0;
    }
    json_decref(defaults);
    if (failed)
        return PACE_OUT_OF_MEMORY(error);
    const pace_cell class = pace_config_class(config);
    if (class.length && !pace_cell_is_one_of(class, classes))
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s: the tokenizer_class %s is not supported without tokenizer.json", path,
                         pace_cell_quote(class).text);
    return PACE_OK;
}

static pace_status add_template(json_t **whole, const char *type, const json_t *config,
                                const char *path, pace_error *error) {
    if (!*whole)
        return PACE_OUT_OF_MEMORY(error);
    json_t *ids = pace_json_at(*whole, "model.vocab");
    static const char *const keys[] = {"cls_token", "sep_token"};
    const char *tokens[2];
    for (int i = 0; i < 2; i++) {
        const pace_cell token = pace_config_content(json_object_get(config, keys[i]));
        if (!json_object_get(ids, tokens[i] = token.text))
            return PACE_FAIL(error, PACE_ERROR_INPUT, "%s lacks the %s, %s", path, keys[i],
                             pace_cell_quote(token).text);
    }
    pace_json_set(whole, "post_processor",
                  json_pack("{ss s[sO] s[sO]}", "type", type, "cls", tokens[0],
                            json_object_get(ids, tokens[0]), "sep", tokens[1],
                            json_object_get(ids, tokens[1])));
    return *whole ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

pace_status pace_describe_word_list(json_t **out, const char *path, json_t *config,
                                    pace_error *error) {
    PACE_TRY(apply_defaults(config, "berttokenizer distilberttokenizer electratokenizer",
                            json_pack("{ssssssssss}", "unk_token", "[UNK]", "sep_token", "[SEP]",
                                      "pad_token", "[PAD]", "cls_token", "[CLS]", "mask_token",
                                      "[MASK]"),
                            path, error));
    json_t *lines = NULL;
    PACE_TRY(read_lines(&lines, path, error));
    json_t *ids = json_object();
    for (size_t i = 0; i < json_array_size(lines); i++)
        pace_json_set(&ids, json_string_value(json_array_get(lines, i)),
                      json_integer((json_int_t)i));
    json_decref(lines);
    *out = json_pack("{s{ss} s{ss} s{ss ss so}}", "normalizer", "type", "BertNormalizer",
                     "pre_tokenizer", "type", "BertPreTokenizer", "model", "type", "WordPiece",
                     "unk_token", pace_config_content(json_object_get(config, "unk_token")).text,
                     "vocab", ids);
    return add_template(out, "BertProcessing", config, path, error);
}

pace_status pace_describe_merges(json_t **out, const char *path, const char *merges_path,
                                 json_t *config, pace_error *error) {
    PACE_TRY(apply_defaults(config, "robertatokenizer",
                            json_pack("{ssssssssssssss}", "bos_token", "<s>", "eos_token", "</s>",
                                      "unk_token", "<unk>", "sep_token", "</s>", "pad_token",
                                      "<pad>", "cls_token", "<s>", "mask_token", "<mask>"),
                            path, error));
    json_t *ids = NULL, *merges = NULL;
    pace_status status = pace_json_read(&ids, path, error);
    if (status == PACE_OK)
        status = read_lines(&merges, merges_path, error);
    if (status == PACE_OK) {
        if (strncmp(pace_setting_text(json_array_get(merges, 0)).text, "#version", 8) == 0)
            json_array_remove(merges, 0);
        *out = json_pack("{s{ss sb} s{ss sO sO}}", "pre_tokenizer", "type", "ByteLevel",
                         "add_prefix_space", false, "model", "type", "BPE", "vocab", ids, "merges",
                         merges);
        status = add_template(out, "RobertaProcessing", config, path, error);
    }
    json_decref(ids);
    json_decref(merges);
    return status;
}

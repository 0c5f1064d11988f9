#include "io/tokenizer/folder.h"

#include "io/tokenizer/bare.h"
#include "io/tokenizer/config.h"

#include <stdlib.h>

static const char config_name[] = "tokenizer_config.json";

/* Transformers writes a model_max_length of 10^30 for "none", which no integer of jansson's holds.
 * No whole number is needed from that file. */
static pace_status read_with_reals(json_t **out, const char *path, pace_error *error) {
    char *text = NULL;
    PACE_TRY(pace_text_read(&text, path, error));
    pace_status status =
        pace_json_load(out, pace_cell_of(text), JSON_DECODE_INT_AS_REAL, NULL, error);
    if (status == PACE_OK && !*out)
        status = pace_json_parse(out, text, path, error);
    free(text);
    return status;
}

/* `*out` stays NULL where the folder has no such file. */
static pace_status read_object(json_t **out, const char *folder, const char *name,
                               pace_error *error) {
    pace_path path;
    PACE_TRY(pace_path_format(&path, error, "%s/%s", folder, name));
    if (!pace_path_exists(path.text))
        return PACE_OK;
    PACE_TRY(strcmp(name, config_name) == 0 ? read_with_reals(out, path.text, error)
                                            : pace_json_read(out, path.text, error));
    return json_is_object(*out)
               ? PACE_OK
               : PACE_FAIL(error, PACE_ERROR_INPUT, "%s must hold a JSON object", path.text);
}

static pace_status number_added_tokens(json_t *config, json_t *ids, pace_error *error) {
    json_t *numbered = json_object(), *id = NULL;
    const char *content = NULL;
    if (json_object_set_new(config, "added_tokens_decoder", numbered) != 0)
        return PACE_OUT_OF_MEMORY(error);
    json_object_foreach(ids, content, id) {
        char key[16];
        snprintf(key, sizeof key, "%d", pace_setting_id(id));
        if (pace_setting_id(id) < 0 || json_object_get(numbered, key))
            return PACE_FAIL(error, PACE_ERROR_INPUT, "added_tokens.json: %s has no id of its own",
                             pace_cell_quote(pace_cell_of(content)).text);
        if (json_object_set_new(numbered, key, json_pack("{ss}", "content", content)) != 0)
            return PACE_OUT_OF_MEMORY(error);
    }
    return PACE_OK;
}

/* Before "added_tokens_decoder", two more files held what it holds. tokenizer.json has its own
 * list of added tokens. */
static pace_status merge_older_files(json_t *config, const char *folder, bool bare,
                                     pace_error *error) {
    if (json_object_get(config, "added_tokens_decoder"))
        return PACE_OK;
    json_t *specials = NULL, *ids = NULL;
    pace_status status = read_object(&specials, folder, "special_tokens_map.json", error);
    if (status == PACE_OK && specials && json_object_update(config, specials) != 0)
        status = PACE_OUT_OF_MEMORY(error);
    if (status == PACE_OK && bare)
        status = read_object(&ids, folder, "added_tokens.json", error);
    if (status == PACE_OK)
        status = number_added_tokens(config, ids, error);
    json_decref(specials);
    json_decref(ids);
    return status;
}

static pace_status explain_absence(const char *folder, pace_error *error) {
    static const char *const models[] = {"spiece.model", "sentencepiece.bpe.model",
                                         "sentencepiece.model", "spm.model", "tokenizer.model"};
    for (size_t i = 0; i < PACE_COUNT(models); i++)
        if (pace_folder_holds(folder, models[i]))
            return PACE_FAIL(
                error, PACE_ERROR_INPUT,
                "%s has only a SentencePiece model, %s. To convert it to tokenizer.json, install "
                "transformers, sentencepiece and protobuf, and run in that folder: python -c "
                "\"import transformers; "
                "transformers.AutoTokenizer.from_pretrained('.').save_pretrained('.')\"",
                folder, models[i]);
    return PACE_FAIL(error, PACE_ERROR_INPUT,
                     "%s holds no tokenizer: it needs tokenizer.json, vocab.txt, or vocab.json "
                     "with merges.txt",
                     folder);
}

static pace_status describe_bare(json_t **out, pace_path *source, const char *folder,
                                 json_t *config, pace_error *error) {
    PACE_TRY(pace_path_format(source, error, "%s/vocab.txt", folder));
    if (pace_path_exists(source->text))
        return pace_describe_word_list(out, source->text, config, error);
    pace_path merges;
    PACE_TRY(pace_path_format(source, error, "%s/vocab.json", folder));
    PACE_TRY(pace_path_format(&merges, error, "%s/merges.txt", folder));
    if (pace_path_exists(source->text) && pace_path_exists(merges.text))
        return pace_describe_merges(out, source->text, merges.text, config, error);
    return explain_absence(folder, error);
}

static pace_status describe(json_t **out, pace_path *source, const char *folder, json_t **config,
                            pace_error *error) {
    PACE_TRY(pace_path_format(source, error, "%s/tokenizer.json", folder));
    PACE_TRY(read_object(config, folder, config_name, error));
    PACE_TRY(read_object(out, folder, "tokenizer.json", error));
    const bool bare = !*out;
    if (!bare && !*config)
        return PACE_OK;
    if (!*config)
        *config = json_object();
    PACE_TRY(merge_older_files(*config, folder, bare, error));
    if (bare)
        PACE_TRY(describe_bare(out, source, folder, *config, error));
    pace_error fault;
    const pace_status status = pace_config_apply(*out, *config, &fault);
    if (status != PACE_OK)
        pace_error_set(error, "%s/%s: %s", folder, config_name, fault.message);
    return status;
}

pace_status pace_tokenizer_describe(json_t **out, pace_path *source, const char *folder,
                                    pace_error *error) {
    json_t *config = NULL;
    *out = NULL;
    const pace_status status = describe(out, source, folder, &config, error);
    json_decref(config);
    return status;
}

#include "runs/masking.h"

#include "io/json.h"
#include "io/secrets.h"
#include "io/shell.h"

#include <stdio.h>
#include <stdlib.h>

/* The functions that give a value give a new reference, or NULL when memory runs out. */

/* Takes over `text`, which is `string` after masking. */
static json_t *renewed(json_t *string, char *text) {
    json_t *result = !text                                          ? NULL
                     : strcmp(text, json_string_value(string)) == 0 ? json_incref(string)
                                                                    : pace_json_name(text);
    free(text);
    return result;
}

/* Members whose keys are among `skipped` stay as they are. jansson's parser bounds the depth. */
static json_t *masked_value(json_t *value, const char *skipped) { // NOLINT(misc-no-recursion)
    if (json_is_string(value))
        return renewed(value, pace_mask_text(json_string_value(value)));
    json_t *result = json_is_array(value)    ? json_array()
                     : json_is_object(value) ? json_object()
                                             : json_incref(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        pace_json_push(&result, masked_value(json_array_get(value, i), NULL));
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(value, key, member) {
        const bool stays = skipped && pace_cell_is_one_of(pace_cell_of(key), skipped);
        pace_json_set(&result, key, stays ? json_incref(member) : masked_value(member, NULL));
    }
    return result;
}

static json_t *masked_words(const json_t *words) {
    const size_t count = json_array_size(words);
    const char **plain = calloc(count + 1, sizeof *plain);
    for (size_t i = 0; plain && i < count; i++) {
        const char *word = json_string_value(json_array_get(words, i));
        plain[i] = word ? word : "";
    }
    char **masked = plain ? pace_mask_words(plain) : NULL;
    json_t *result = pace_words_json((const char *const *)masked);
    pace_words_free(masked);
    free(plain);
    return result;
}

/* A line that we quoted is masked word by word and quoted anew, since one secret needs quotes where
 * another does not. */
static json_t *masked_line(json_t *line) {
    PACE_AUTO_FREE char **words = pace_shell_split(json_string_value(line));
    PACE_AUTO_FREE char *joined = words ? pace_shell_join((const char *const *)words) : NULL;
    if (!joined)
        return NULL;
    if (strcmp(joined, json_string_value(line)) != 0)
        return masked_value(line, NULL);
    char **masked = pace_mask_words((const char *const *)words);
    json_t *result = renewed(line, masked ? pace_shell_join((const char *const *)masked) : NULL);
    pace_words_free(masked);
    return result;
}

/* Where `text` stands in `word` from `from` on, and not as a part of a longer name; or NULL. */
static const char *find_whole(const char *word, const char *from, const char *text) {
    const size_t length = strlen(text);
    for (const char *at = from; length > 0 && (at = strstr(at, text)); at++)
        if ((at == word || !pace_is_alphanumeric(at[-1])) && !pace_is_alphanumeric(at[length]))
            return at;
    return NULL;
}

/* 2 if a word holds `text` as a whole, 1 if only within a longer name, and else 0. */
static int presence(const json_t *words, const char *text) {
    int most = 0;
    for (size_t i = 0; i < json_array_size(words) && most < 2; i++) {
        const char *word = json_string_value(json_array_get(words, i));
        if (word && strstr(word, text))
            most = find_whole(word, word, text) ? 2 : 1;
    }
    return most;
}

static json_t *masked_part(const char *text, const char *start, const char *end) {
    return json_sprintf("%.*s" PACE_MASK "%s", (int)(start - text), text, end);
}

/* A short secret is masked only where it stands alone, since it may be part of any word by chance.
 */
static const char *find_secret(const char *word, const char *from, const char *secret) {
    return strlen(secret) > strlen(PACE_MASK) ? strstr(from, secret)
                                              : find_whole(word, from, secret);
}

static bool mask_in_words(json_t *words, const char *secret) {
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        for (const char *at = word; word && (at = find_secret(word, at, secret));) {
            const size_t done = (size_t)(at - word) + strlen(PACE_MASK);
            if (json_array_set_new(words, i, masked_part(word, at, at + strlen(secret))) != 0)
                return false;
            word = json_string_value(json_array_get(words, i));
            at = word + done;
        }
    }
    return true;
}

/* An earlier release named a run's folder after every swept value: 001-train-NAME=VALUE. */
static bool mask_in_folder_name(json_t *source, const char *name) {
    char lead[64];
    snprintf(lead, sizeof lead, "-%s=", name);
    const char *path = pace_json_text_at(source, "path"), *at = path ? strstr(path, lead) : NULL;
    return !at || json_object_set_new(
                      source, "path",
                      masked_part(path, at + strlen(lead), strchrnul(at + strlen(lead), '/'))) == 0;
}

/* A swept value is a secret by its own name or form, or by the place that it took in the command:
 * it is then missing from the masked words. */
static bool mask_setting(json_t *masked, const char *name, json_t *value,
                         const json_t *plain_words) {
    json_t *settings = json_object_get(masked, "settings"),
           *words = pace_json_at(masked, "command.words");
    char number[24];
    snprintf(number, sizeof number, "%lld", json_integer_value(value));
    const char *text = json_is_integer(value) ? number : json_string_value(value);
    if (!text || strcmp(name, "jobs") == 0)
        return true;
    if (strcmp(name, "command") == 0)
        return !json_is_string(value) ||
               json_object_set_new(settings, name, masked_line(value)) == 0;
    const char *shown =
        json_is_string(value) ? json_string_value(json_object_get(settings, name)) : text;
    const bool is_secret =
        pace_is_secret(name, text) || presence(words, shown) < presence(plain_words, text);
    if (is_secret && (json_object_set_new(settings, name, json_string(PACE_MASK)) != 0 ||
                      !mask_in_words(words, text)))
        return false;
    return json_equal(value, json_object_get(settings, name)) ||
           mask_in_folder_name(json_object_get(masked, "source"), name);
}

bool pace_record_mask(json_t *record) {
    /* The larger part of a record describes the machine, the data and the measurements. */
    static const char measured[] = "history machine energy gpus seconds quality data";
    const json_t *words = pace_json_at(record, "command.words");
    json_auto_t *masked = masked_value(record, measured);
    bool done =
        masked && (!json_is_array(words) || json_object_set_new(json_object_get(masked, "command"),
                                                                "words", masked_words(words)) == 0);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(record, "settings"), name, value) {
        done = done && mask_setting(masked, name, value, words);
    }
    return done && json_object_update(record, masked) == 0;
}

json_t *pace_settings_masked(json_t *settings) {
    json_auto_t *record = json_pack("{so}", "settings", settings);
    return pace_record_mask(record) ? json_incref(json_object_get(record, "settings")) : NULL;
}

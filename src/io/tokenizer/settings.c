#include "io/tokenizer/settings.h"

pace_cell pace_setting_text(const json_t *value) {
    return pace_cell_of(json_is_string(value) ? json_string_value(value) : "");
}

static int32_t whole_number(const json_t *value, int32_t highest) {
    const json_int_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    return number >= 0 && number <= highest ? (int32_t)number : -1;
}

int32_t pace_setting_id(const json_t *value) {
    return whole_number(value, PACE_HIGHEST_TOKEN_ID);
}

static bool is_off(const json_t *value) {
    return json_is_false(value) || (json_is_number(value) && json_number_value(value) == 0) ||
           (json_is_string(value) && json_string_length(value) == 0);
}

/* What the value should have been; NULL if it was. */
static const char *store(const pace_setting *setting, json_t *value) {
    if (setting->flag) {
        *setting->flag = json_is_true(value);
        return json_is_boolean(value) ? NULL : "true or false";
    }
    if (setting->number) {
        *setting->number = whole_number(value, INT32_MAX);
        return *setting->number >= 0 ? NULL : "a whole number from 0 to 2,147,483,647";
    }
    if (setting->text) {
        *setting->text = pace_setting_text(value);
        return json_is_string(value) ? NULL : "a string";
    }
    if (setting->list) {
        *setting->list = value;
        return json_is_array(value) ? NULL : "a list";
    }
    if (setting->object) {
        *setting->object = value;
        return json_is_object(value) ? NULL : "an object";
    }
    return !setting->off || is_off(value) ? NULL : "null, since it is not supported";
}

static bool is_among(const char *name, const pace_setting *settings) {
    for (; settings->name; settings++)
        if (strcmp(settings->name, name) == 0)
            return true;
    return strcmp(name, "type") == 0;
}

pace_status pace_settings_read(json_t *part, const char *what, const pace_setting *settings,
                               pace_error *error) {
    if (!json_is_object(part))
        return PACE_FAIL(error, PACE_ERROR_INPUT, "%s must be an object", what);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(part, name, value) {
        if (!is_among(name, settings))
            return PACE_FAIL(error, PACE_ERROR_INPUT, "%s has the setting %s, which is not known",
                             what, pace_cell_quote(pace_cell_of(name)).text);
    }
    for (; settings->name; settings++) {
        value = json_object_get(part, settings->name);
        const bool absent = !value || json_is_null(value);
        if (absent && settings->required)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "%s lacks \"%s\"", what, settings->name);
        const char *wanted = absent ? NULL : store(settings, value);
        if (wanted)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "\"%s\" of %s must be %s", settings->name,
                             what, wanted);
    }
    return PACE_OK;
}

bool pace_part_is(const json_t *part, const char *type) {
    return strcmp(pace_setting_text(json_object_get(part, "type")).text, type) == 0;
}

pace_status pace_part_refuse(const json_t *part, const char *what, pace_error *error) {
    const pace_cell type = pace_setting_text(json_object_get(part, "type"));
    if (type.length == 0)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "the %s lacks \"type\"", what);
    return PACE_FAIL(error, PACE_ERROR_INPUT, "the %s %s is not supported", what,
                     pace_cell_quote(type).text);
}

pace_status pace_parts_read(json_t *part, const char *key, pace_part_reader *read, void *into,
                            pace_error *error) {
    if (!part || json_is_null(part))
        return PACE_OK;
    if (!pace_part_is(part, "Sequence"))
        return read(into, part, error);
    json_t *members = NULL;
    PACE_TRY(pace_settings_read(part, "Sequence",
                                PACE_SETTINGS({key, .list = &members, .required = true}), error));
    for (size_t i = 0; i < json_array_size(members); i++) /* jansson limits the depth */
        PACE_TRY(pace_parts_read(json_array_get(members, i), key, read, into, error));
    return PACE_OK;
}

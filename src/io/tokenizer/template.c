/* The "post_processor" of tokenizer.json: where the special tokens stand round the texts. */
#include "io/tokenizer/state.h"

enum { A = PACE_TEMPLATE_A, B = PACE_TEMPLATE_B };

typedef struct reading {
    pace_template *templates;
    int32_t size;
    bool found;
} reading;

static pace_status read_id(const reading *work, const json_t *value, pace_cell name, int32_t *id,
                           pace_error *error) {
    *id = pace_setting_id(value);
    if (*id < 0 || *id >= work->size)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "the post_processor's token %s has no id within the vocabulary",
                         pace_cell_quote(name).text);
    return PACE_OK;
}

/* BertProcessing and RobertaProcessing give each of their two tokens as [text, id]. */
static pace_status read_fixed(const reading *work, json_t *part, pace_error *error) {
    json_t *opening = NULL, *closing = NULL;
    int32_t cls = 0, sep = 0;
    PACE_TRY(pace_settings_read(part, "the post_processor",
                                PACE_SETTINGS({"cls", .list = &opening, .required = true},
                                              {"sep", .list = &closing, .required = true},
                                              {"trim_offsets"}, {"add_prefix_space"}),
                                error));
    PACE_TRY(read_id(work, json_array_get(opening, 1),
                     pace_setting_text(json_array_get(opening, 0)), &cls, error));
    PACE_TRY(read_id(work, json_array_get(closing, 1),
                     pace_setting_text(json_array_get(closing, 0)), &sep, error));
    work->templates[0] = (pace_template){{{cls}, {A}, {sep}}, 3};
    work->templates[1] = pace_part_is(part, "BertProcessing")
                             ? (pace_template){{{cls}, {A}, {sep}, {B, 1}, {sep, 1}}, 5}
                             : (pace_template){{{cls}, {A}, {sep}, {sep}, {B}, {sep}}, 6};
    return PACE_OK;
}

static pace_status add_item(pace_template *template, int32_t id, int32_t type, pace_error *error) {
    if (template->count == PACE_MAX_TEMPLATE_ITEMS)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "a template has more than %d items",
                         PACE_MAX_TEMPLATE_ITEMS);
    if (type > UINT8_MAX)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "a template's \"type_id\" is above %d",
                         UINT8_MAX);
    template->items[template->count++] = (pace_template_item){id, (uint8_t)type};
    return PACE_OK;
}

static pace_status read_item(const reading *work, pace_template *template, json_t *item,
                             const json_t *specials, pace_error *error) {
    json_t *text = NULL, *special = NULL, *ids = NULL;
    pace_cell name = pace_cell_of("");
    int32_t type = 0, id = 0;
    PACE_TRY(pace_settings_read(
        item, "a template's item",
        PACE_SETTINGS({"Sequence", .object = &text}, {"SpecialToken", .object = &special}), error));
    PACE_TRY(pace_settings_read(
        text ? text : special, "a template's Sequence or SpecialToken",
        PACE_SETTINGS({"id", .text = &name, .required = true}, {"type_id", .number = &type}),
        error));
    if (text && pace_cell_is_one_of(name, "a b"))
        return add_item(template, pace_cell_is_one_of(name, "a") ? A : B, type, error);
    json_t *entry = text ? NULL : json_object_get(specials, name.text);
    if (!entry)
        return PACE_FAIL(error, PACE_ERROR_INPUT, "a template names %s, which is not defined",
                         pace_cell_quote(name).text);
    PACE_TRY(pace_settings_read(
        entry, "a template's special token",
        PACE_SETTINGS({"ids", .list = &ids, .required = true}, {"id"}, {"tokens"}), error));
    for (size_t i = 0; i < json_array_size(ids); i++) {
        PACE_TRY(read_id(work, json_array_get(ids, i), name, &id, error));
        PACE_TRY(add_item(template, id, type, error));
    }
    return PACE_OK;
}

static int count_of(const pace_template *template, int32_t id) {
    int count = 0;
    for (int i = 0; i < template->count; i++)
        count += template->items[i].id == id;
    return count;
}

static pace_status read_spelled_out(const reading *work, json_t *part, pace_error *error) {
    json_t *lists[2] = {NULL, NULL}, *specials = NULL;
    PACE_TRY(pace_settings_read(part, "TemplateProcessing",
                                PACE_SETTINGS({"single", .list = &lists[0], .required = true},
                                              {"pair", .list = &lists[1], .required = true},
                                              {"special_tokens", .object = &specials}),
                                error));
    for (int pair = 0; pair < 2; pair++) {
        pace_template *template = &work->templates[pair];
        template->count = 0;
        for (size_t i = 0; i < json_array_size(lists[pair]); i++)
            PACE_TRY(read_item(work, template, json_array_get(lists[pair], i), specials, error));
        if (count_of(template, A) != 1 || count_of(template, B) != pair)
            return PACE_FAIL(error, PACE_ERROR_INPUT, "the template %s",
                             pair ? "\"pair\" must hold A once and B once"
                                  : "\"single\" must hold A once, and no B");
    }
    return PACE_OK;
}

static pace_status read_processor(void *into, json_t *part, pace_error *error) {
    reading *work = into;
    if (pace_part_is(part, "ByteLevel")) /* it only moves offsets */
        return pace_settings_read(
            part, "ByteLevel", PACE_SETTINGS({"add_prefix_space"}, {"trim_offsets"}, {"use_regex"}),
            error);
    const bool spelled_out = pace_part_is(part, "TemplateProcessing");
    if (!spelled_out && !pace_part_is(part, "BertProcessing") &&
        !pace_part_is(part, "RobertaProcessing"))
        return pace_part_refuse(part, "post_processor", error);
    if (work->found)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "a post_processor with two templates is not supported");
    work->found = true;
    return spelled_out ? read_spelled_out(work, part, error) : read_fixed(work, part, error);
}

pace_status pace_templates_read(pace_template templates[2], json_t *part, int32_t size,
                                pace_error *error) {
    templates[0] = (pace_template){{{A}}, 1};
    templates[1] = (pace_template){{{A}, {B, 1}}, 2};
    return pace_parts_read(part, "processors", read_processor, &(reading){templates, size}, error);
}

#include "models/bert/config.h"

#include "io/json.h"

#include <math.h>
#include <string.h>

enum { MAX_LAYERS = 1024, MAX_WIDTH = 1 << 16, MAX_ROWS = 1 << 24, MAX_TOKENS = 1 << 14 };

static double share_of(pace_config_reader *from, pace_config_key key) {
    const json_t *value = pace_config_value(from, key.name);
    const double number = value ? json_number_value(value) : key.usual;
    if (value && !(json_is_number(value) && number >= 0 && (float)number < 1))
        pace_config_refuse(from, key.name, "it must be from 0 to below 1");
    return number;
}

static pace_function function_of(pace_config_reader *from, const char *key) {
    static const struct {
        const char *name;
        pace_function function;
    } known[] = {{"gelu", PACE_GELU},
                 {"gelu_python", PACE_GELU},
                 {"gelu_new", PACE_GELU_BY_TANH},
                 {"gelu_fast", PACE_GELU_BY_TANH},
                 {"gelu_pytorch_tanh", PACE_GELU_BY_TANH},
                 {"relu", PACE_RELU}};
    const char *name =
        pace_config_value(from, key) ? json_string_value(pace_config_value(from, key)) : "gelu";
    for (size_t i = 0; name && i < PACE_COUNT(known); i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].function;
    pace_config_refuse(from, key, "Paceline has gelu, gelu_new and relu");
    return PACE_GELU;
}

static void check_fixed(pace_config_reader *from) {
    static const char *const fixed[][3] = {
        /* the key, its one value, and the family for which it holds */
        {"position_embedding_type", "\"absolute\""},
        {"is_decoder", "false"},
        {"add_cross_attention", "false"},
        {"pruned_heads", "{}"},
        {"quantization_config", "null"},
        {"auto_map", "null"},
        {"attn_type", "\"bi\"", "xlnet"},
        {"bi_data", "false", "xlnet"},
        {"summary_type", "\"last\"", "xlnet"},
        {"summary_use_proj", "true", "xlnet"},
        {"summary_activation", "\"tanh\"", "xlnet"},
        {"summary_proj_to_labels", "false", "xlnet"},
    };
    for (size_t i = 0; i < PACE_COUNT(fixed); i++) {
        /* To Transformers, a null turns a part of XLNet off. */
        const json_t *value = fixed[i][2] && strcmp(fixed[i][1], "false") != 0
                                  ? json_object_get(from->json, fixed[i][0])
                                  : pace_config_value(from, fixed[i][0]);
        if (!value ||
            (fixed[i][2] && strcmp(fixed[i][2], pace_json_text_at(from->json, "model_type")) != 0))
            continue;
        pace_config_require_of(from, fixed[i][0], value, fixed[i][1]);
    }
}

static void read_sizes(pace_config_reader *from, pace_bert_config *config) {
    const pace_bert_family *family = config->family;
    const pace_bert_keys *keys = family->keys;
    config->shape.width = pace_config_count(from, keys->width, 2, MAX_WIDTH);
    config->shape.inner_width = pace_config_count(from, keys->inner_width, 1, MAX_WIDTH);
    config->shape.heads = pace_config_count(from, keys->heads, 1, MAX_WIDTH);
    config->layers = pace_config_count(from, keys->layers, 1, MAX_LAYERS);
    config->vocabulary = pace_config_count(from, keys->vocabulary, 1, MAX_ROWS);
    config->positions = pace_config_count(from, keys->positions, 1, MAX_ROWS);
    config->types = pace_config_count(from, keys->types, 1, UINT8_MAX);
    config->pad = pace_config_count(from, keys->pad, family->positions_follow_pad ? 0 : -1,
                                    config->vocabulary - 1);
    config->longest = config->positions - (family->positions_follow_pad ? config->pad + 1 : 0);
    config->longest = family->relative ? MAX_TOKENS : pace_min(config->longest, MAX_TOKENS);
    if (family->relative)
        config->farthest =
            pace_max(pace_config_count(from, (pace_config_key){"clamp_len", -1}, -1, MAX_ROWS), 0);
    if (config->shape.width % config->shape.heads != 0)
        pace_config_refuse(from, keys->heads.name, "the width must be a multiple of it");
    if (family->relative && config->shape.width % 2 != 0)
        pace_config_refuse(from, keys->width.name, "it must be even");
    if (config->longest < 1)
        pace_config_refuse(from, keys->positions.name, "positions begin after the pad token's id");
}

static void read_dropouts(pace_config_reader *from, pace_bert_config *config) {
    const pace_bert_family *family = config->family;
    const double usual = share_of(from, family->keys->dropout),
                 head = share_of(from, family->keys->head_dropout);
    pace_bert_config_set_dropout(config, usual);
    config->shape.weight_dropout = share_of(from, family->keys->weight_dropout);
    config->head_dropout = head < 0 ? usual : head;
    if (family->drops_before_pooling)
        config->pooling_dropout = config->head_dropout;
    if (family->relative) /* two dropouts in a row equal one of a higher rate */
        config->pooling_dropout +=
            (1 - usual) * share_of(from, (pace_config_key){"summary_first_dropout", 0});
}

void pace_bert_config_set_dropout(pace_bert_config *config, double rate) {
    const pace_bert_family *family = config->family;
    config->embedding_dropout = config->head_dropout = rate;
    config->shape.weight_dropout = config->shape.output_dropout = rate;
    config->shape.attention_dropout = family->drops_attention ? rate : 0;
    config->shape.inner_dropout = family->relative ? rate : 0;
    config->pooling_dropout = family->drops_before_pooling || family->relative ? rate : 0;
}

static int64_t classes_of(pace_config_reader *from) {
    const char *architecture =
        json_string_value(json_array_get(pace_config_value(from, "architectures"), 0));
    if (architecture && !strstr(architecture, "ForSequenceClassification"))
        return 0;
    const int64_t named = (int64_t)json_object_size(pace_config_value(from, "id2label"));
    return named ? named : pace_config_count(from, (pace_config_key){"num_labels", 2}, 0, MAX_ROWS);
}

pace_status pace_bert_config_read(pace_bert_config *config, const json_t *json, const char *path,
                                  pace_error *error) {
    pace_config_reader from = {json, path, PACE_OK, error};
    const char *type = pace_json_text_at(json, "model_type");
    *config = (pace_bert_config){type ? pace_bert_family_find(type) : NULL};
    if (!config->family) {
        pace_config_refuse(&from, "model_type",
                           "Paceline has bert, roberta, xlm-roberta, distilbert and xlnet");
        return PACE_ERROR_INPUT;
    }
    check_fixed(&from);
    read_sizes(&from, config);
    read_dropouts(&from, config);
    config->shape.relative = config->family->relative;
    config->shape.function = function_of(&from, config->family->keys->function);
    config->shape.epsilon = share_of(&from, config->family->keys->epsilon);
    config->deviation = share_of(&from, (pace_config_key){"initializer_range", 0.02});
    config->classes = classes_of(&from);
    return from.status;
}

json_t *pace_bert_config_for(const json_t *json, const pace_bert_family *family,
                             const char *const *classes, int64_t count) {
    static const char *const outdated[] = {
        "_name_or_path",        "num_labels",  "_num_labels", "finetuning_task",
        "transformers_version", "torch_dtype", "dtype"};
    json_t *copy = json_deep_copy(json), *names = json_object(), *numbers = json_object();
    for (size_t i = 0; i < PACE_COUNT(outdated); i++)
        json_object_del(copy, outdated[i]);
    for (int64_t i = 0; i < count; i++) {
        char key[24];
        snprintf(key, sizeof key, "%lld", (long long)i);
        pace_json_set(&names, key, json_string(classes[i]));
        pace_json_set(&numbers, classes[i], json_integer(i));
    }
    pace_json_merge(&copy, json_pack("{s[s] ss so so}", "architectures", family->architecture,
                                     "problem_type", "single_label_classification", "id2label",
                                     names, "label2id", numbers));
    return copy;
}

/* Finds a model, and opens it as what its configuration says it is. */
#include "inference/classifier/predictor.h"

#include "io/hub/hub.h"
#include "io/json.h"
#include "meter/machine.h"
#include "models/config_reader.h"
#include "models/options.h"
#include "ops/team.h"

#include <stdlib.h>

enum { MOST_FILES = 16 };

/* Which files a model on the hub needs is known only once its config.json is here. */
static pace_status find_model(pace_path *folder, pace_predictor *predictor, const char *model,
                              pace_error *error) {
    const char *files[MOST_FILES] = {pace_resnet_files[0]};
    for (int i = 0; pace_bert_tokenizer_files[i]; i++)
        files[i + 1] = pace_bert_tokenizer_files[i];
    pace_path path;
    json_t *config = NULL;
    PACE_TRY(pace_hub_find(folder, model, files, predictor->monitor, error));
    PACE_TRY(pace_path_format(&path, error, "%s/config.json", folder->text));
    PACE_TRY(pace_json_read(&config, path.text, error));
    predictor->is_image_model = pace_is_image_config(config);
    json_decref(config);
    return PACE_OK;
}

/* A class without a name is called as its own library calls it. */
static pace_status name_classes(pace_predictor *predictor, pace_error *error) {
    const pace_stored_resnet *image = &predictor->image.source;
    const int64_t count =
        predictor->is_image_model ? image->config.classes : predictor->text.source.config.classes;
    const char *prefix = predictor->is_image_model && !image->transformers ? "" : "LABEL_";
    predictor->classes = pace_allocate(count, sizeof *predictor->classes, "the classes", error);
    for (int64_t i = 0; predictor->classes && i < count; i++) {
        const char *name = predictor->is_image_model
                               ? pace_stored_resnet_class(image, i)
                               : pace_config_class_name(predictor->text.source.json, i);
        predictor->classes[i] =
            name ? name : pace_pool_format(&predictor->names, "%s%lld", prefix, (long long)i);
    }
    return predictor->classes && !predictor->names.exhausted ? PACE_OK : PACE_OUT_OF_MEMORY(error);
}

static pace_status build(pace_predictor *predictor, const char *model,
                         const pace_predictor_options *given, pace_error *error) {
    pace_predictor_options options;
    pace_path folder;
    pace_predictor_setup setup = {model, folder.text};
    PACE_TRY(pace_options_copy(&options, sizeof options, given, error));
    PACE_TRY(pace_isa_choose(&setup.isa, error));
    PACE_TRY(pace_check_hardware(options.threads, options.precision, setup.isa, error));
    predictor->monitor = options.monitor;
    setup.threads =
        (int)(options.threads ? options.threads
                              : pace_min(pace_machine_describe().cores, PACE_MOST_THREADS));
    setup.bf16 = options.precision == PACE_PRECISION_BF16;
    setup.max_length = options.max_length;
    PACE_TRY(find_model(&folder, predictor, model, error));
    PACE_TRY((predictor->is_image_model ? pace_image_predictor_open
                                        : pace_text_predictor_open)(predictor, &setup, error));
    return name_classes(predictor, error);
}

pace_status pace_predictor_open(pace_predictor **out, const char *model,
                                const pace_predictor_options *options, pace_error *error) {
    if (!out || !model)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "`out` and `model` must not be NULL");
    pace_predictor *predictor = pace_allocate(1, sizeof *predictor, "the predictor", error);
    const pace_status status =
        predictor ? build(predictor, model, options, error) : PACE_ERROR_MEMORY;
    if (status != PACE_OK)
        pace_predictor_free(predictor);
    *out = status == PACE_OK ? predictor : NULL;
    return status;
}

void pace_predictor_free(pace_predictor *predictor) {
    if (!predictor)
        return;
    pace_bert_network_free(&predictor->text.network);
    pace_pretrained_free(&predictor->text.source);
    pace_resnet_network_free(&predictor->image.network);
    pace_stored_resnet_free(&predictor->image.source);
    pace_pool_free(&predictor->names);
    free(predictor->classes);
    free(predictor);
}

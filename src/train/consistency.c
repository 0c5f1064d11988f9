#include "train/consistency.h"

#include "io/digest.h"
#include "io/json.h"
#include "train/placement.h"

#include <stdlib.h>
#include <string.h>

json_t *pace_training_settings(const pace_training *training) {
    const pace_model *model = training->model;
    json_t *settings = json_pack("{sI ss sI sf}", "batch", (json_int_t)model->batch, "precision",
                                 pace_training_precision(training), "seed",
                                 (json_int_t)training->options.seed, "lr", model->learning_rate);
    pace_json_merge(&settings, json_incref(model->settings));
    return settings;
}

static void abbreviate(char *text, size_t size, const json_t *value) {
    PACE_AUTO_FREE char *whole = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    snprintf(text, size, "%s", whole ? whole : "none");
}

pace_difference pace_first_difference(json_t *first, const json_t *second) {
    pace_difference found = {NULL};
    json_t *value = NULL;
    json_object_foreach(first, found.key, value) {
        if (json_equal(value, json_object_get(second, found.key)))
            continue;
        abbreviate(found.first, sizeof found.first, value);
        abbreviate(found.second, sizeof found.second, json_object_get(second, found.key));
        break;
    }
    return found;
}

static ssize_t add_to_digest(void *digest, const char *bytes, size_t size) {
    pace_digest_add(digest, bytes, (int64_t)size);
    return (ssize_t)size;
}

/* The SHA-256 of the file that the model would be saved as. */
static pace_status digest_weights(char text[PACE_DIGEST_TEXT], pace_model *model,
                                  pace_error *error) {
    PACE_CLEANUP(pace_digest_free) pace_digest digest = {0};
    pace_writer file = {fopencookie(&digest, "w", (cookie_io_functions_t){.write = add_to_digest})};
    if (!file.stream)
        return PACE_OUT_OF_MEMORY(error);
    const pace_status status = pace_model_write(&file, model, false, json_object(), error);
    const bool failed = fclose(file.stream) != 0 || file.failure;
    PACE_TRY(status);
    return failed ? PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot hash the weights")
                  : pace_digest_end(&digest, text, error);
}

/* Fails with `status` and `message` unless the weights are rank 0's. */
static pace_status compare_weights(pace_training *training, pace_status status, const char *message,
                                   pace_error *error) {
    char own[PACE_DIGEST_TEXT] = "", first[PACE_DIGEST_TEXT];
    PACE_TRY(digest_weights(own, training->model, error));
    memcpy(first, own, sizeof own);
    pace_ranks_broadcast(training->ranks, first, sizeof first);
    return strcmp(own, first) == 0 ? PACE_OK : PACE_FAIL(error, status, "%s", message);
}

pace_status pace_check_weights_match(pace_training *training, pace_error *error) {
    if (!training->ranks)
        return PACE_OK;
    return compare_weights(training, PACE_ERROR_SYSTEM,
                           "its weights have drifted from rank 0's, which points to faulty memory "
                           "or to another build of Paceline; --resume goes on from rank 0's",
                           error);
}

/* All that decides which calls a rank makes, and the bits of its update. */
static json_t *facts_of(const pace_training *training) {
    const pace_train_options *options = &training->options;
    const pace_device_spec device = training->placement.device;
    json_auto_t *facts =
        json_pack("{ss ss ss ss sb sb sI sI sI sf}", "the release", pace_version(), "data_sha256",
                  training->model->data_sha256, "--device", device.cuda ? "cuda" : "cpu",
                  "PACELINE_ISA", pace_isa_name(device.isa), "PACELINE_EXCHANGE",
                  !pace_ranks_skip_exchange(training->ranks), "--resume", options->resume,
                  "--epochs", (json_int_t)options->epochs, "--steps", (json_int_t)options->steps,
                  "--patience", (json_int_t)options->patience, "--target", options->target);
    pace_json_set(&facts, "--eval-steps", json_integer(options->eval_steps));
    pace_json_set(&facts, "--no-probe", json_boolean(!training->model->probes));
    pace_json_merge(&facts, pace_training_settings(training));
    pace_json_merge(&facts, json_incref(training->model->data));
    return json_object_update_missing(facts, training->model->config) ? NULL : PACE_STEAL(facts);
}

/* Rank 0's `facts`; NULL after a failure. */
static json_t *main_rank_facts(pace_training *training, const json_t *facts) {
    size_t size = json_dumpb(facts, NULL, 0, JSON_COMPACT);
    pace_ranks_broadcast(training->ranks, &size, sizeof size);
    PACE_AUTO_FREE char *text = pace_allocate((int64_t)size, 1, "the settings", NULL);
    if (!text)
        return NULL;
    if (pace_ranks_is_main(training->ranks))
        json_dumpb(facts, text, size, JSON_COMPACT);
    pace_ranks_broadcast(training->ranks, text, size);
    return json_loadb(text, size, JSON_ALLOW_NUL, NULL);
}

pace_status pace_check_ranks_match(pace_training *training, pace_error *error) {
    if (!training->ranks)
        return PACE_OK;
    json_auto_t *own = facts_of(training);
    json_auto_t *first = own ? main_rank_facts(training, own) : NULL;
    if (!first)
        return PACE_OUT_OF_MEMORY(error);
    const pace_difference found = pace_first_difference(first, own);
    if (found.key)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "it has %s %s, and rank 0 has %s; all ranks need the same data and "
                         "settings",
                         found.key, found.second, found.first);
    return compare_weights(training, PACE_ERROR_INPUT,
                           "its first weights are not rank 0's; give all hosts the same copy of "
                           "the model",
                           error);
}

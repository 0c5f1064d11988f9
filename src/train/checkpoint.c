#include "train/checkpoint.h"

#include "base/memory.h"
#include "base/monitor.h"
#include "io/json.h"
#include "nn/parameters.h"
#include "train/placement.h"
#include "train/usage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { CHECKPOINT_FORMAT = 1 };

static const char state_key[] = "paceline_checkpoint";
static const char weights_only_state[] = "{\"format\":1,\"weights_only\":true}";

/* What a resumed run must share with its checkpoint. */
static json_t *identity_of(const pace_training *training) {
    return json_pack("{ss so sO sO}", "data_sha256", training->model->data_sha256, "settings",
                     pace_training_settings(training), "data", training->model->data, "config",
                     training->model->config);
}

static json_t *topology_of(const pace_training *training) {
    PACE_AUTO_FREE char *text = NULL;
    return pace_ranks_topology(&text, training->ranks, NULL) == PACE_OK ? pace_json_exact(text)
                                                                        : NULL;
}

static json_t *metadata_of(const pace_training *training) {
    const pace_loop *loop = &training->loop;
    pace_energy energy;
    pace_training_energy(training, &energy);
    PACE_CLEANUP(pace_record_free)
    pace_record usage = pace_record_new(PACE_KIND_TRAIN, PACE_RUN_INTERRUPTED);
    pace_training_usage(training, &usage);
    json_auto_t *state =
        json_pack("{si so}", "format", CHECKPOINT_FORMAT, "identity", identity_of(training));
    pace_json_set(&state, "defaults", json_integer(training->model->setup.defaults_v1 ? 1 : 2));
    pace_json_set(&state, "step", json_integer(loop->step));
    pace_json_set(&state, "samples", json_integer(loop->samples));
    pace_json_set(&state, "epoch_samples", json_integer(loop->losses.samples));
    pace_json_set(&state, "epoch_loss_sum", json_real(loop->losses.sum));
    pace_json_set(&state, "best_step", json_integer(loop->best_step));
    pace_json_set(&state, "best_score", json_real(loop->best_score));
    pace_json_set(&state, "stale", json_integer(loop->stale));
    pace_json_set(&state, "history", json_incref(loop->history));
    pace_json_set(&state, "train_seconds", json_real(loop->train_seconds));
    pace_json_set(&state, "seconds", json_real(pace_loop_seconds(loop)));
    pace_json_set(&state, "peak_bytes", pace_json_number(fmax(0, usage.peak_bytes)));
    pace_json_set(&state, "joules", pace_json_measured(energy.joules));
    pace_json_set(&state, "energy_parts", json_integer(energy.parts));
    pace_json_set(&state, "sizes", json_incref(training->sizes));
    pace_json_set(&state, "device", json_string(training->placement.name.text));
    pace_json_set(&state, "precisions", json_string(pace_training_precisions(training).text));
    pace_json_set(&state, "emulated", json_boolean(usage.system.emulated));
    pace_json_set(&state, "topology", topology_of(training));
    pace_json_set(&state, "schedule",
                  json_pack("{sI sI sf}", "steps", (json_int_t)loop->schedule.total, "start",
                            (json_int_t)loop->schedule.start, "start_share",
                            loop->schedule.start_share));
    PACE_AUTO_FREE char *text = usage.pool.exhausted ? NULL : pace_json_dump(state, JSON_COMPACT);
    return json_pack("{ss}", state_key, text);
}

pace_status pace_checkpoint_hold_best(pace_training *training, pace_error *error) {
    const pace_parameters *parameters = training->model->parameters;
    pace_device *device = parameters->device;
    if (!training->held_weights)
        training->held_weights =
            pace_allocate(parameters->size, sizeof(float), "the best weights", error);
    if (!training->held_weights)
        return PACE_ERROR_MEMORY;
    training->held_step = training->loop.step;
    device->backend->read(device, training->held_weights, parameters->weights,
                          parameters->size * (int64_t)sizeof(float));
    return pace_device_status(device, error);
}

/* Exchanges the held weights and the model's. */
static void swap_weights(pace_training *training) {
    const pace_parameters *parameters = training->model->parameters;
    pace_device *device = parameters->device;
    float piece[16384];
    for (int64_t at = 0; at < parameters->size; at += PACE_COUNT(piece)) {
        const int64_t bytes =
            pace_min(PACE_COUNT(piece), parameters->size - at) * (int64_t)sizeof(float);
        device->backend->read(device, piece, parameters->weights + at, bytes);
        device->backend->write(device, parameters->weights + at, training->held_weights + at,
                               bytes);
        memcpy(training->held_weights + at, piece, (size_t)bytes);
    }
}

static pace_status write_checkpoint(pace_training *training, int64_t step, bool weights_only,
                                    pace_error *error) {
    pace_writer file;
    PACE_TRY(pace_checkpoint_open(&file, training->folder.path.text, step, error));
    file.is_cold = true;
    json_t *metadata =
        weights_only ? json_pack("{ss}", state_key, weights_only_state) : metadata_of(training);
    return pace_writer_end(
        &file, pace_model_write(&file, training->model, !weights_only, metadata, error), error);
}

pace_status pace_checkpoint_save(pace_training *training, pace_error *error) {
    if (training->held_weights && training->held_step == training->loop.best_step) {
        swap_weights(training);
        const pace_status status = write_checkpoint(training, training->held_step, true, error);
        swap_weights(training);
        PACE_TRY(status);
    }
    free(PACE_STEAL(training->held_weights));
    PACE_TRY(write_checkpoint(training, training->loop.step, false, error));
    return pace_checkpoint_prune(&training->folder, training->loop.step, training->loop.best_step,
                                 error);
}

static pace_status compare_identities(const pace_training *training, const json_t *saved,
                                      pace_error *error) {
    const char *folder = training->folder.path.text;
    json_auto_t *now = identity_of(training);
    if (!now)
        return PACE_OUT_OF_MEMORY(error);
    if (!json_equal(json_object_get(saved, "data_sha256"), json_object_get(now, "data_sha256")))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "cannot resume %s: it was trained on other data (the SHA-256 differs)",
                         folder);
    pace_difference found =
        pace_first_difference(json_object_get(saved, "settings"), json_object_get(now, "settings"));
    if (!found.key)
        found = pace_first_difference(json_object_get(saved, "data"), json_object_get(now, "data"));
    if (found.key)
        return PACE_FAIL(
            error, PACE_ERROR_USAGE,
            "cannot resume %s: it has %s %s, not %s; give the flags that it began with", folder,
            found.key, found.first, found.second);
    if (!json_equal(json_object_get(saved, "config"), json_object_get(now, "config")))
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "cannot resume %s: it read the columns in another way; give the flags "
                         "that it began with",
                         folder);
    return PACE_OK;
}

static pace_short_text text_at(const json_t *state, const char *path) {
    pace_short_text text = {""};
    snprintf(text.text, sizeof text.text, "%s", pace_text_or_empty(pace_json_text_at(state, path)));
    pace_text_make_printable(text.text);
    return text;
}

static pace_saved_placement placement_of(const json_t *state) {
    return (pace_saved_placement){text_at(state, "device"),
                                  text_at(state, "identity.settings.precision")};
}

/* Weights and the optimiser's state are in fp32 either way, so a run can change its precision. */
static pace_status check_identity(pace_training *training, const json_t *state, pace_error *error) {
    pace_model *model = training->model;
    const json_t *saved = json_object_get(state, "identity");
    const pace_saved_placement earlier = placement_of(state);
    const bool leaves = pace_training_leaves_precision(training, earlier);
    const bool bf16 = training->options.precision == PACE_PRECISION_AUTO
                          ? !leaves && strcmp(earlier.precision.text, "bf16") == 0
                          : model->bf16;
    if (model->calls->adopt)
        PACE_TRY(model->calls->adopt(model, json_object_get(saved, "config"), bf16, error));
    if (leaves)
        json_object_del(json_object_get(saved, "settings"), "precision");
    return compare_identities(training, saved, error);
}

int64_t pace_first_ranks(const json_t *sizes) {
    return pace_max(1, json_integer_value(json_object_get(json_array_get(sizes, 0), "ranks")));
}

pace_status pace_training_add_size(pace_training *training, pace_error *error) {
    const pace_cluster *cluster = &training->cluster;
    json_t *sizes = training->sizes, *last = json_array_get(sizes, json_array_size(sizes) - 1);
    json_auto_t *size = json_pack("{si si ss}", "ranks", cluster->count, "hosts", cluster->hosts,
                                  "chip", cluster->chip);
    /* Older checkpoints name no chip. */
    const bool failed = (json_is_object(last) && json_object_update_missing(last, size)) ||
                        (!json_equal(size, last) && json_array_append(sizes, size));
    return failed ? PACE_OUT_OF_MEMORY(error) : PACE_OK;
}

_Static_assert(sizeof(json_int_t) == sizeof(int64_t), "json_unpack writes to int64_t members");

static int64_t count_at(const json_t *state, const char *path) {
    return json_integer_value(pace_json_at(state, path));
}

/* Older checkpoints count the steps that were taken before bf16 was left for fp32. */
static pace_short_text precisions_of(const json_t *state, int64_t step) {
    const int64_t bf16_steps = count_at(state, "bf16_steps");
    if (bf16_steps > 0)
        return bf16_steps < step ? (pace_short_text){"bf16+fp32"} : (pace_short_text){"bf16"};
    return json_object_get(state, "precisions") ? text_at(state, "precisions")
                                                : placement_of(state).precision;
}

static bool read_state(pace_training *training, json_t *state, int64_t step) {
    pace_loop *loop = &training->loop;
    json_t *history = NULL;
    if (json_unpack(state, "{sI sI sI sF sI sF sI so sF sF sI}", "step", &loop->step, "samples",
                    &loop->samples, "epoch_samples", &loop->losses.samples, "epoch_loss_sum",
                    &loop->losses.sum, "best_step", &loop->best_step, "best_score",
                    &loop->best_score, "stale", &loop->stale, "history", &history, "train_seconds",
                    &loop->train_seconds, "seconds", &loop->earlier_seconds, "peak_bytes",
                    &training->earlier_peak_bytes) != 0)
        return false;
    /* Older checkpoints lack the rest. */
    training->earlier_joules = pace_json_number_at(state, "joules");
    training->earlier_parts = (unsigned)count_at(state, "energy_parts");
    training->earlier_precisions = precisions_of(state, step);
    training->was_emulated = json_is_true(json_object_get(state, "emulated"));
    training->first_step = loop->saved_step = step;
    loop->schedule.total = count_at(state, "schedule.steps");
    loop->schedule.start = count_at(state, "schedule.start");
    loop->schedule.start_share = json_number_value(pace_json_at(state, "schedule.start_share"));
    if (loop->schedule.start < 0 || loop->schedule.start > step || loop->schedule.start_share < 0)
        return false;
    json_t *sizes = json_object_get(state, "sizes");
    if (sizes
            ? json_array_extend(training->sizes, sizes)
            : json_array_append_new(training->sizes, json_pack("{si si}", "ranks", 1, "hosts", 1)))
        return false;
    return loop->step == step && loop->best_step <= step &&
           json_array_extend(loop->history, history) == 0;
}

static pace_status state_of(json_t **state, const pace_tensor_file *file, pace_error *error) {
    const char *text = pace_tensor_file_metadata(file, state_key);
    return pace_json_load(state, pace_cell_of(text ? text : ""), 0, NULL, error);
}

static bool has_weights_only(const pace_tensor_file *file) {
    return strcmp(pace_text_or_empty(pace_tensor_file_metadata(file, state_key)),
                  weights_only_state) == 0;
}

/* A kill between two writes leaves the best weights as the latest file. A damaged checkpoint is not
 * passed over, so that loading it says what is wrong. */
static int64_t find_latest_state(json_t **state, const char *folder) {
    for (int64_t step = pace_checkpoint_latest(folder);;
         step = pace_checkpoint_before(folder, step)) {
        pace_path path;
        PACE_AUTO(pace_tensor_file) file = NULL;
        if (step < 0 || pace_checkpoint_path(&path, folder, step, NULL) != PACE_OK ||
            pace_tensor_file_open(&file, path.text, NULL) != PACE_OK)
            return step;
        if (!has_weights_only(file)) {
            state_of(state, file, NULL);
            return step;
        }
    }
}

pace_resume_point pace_checkpoint_peek(const char *folder, int ranks) {
    json_auto_t *state = NULL;
    pace_resume_point point = {find_latest_state(&state, folder)};
    if (pace_first_ranks(json_object_get(state, "sizes")) != ranks)
        point.global_batch = pace_max(count_at(state, "identity.settings.batch"), 0);
    point.split_v1 = pace_json_at(state, "identity.data.classes") &&
                     !pace_json_at(state, "identity.data.split_version");
    point.renders_plainly = pace_json_at(state, "identity.config.pretrained_cfg") &&
                            !pace_json_at(state, "identity.config.paceline.background");
    point.defaults_v1 =
        pace_json_at(state, "identity.data.classes") && count_at(state, "defaults") < 2;
    const char *sha256 = pace_json_text_at(state, "identity.data_sha256");
    if (sha256 && strlen(sha256) < sizeof point.data_sha256)
        snprintf(point.data_sha256, sizeof point.data_sha256, "%s", sha256);
    point.placement = placement_of(state);
    return point;
}

static pace_status restore_state(pace_training *training, const pace_tensor_file *file,
                                 const char *path, int64_t step, pace_error *error) {
    json_auto_t *state = NULL;
    PACE_TRY(state_of(&state, file, error));
    errno = 0;
    const json_int_t format = json_integer_value(json_object_get(state, "format"));
    if (format > CHECKPOINT_FORMAT)
        return PACE_FAIL(error, PACE_ERROR_INPUT,
                         "%s has format %lld, and this release reads up to %d; upgrade Paceline",
                         path, format, CHECKPOINT_FORMAT);
    if (format < 1 || !read_state(training, state, step))
        return errno == ENOMEM
                   ? PACE_OUT_OF_MEMORY(error)
                   : PACE_FAIL(error, PACE_ERROR_INPUT, "%s is no checkpoint of step %lld", path,
                               (long long)step);
    PACE_TRY(check_identity(training, state, error));
    return pace_ranks_recall_topology(training->ranks, pace_json_text_at(state, "topology"), error);
}

static bool broadcast(void *ranks, void *bytes, int64_t size) {
    pace_ranks_broadcast(ranks, bytes, (size_t)size);
    return pace_ranks_status(ranks, NULL) == PACE_OK;
}

pace_status pace_checkpoint_load(pace_training *training, int64_t step, bool with_state,
                                 pace_error *error) {
    pace_path path;
    PACE_AUTO(pace_tensor_file) file = NULL;
    PACE_TRY(pace_checkpoint_path(&path, training->folder.path.text, step, error));
    const pace_tensor_relay relay = {pace_ranks_is_main(training->ranks), broadcast,
                                     training->ranks};
    PACE_TRY(pace_tensor_file_open_relayed(&file, path.text, &relay, error));
    if (with_state)
        PACE_TRY(restore_state(training, file, path.text, step, error));
    /* At the end of an epoch, the model is saved as the validation will find it. */
    const int64_t within_epoch =
        step == 0 ? 0 : (step - 1) % pace_model_epoch_steps(training->model) + 1;
    return training->model->calls->load(
        training->model, file, has_weights_only(file) ? PACE_WEIGHTS_ONLY : within_epoch, error);
}

#include "train/placement.h"

#include "base/launcher.h"
#include "base/monitor.h"
#include "models/options.h"

#include <stdlib.h>
#include <string.h>

/* In the order in which a record lists them. */
static bool names_gpu(const char *device) {
    return strncmp(device, "cuda", strlen("cuda")) == 0;
}

/* Leaves `placement` as it was, unless it succeeds. */
static pace_status place(pace_placement *placement, const pace_training *training,
                         const char *device, pace_precision precision, pace_error *error) {
    const pace_train_options *options = &training->options;
    /* Ranks that train alone never meet, so only the launcher tells them apart. */
    const int rank = options->alone ? (int)pace_launcher_find().rank : training->cluster.local_rank;
    pace_device_request request = {device, precision, .threads = options->threads, rank, true};
    pace_placement found = {.precision = precision};
    PACE_TRY(pace_isa_choose(&request.isa, error));
    PACE_TRY(pace_settle_device(&found.device, &found.gpu, request, error));
    snprintf(found.name.text, sizeof found.name.text, "%s", device);
    *placement = found;
    return PACE_OK;
}

/* The GPU that the run was on, or else any, or else the CPU. */
static const char *device_to_resume_on(const pace_training *training, const char *earlier) {
    const char *const devices[] = {earlier, "cuda"};
    for (size_t i = 0; i < PACE_COUNT(devices) && names_gpu(earlier); i++)
        if (place(&(pace_placement){0}, training, devices[i], PACE_PRECISION_AUTO, NULL) == PACE_OK)
            return devices[i];
    return "cpu";
}

pace_status pace_training_place(pace_training *training, pace_saved_placement earlier,
                                pace_error *error) {
    const char *device = training->options.device;
    const pace_precision precision = training->options.precision;
    pace_placement *placement = &training->placement;
    if (training->kind.needs_cpu) { /* and it adopts a checkpoint's precision by itself */
        if ((device && names_gpu(device)) || precision == PACE_PRECISION_TF32)
            return PACE_FAIL(error, PACE_ERROR_USAGE,
                             "a TGN runs only on the CPU, in fp32 or bf16; leave out %s",
                             precision == PACE_PRECISION_TF32 ? "--precision tf32" : "--device");
        earlier = (pace_saved_placement){0};
    }
    device = device ? device : device_to_resume_on(training, earlier.device.text);
    if (precision == PACE_PRECISION_AUTO && names_gpu(device) == names_gpu(earlier.device.text) &&
        place(placement, training, device, pace_precision_named(earlier.precision.text), NULL) ==
            PACE_OK)
        return PACE_OK;
    return place(placement, training, device, precision, error);
}

static bool wants_hint(const pace_training *training) {
    return !training->options.device && !training->placement.device.cuda &&
           !training->kind.needs_cpu && pace_ranks_is_main(training->ranks);
}

pace_status pace_training_start_meter(pace_training *training, pace_error *error) {
    const pace_placement *placement = &training->placement;
    const bool cuda = placement->device.cuda;
    pace_meter_setup setup = {pace_machine_root(), .follows_self = true};
    pace_meter_free(PACE_STEAL(training->meter));
    pace_gpus_free(PACE_STEAL(training->gpus));
    PACE_TRY(pace_cluster_gather_gpus(&training->cluster, training->ranks, &placement->gpu, error));
    PACE_TRY(pace_gpus_open(&training->gpus, setup.root, cuda || wants_hint(training), error));
    setup.gpus = training->gpus;
    if (cuda) /* NVML may be missing, or may not know it */
        pace_gpus_choose(training->gpus, placement->gpu.uuid, &setup.chosen_gpus, NULL);
    return pace_meter_start(&training->meter, &setup, error);
}

bool pace_training_leaves_precision(const pace_training *training, pace_saved_placement earlier) {
    const pace_placement *now = &training->placement;
    const pace_monitor *monitor =
        training->loop.step < training->loop.last_step ? training->options.monitor : NULL;
    const char *folder = training->folder.path.text, *precision = earlier.precision.text;
    const bool cuda = now->device.cuda;
    if (cuda != names_gpu(earlier.device.text)) {
        pace_note(monitor, "%s has trained in %s on %s, and goes on in %s on %s%s", folder,
                  precision, cuda ? "a CPU" : "a GPU", pace_training_precision(training),
                  cuda ? now->gpu.name : "the CPU",
                  training->options.device ? ""
                                           : ", since no GPU is usable; --device cuda says why");
        return true;
    }
    if (place(&(pace_placement){0}, training, now->name.text, pace_precision_named(precision),
              NULL) == PACE_OK)
        return false;
    pace_note(monitor, "%s has trained in %s, which this %s lacks", folder, precision,
              cuda ? "GPU" : "processor");
    return true;
}

void pace_training_note_idle_gpu(const pace_training *training) {
    const pace_gpus *gpus = training->gpus;
    const char *choice = getenv("CUDA_VISIBLE_DEVICES");
    uint64_t visible = 0;
    if (!wants_hint(training) ||
        pace_gpus_choose(gpus, choice ? choice : "all", &visible, NULL) != PACE_OK)
        return;
    for (int i = 0, number = 0; i < gpus->count; i++) {
        pace_gpu_reading reading;
        if (!(visible >> i & 1) || !gpus->list[i].nvml_device)
            continue;
        pace_gpu_read(gpus, i, &reading);
        if (reading.busy < PACE_GPU_IDLE_BELOW && reading.process_count == 0) {
            pace_note(
                training->options.monitor,
                "this trains on the CPU, and leaves an idle %s unused; --device cuda%s%s uses it",
                gpus->list[i].name, number ? ":" : "",
                number ? pace_format_integer(number).text : "");
            return;
        }
        number++;
    }
}

const char *pace_training_precision(const pace_training *training) {
    return pace_precision_name(
        (pace_device_spec){.bf16 = training->model->bf16, .tf32 = training->placement.device.tf32});
}

pace_short_text pace_training_precisions(const pace_training *training) {
    const char *earlier = training->earlier_precisions.text;
    const bool has_trained = training->loop.step > training->first_step || !*earlier;
    pace_short_text all = {""};
    const pace_precision order[] = {PACE_PRECISION_BF16, PACE_PRECISION_TF32, PACE_PRECISION_FP32};
    for (size_t i = 0, length = 0; i < PACE_COUNT(order); i++) {
        const char *name = pace_precision_text(order[i]);
        if (strstr(earlier, name) ||
            (has_trained && strcmp(name, pace_training_precision(training)) == 0))
            length += (size_t)snprintf(all.text + length, sizeof all.text - length, "%s%s",
                                       length ? "+" : "", name);
    }
    return all;
}

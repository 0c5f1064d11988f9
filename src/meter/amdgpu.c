/* AMD's GPUs, as the amdgpu driver shows them in /sys/class/hwmon. */
#include "base/quota.h"
#include "meter/gpu.h"

#include <glob.h>
#include <math.h>
#include <string.h>

static double number(const pace_gpu *gpu, const char *name) {
    const int64_t value = pace_system_number(gpu->hwmon.text, name, "");
    return value < 0 ? NAN : (double)value;
}

static void describe(pace_gpu *gpu, const char *root) {
    const char *folder = gpu->hwmon.text;
    char text[64];
    /* Only server cards know their name. */
    if (!pace_system_text(gpu->name, sizeof gpu->name, folder, "device/product_name", "")) {
        pace_system_text(text, sizeof text, folder, "device/uevent", "PCI_ID=");
        snprintf(gpu->name, sizeof gpu->name, "AMD GPU %s", text);
    }
    if (!pace_system_text(gpu->id, sizeof gpu->id, folder, "device/uevent", "PCI_SLOT_NAME="))
        snprintf(gpu->id, sizeof gpu->id, "%s", strrchr(folder, '/') + 1);
    const bool versioned =
        pace_system_text(text, sizeof text, root, "sys/module/amdgpu/version", "");
    snprintf(gpu->driver, sizeof gpu->driver, "amdgpu%s%s", versioned ? " " : "", text);
    gpu->memory_bytes = number(gpu, "device/mem_info_vram_total");
    /* Only an APU has a northbridge voltage. */
    pace_system_text(text, sizeof text, folder, "in1_label", "");
    gpu->holds_processor = strcmp(text, "vddnb") == 0;
}

void pace_amdgpu_find(pace_gpus *gpus, const char *root) {
    pace_path pattern;
    glob_t found = {0};
    if (pace_path_format(&pattern, NULL, "%s/sys/class/hwmon/hwmon*", root) == PACE_OK)
        glob(pattern.text, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && gpus->count < PACE_MAX_GPUS; i++) {
        pace_gpu *gpu = &gpus->list[gpus->count];
        char driver[32];
        pace_system_text(driver, sizeof driver, found.gl_pathv[i], "name", "");
        if (strcmp(driver, "amdgpu") == 0 &&
            pace_path_format(&gpu->hwmon, NULL, "%s", found.gl_pathv[i]) == PACE_OK) {
            describe(gpu, root);
            gpus->count++;
        }
    }
    globfree(&found);
}

void pace_amdgpu_read(const pace_gpu *gpu, pace_gpu_reading *reading) {
    reading->bytes = number(gpu, "device/mem_info_vram_used");
    if (gpu->holds_processor) /* most of its memory is borrowed from the processor */
        reading->bytes += fmax(0, number(gpu, "device/mem_info_gtt_used"));

    /* Asking a card that is switched off for its power would wake it, or fail. */
    char state[32];
    pace_system_text(state, sizeof state, gpu->hwmon.text, "device/power/runtime_status", "");
    if (strcmp(state, "suspended") == 0 && !gpu->holds_processor) {
        reading->watts = reading->busy = 0;
        return;
    }
    const double microwatts = number(gpu, "power1_average");
    reading->watts = (isnan(microwatts) ? number(gpu, "power1_input") : microwatts) / 1e6;
    reading->busy = number(gpu, "device/gpu_busy_percent") / 100;
}

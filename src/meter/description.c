#include "meter/description.h"

#include "base/quota.h"
#include "io/json.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum { TEXT_SIZE = 128, GOOGLE = 0x1ae0 };

/* Null when the file does not have it. */
static json_t *text_of(const char *folder, const char *name, const char *key) {
    char text[TEXT_SIZE];
    if (!pace_system_text(text, sizeof text, folder, name, key))
        return json_null();
    const size_t quotes = text[0] == '"';
    return json_stringn(text + quotes, strcspn(text + quotes, "\""));
}

static json_t *count_of(double count) {
    return count > 0 && count < 0x1p62 ? json_integer((json_int_t)count) : json_null();
}

static const char *maker_of(long vendor) {
    static const struct {
        long vendor;
        const char *name;
    } makers[] = {{0x1002, "AMD"},    {0x1022, "AMD"},    {0x10de, "NVIDIA"},    {GOOGLE, "Google"},
                  {0x1d0f, "Amazon"}, {0x1da3, "Habana"}, {0x1d95, "Graphcore"}, {0x8086, "Intel"}};
    for (size_t i = 0; i < PACE_COUNT(makers); i++)
        if (makers[i].vendor == vendor)
            return makers[i].name;
    return "PCI";
}

/* One that has no meter here, such as a TPU or an IPU; null for any other PCI device. */
static json_t *unmetered_accelerator(const char *folder, const pace_gpus *gpus) {
    char text[TEXT_SIZE], driver[TEXT_SIZE], name[2 * TEXT_SIZE];
    pace_system_text(text, sizeof text, folder, "uevent", "PCI_CLASS=");
    const long kind = strtol(text, NULL, 16) >> 8;
    const bool computes = kind >> 8 == 0x12 || kind == 0x0302 || kind == 0x0380;
    if (!computes && kind != 0xff00)
        return json_null();
    pace_system_text(text, sizeof text, folder, "uevent", "PCI_ID=");
    const long vendor = strtol(text, NULL, 16);
    const bool driven = pace_system_text(driver, sizeof driver, folder, "uevent", "DRIVER=");
    if ((!computes && vendor != GOOGLE) || strcmp(driver, "amdgpu") == 0 ||
        (strcmp(driver, "nvidia") == 0 && gpus->nvml))
        return json_null();
    snprintf(name, sizeof name, "%s device %s", maker_of(vendor), text);
    return json_pack("{ss ss sn ss?}", "name", name, "id", strrchr(folder, '/') + 1, "memory_bytes",
                     "driver", driven ? driver : NULL);
}

static json_t *accelerators_json(const pace_gpus *gpus, const char *root) {
    json_t *list = json_array();
    for (int i = 0; i < gpus->count; i++) {
        const pace_gpu *gpu = &gpus->list[i];
        json_t *entry =
            json_pack("{ss ss so ss ss?}", "name", gpu->name, "id", gpu->id, "memory_bytes",
                      count_of(gpu->memory_bytes), "driver", gpu->driver, "cuda",
                      gpu->nvml_device && *gpus->cuda ? gpus->cuda : NULL);
        list = pace_json_append(list, pace_json_omit(entry, "cuda"));
    }
    pace_path pattern;
    glob_t found = {0};
    if (pace_path_format(&pattern, NULL, "%s/sys/bus/pci/devices/*", root) == PACE_OK)
        glob(pattern.text, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        json_t *accelerator = unmetered_accelerator(found.gl_pathv[i], gpus);
        if (!json_is_null(accelerator))
            list = pace_json_append(list, accelerator);
    }
    globfree(&found);
    return list;
}

json_t *pace_machine_json(const pace_machine *machine, const pace_gpus *gpus, const char *root) {
    struct utsname names = {0};
    uname(&names);
    pace_text_make_printable(names.nodename);
    pace_text_make_printable(names.release);
    const double memory = 1024 * (double)pace_system_number("", "proc/meminfo", "MemTotal:");
    return json_pack("{ss so ss so so so so so so ss so ss so}",                  //
                     "host", names.nodename,                                      //
                     "model", text_of(root, "sys/class/dmi/id/product_name", ""), //
                     "processor", machine->chip,                                  //
                     "packages", count_of(machine->all_chips),                    //
                     "cores", count_of(machine->all_cores),                       //
                     "hardware_threads", count_of(machine->all_threads),          //
                     "usable_cores", count_of(machine->cores),                    //
                     "governor",
                     text_of(root, "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", ""), //
                     "memory_bytes", count_of(memory),                                          //
                     "architecture", names.machine,                                             //
                     "os", text_of("", "etc/os-release", "PRETTY_NAME="),                       //
                     "kernel", names.release,                                                   //
                     "accelerators", accelerators_json(gpus, root));
}

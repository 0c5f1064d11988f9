#include "meter/description.h"

#include "base/quota.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum { TEXT_SIZE = 128, GOOGLE = 0x1ae0 };

/* NULL when the file does not have it. */
static const char *text_of(pace_pool *pool, const char *folder, const char *name, const char *key) {
    char text[TEXT_SIZE];
    if (!pace_system_text(text, sizeof text, folder, name, key))
        return NULL;
    const size_t quotes = text[0] == '"';
    return pace_pool_format(pool, "%.*s", (int)strcspn(text + quotes, "\""), text + quotes);
}

static double count_of(double count) {
    return count > 0 && count < 0x1p62 ? floor(count) : NAN;
}

static const char *vendor_name(long vendor) {
    static const struct {
        long vendor;
        const char *name;
    } vendors[] = {{0x1002, "AMD"},       {0x1022, "AMD"},    {0x10de, "NVIDIA"},
                   {GOOGLE, "Google"},    {0x1d0f, "Amazon"}, {0x1da3, "Habana"},
                   {0x1d95, "Graphcore"}, {0x8086, "Intel"}};
    for (size_t i = 0; i < PACE_COUNT(vendors); i++)
        if (vendors[i].vendor == vendor)
            return vendors[i].name;
    return "PCI";
}

/* An accelerator that has no meter here, such as a TPU or an IPU. Any other PCI device comes back
 * without a name. */
static pace_accelerator unmetered_accelerator(pace_pool *pool, const char *folder,
                                              const pace_gpus *gpus) {
    char text[TEXT_SIZE], driver[TEXT_SIZE];
    pace_system_text(text, sizeof text, folder, "uevent", "PCI_CLASS=");
    const long kind = strtol(text, NULL, 16) >> 8;
    const bool computes = kind >> 8 == 0x12 || kind == 0x0302 || kind == 0x0380;
    if (!computes && kind != 0xff00)
        return (pace_accelerator){0};
    pace_system_text(text, sizeof text, folder, "uevent", "PCI_ID=");
    const long vendor = strtol(text, NULL, 16);
    const bool driven = pace_system_text(driver, sizeof driver, folder, "uevent", "DRIVER=");
    if ((!computes && vendor != GOOGLE) || strcmp(driver, "amdgpu") == 0 ||
        (strcmp(driver, "nvidia") == 0 && gpus->nvml))
        return (pace_accelerator){0};
    return (pace_accelerator){.name =
                                  pace_pool_format(pool, "%s device %s", vendor_name(vendor), text),
                              .id = pace_pool_printable(pool, pace_path_name(folder)),
                              .driver = driven ? pace_pool_printable(pool, driver) : NULL,
                              .memory_bytes = NAN};
}

static void list_accelerators(pace_host_description *host, pace_pool *pool, const pace_gpus *gpus,
                              const char *root) {
    pace_path pattern;
    glob_t found = {0};
    if (pace_path_format(&pattern, NULL, "%s/sys/bus/pci/devices/*", root) == PACE_OK)
        glob(pattern.text, 0, NULL, &found);
    pace_accelerator *list = host->accelerators =
        pace_pool_take(pool, gpus->count + (int64_t)found.gl_pathc, sizeof *list);
    for (const pace_gpu *gpu = gpus->list; list && gpu < gpus->list + gpus->count; gpu++)
        list[host->accelerator_count++] = (pace_accelerator){
            .name = pace_pool_printable(pool, gpu->name),
            .id = pace_pool_printable(pool, gpu->id),
            .driver = pace_pool_printable(pool, gpu->driver),
            .cuda = gpu->nvml_device && *gpus->cuda ? pace_pool_printable(pool, gpus->cuda) : NULL,
            .memory_bytes = count_of(gpu->memory_bytes)};
    for (size_t i = 0; list && i < found.gl_pathc; i++) {
        const pace_accelerator accelerator = unmetered_accelerator(pool, found.gl_pathv[i], gpus);
        if (accelerator.name)
            list[host->accelerator_count++] = accelerator;
    }
    globfree(&found);
}

pace_host_description pace_host_describe(pace_pool *pool, const pace_machine *machine,
                                         const pace_gpus *gpus, const char *root) {
    struct utsname names = {0};
    uname(&names);
    const double memory = 1024 * (double)pace_system_number("", "proc/meminfo", "MemTotal:");
    pace_host_description host = {
        .present = true,
        .host = pace_pool_printable(pool, names.nodename),
        .model = text_of(pool, root, "sys/class/dmi/id/product_name", ""),
        .processor = pace_pool_printable(pool, machine->chip),
        .governor = text_of(pool, root, "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", ""),
        .architecture = pace_pool_printable(pool, names.machine),
        .os = text_of(pool, "", "etc/os-release", "PRETTY_NAME="),
        .kernel = pace_pool_printable(pool, names.release),
        .packages = count_of(machine->all_chips),
        .cores = count_of(machine->all_cores),
        .hardware_threads = count_of(machine->all_threads),
        .usable_cores = count_of(machine->cores),
        .memory_bytes = count_of(memory),
    };
    list_accelerators(&host, pool, gpus, root);
    return host;
}

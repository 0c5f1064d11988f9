#include "runs/compare/machine.h"

#include "base/format.h"

#include <math.h>
#include <stdlib.h>

/* In the order in which labels try them. */
enum {
    CORES,
    ACCELERATORS,
    PROCESSOR,
    MEMORY,
    CHIP_MEMORY,
    THREADS,
    PACKAGES,
    ARCHITECTURE,
    GOVERNOR,
    MODEL,
};

/* Like hosts report a little more or less memory, by what firmware, kernel and driver keep. */
static const double memory_tolerance = 1.05;

typedef struct host {
    pace_machine_type type;
    double bytes[2]; /* of MEMORY and CHIP_MEMORY; 0 if unknown */
} host;

static const char *counted(pace_pool *pool, double count, const char *noun) {
    return count > 0 ? pace_pool_format(pool, "%s %s%s", pace_format_count(count).text, noun,
                                        count == 1 ? "" : "s")
                     : "";
}

static int by_key(const void *one, const void *other) {
    return strcmp(((const pace_index_group *)one)->key, ((const pace_index_group *)other)->key);
}

/* In any order of the bus. */
static const char *accelerators_of(pace_pool *pool, const pace_host_description *machine) {
    pace_index kinds = {0};
    for (int64_t i = 0; i < machine->accelerator_count; i++)
        pace_index_add(pool, &kinds, pace_pool_printable(pool, machine->accelerators[i].name),
                       machine);
    if (kinds.count == 0)
        return machine->accelerators ? "no accelerator" : "";
    qsort(kinds.groups, (size_t)kinds.count, sizeof *kinds.groups, by_key);
    pace_list texts = {0};
    for (const pace_index_group *kind = kinds.groups; kind < kinds.groups + kinds.count; kind++)
        pace_list_add(
            pool, &texts,
            pace_pool_format(pool, "%lld × %s", (long long)kind->members.count, kind->key));
    return pace_pool_format(pool, "host with %s", pace_list_join(pool, texts, " and "));
}

static const char *named(pace_pool *pool, const char *before, const char *text) {
    return text ? pace_pool_format(pool, "%s%s", before, pace_pool_printable(pool, text)) : "";
}

static host host_of(pace_pool *pool, const pace_host_description *machine) {
    host found = {
        .type.facts = {[CORES] = counted(pool, machine->cores, "core"),
                       [ACCELERATORS] = accelerators_of(pool, machine),
                       [PROCESSOR] = named(pool, "", machine->processor),
                       [MEMORY] = "",
                       [CHIP_MEMORY] = "",
                       [THREADS] = counted(pool, machine->hardware_threads, "hardware thread"),
                       [PACKAGES] = counted(pool, machine->packages, "socket"),
                       [ARCHITECTURE] = named(pool, "", machine->architecture),
                       [GOVERNOR] = named(pool, "governor ", machine->governor),
                       [MODEL] = named(pool, "", machine->model)},
        .bytes = {fmax(0, machine->memory_bytes)}};
    for (int64_t i = 0; i < machine->accelerator_count; i++)
        found.bytes[1] = fmax(found.bytes[1], machine->accelerators[i].memory_bytes);
    return found;
}

static const char *key_of(pace_pool *pool, pace_machine_type *type) {
    return pace_list_join(pool, (pace_list){(void **)type->facts, PACE_MACHINE_FACTS}, "\n");
}

static int by_bytes(const void *one, const void *other, void *which) {
    const double a = (*(host *const *)one)->bytes[*(int *)which];
    const double b = (*(host *const *)other)->bytes[*(int *)which];
    return (a > b) - (a < b);
}

/* Hosts that are alike so far take the least memory among those within the tolerance. Rounding
 * would part two that lie on either side of a step. */
static void add_memory(pace_pool *pool, host *hosts, int64_t count, int which) {
    pace_index alike = {0};
    for (host *each = hosts; each < hosts + count; each++)
        if (each->bytes[which] > 0)
            pace_index_add(pool, &alike, key_of(pool, &each->type), each);
    for (int64_t i = 0; i < alike.count; i++) {
        const pace_list members = alike.groups[i].members;
        qsort_r(members.items, (size_t)members.count, sizeof *members.items, by_bytes, &which);
        double least = 0;
        const char *text = "";
        for (int64_t j = 0; j < members.count; j++) {
            host *each = members.items[j];
            if (each->bytes[which] > memory_tolerance * least) {
                least = each->bytes[which];
                text = pace_pool_format(pool, "%s %s", pace_format_bytes(least).text,
                                        which ? "an accelerator" : "of memory");
            }
            each->type.facts[MEMORY + which] = text;
        }
    }
}

const pace_machine_type **pace_machine_types(pace_pool *pool, const pace_records *records) {
    const int64_t count = records->count;
    const pace_machine_type **types = pace_pool_take(pool, count, sizeof(pace_machine_type *));
    host *hosts = pace_pool_take(pool, count, sizeof *hosts);
    if (!types || !hosts)
        return NULL;
    for (int64_t i = 0; i < count; i++)
        hosts[i] = host_of(pool, &records->items[i].machine);
    add_memory(pool, hosts, count, 0);
    add_memory(pool, hosts, count, 1);
    pace_index known = {0};
    for (int64_t i = 0; i < count; i++) {
        pace_machine_type *type = &hosts[i].type;
        type->key = key_of(pool, type);
        const pace_list alike = pace_index_add(pool, &known, type->key, type);
        types[i] = alike.count > 0 ? alike.items[0] : type;
    }
    return pool->exhausted ? NULL : types;
}

const char **pace_machine_labels(pace_pool *pool, pace_list types) {
    const char **labels = pace_pool_take(pool, types.count, sizeof *labels);
    const char **longer = pace_pool_take(pool, types.count, sizeof *longer);
    if (!labels || !longer)
        return NULL;
    for (int64_t i = 0; i < types.count; i++)
        labels[i] = *((const pace_machine_type *)types.items[i])->key ? "" : "unknown machine";
    for (int64_t fact = 0, distinct = 1; fact < PACE_MACHINE_FACTS; fact++) {
        pace_index seen = {0};
        for (int64_t i = 0; i < types.count; i++) {
            const pace_machine_type *type = types.items[i];
            longer[i] = pace_pool_join(pool, labels[i], ", ", type->facts[fact]);
            if (*type->key)
                pace_index_add(pool, &seen, longer[i], type);
        }
        if (seen.count > distinct) {
            distinct = seen.count;
            memcpy(labels, longer, (size_t)types.count * sizeof *labels);
        }
    }
    return labels;
}

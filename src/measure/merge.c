/* The ranks' records come from files, so any of their fields may be unknown. */
#include "measure/merge.h"

#include "runs/usage.h"

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* Often only one rank prints. The first of those that tell the most gives quality and progress. */
static int information_in(const pace_record *rank) {
    if (rank->projection.present || (rank->status == PACE_RUN_REACHED &&
                                     strcmp(or_empty(rank->command.stopped), "target") == 0))
        return 3;
    return json_array_size(rank->history) > 0 || rank->mllog.present ? 2 : !isnan(rank->samples);
}

/* A failure comes before the interruptions that it caused, and both before a missing rank. */
static void merge_status(pace_record *merged, const pace_record *ranks, int64_t count) {
    const pace_record *cause = NULL;
    for (const pace_record *rank = ranks; rank < ranks + count; rank++)
        if ((rank->status == PACE_RUN_INTERRUPTED ||
             (rank->status == PACE_RUN_FAILED && !rank->command.stopped)) &&
            (!cause || rank->status > cause->status))
            cause = rank;
    const json_t *missing = merged->launch.missing;
    if (!cause && json_array_size(missing) == 0)
        return;
    merged->projection.present = false;
    merged->status = cause ? cause->status : PACE_RUN_FAILED;
    merged->reason =
        cause ? pace_pool_format(&merged->pool, "rank %td on %s: %s", cause - ranks,
                                 or_empty(cause->machine.host), or_empty(cause->reason))
              : pace_pool_format(&merged->pool,
                                 "no record came from %zu of %lld ranks, the first being rank "
                                 "%lld; all hosts must see one --out folder",
                                 json_array_size(missing), (long long)count,
                                 json_integer_value(json_array_get(missing, 0)));
}

static double measured_seconds(const pace_record *rank) {
    return rank->projection.present ? rank->projection.measured_seconds : rank->seconds.total;
}

/* Fills in `launch`, and gives the records that came, side by side. */
static pace_records list_ranks(pace_record *merged, const pace_record *ranks, int64_t count) {
    pace_records came = {pace_pool_take(&merged->pool, count, sizeof *ranks)};
    pace_rank_result *results = pace_pool_take(&merged->pool, count, sizeof *results);
    json_t *missing = json_array();
    for (int64_t i = 0; came.items && results && i < count; i++) {
        const pace_record *rank = &ranks[i];
        if (rank->status == PACE_RUN_UNKNOWN) {
            pace_json_push(&missing, json_integer(i));
            continue;
        }
        results[came.count] =
            (pace_rank_result){or_empty(rank->machine.host), (double)i, measured_seconds(rank),
                               rank->peak_bytes, rank->command.exit_status};
        came.items[came.count++] = *rank;
        for (int64_t j = 0; j < rank->warnings.count; j++)
            pace_record_warn(merged, "%s", (const char *)rank->warnings.items[j]);
    }
    merged->launch.present = true;
    merged->launch.ranks = results;
    merged->launch.rank_count = came.count;
    merged->launch.missing = pace_record_hold(merged, missing);
    return came;
}

/* Meters on one host see the same counters. Of each, the reading with the most joules stays. */
static void add_sources(pace_record *merged, pace_list ranks) {
    pace_energy_counter *kept = merged->energy.sources;
    const int64_t first = merged->energy.source_count;
    for (int64_t i = 0; i < ranks.count; i++) {
        const pace_record *rank = ranks.items[i];
        for (int64_t j = 0; j < rank->energy.source_count; j++) {
            pace_energy_counter source = rank->energy.sources[j];
            source.host = or_empty(rank->machine.host);
            int64_t at = first, *count = &merged->energy.source_count;
            while (at < *count && strcmp(or_empty(kept[at].name), or_empty(source.name)) != 0)
                at++;
            if (!source.counted || (at < *count && !(source.joules > kept[at].joules)))
                continue;
            kept[at] = source;
            *count += at == *count;
        }
    }
}

/* Likewise for the GPUs, by their peak memory. */
static void add_gpus(pace_record *merged, pace_list ranks) {
    pace_gpu_usage *kept = merged->gpus;
    const int64_t first = merged->gpu_count;
    for (int64_t i = 0; i < ranks.count; i++) {
        const pace_record *rank = ranks.items[i];
        for (int64_t j = 0; j < rank->gpu_count; j++) {
            pace_gpu_usage gpu = rank->gpus[j];
            gpu.host = or_empty(rank->machine.host);
            gpu.shared = -1; /* each meter took the other ranks for strangers */
            int64_t at = first;
            while (at < merged->gpu_count && strcmp(or_empty(kept[at].id), or_empty(gpu.id)) != 0)
                at++;
            if (at < merged->gpu_count && !(gpu.peak_bytes > kept[at].peak_bytes))
                continue;
            kept[at] = gpu;
            merged->gpu_count += at == merged->gpu_count;
        }
    }
}

static int count_packages(pace_list ranks) {
    uint64_t packages = 0;
    for (int64_t i = 0; i < ranks.count; i++) {
        const double own = ((const pace_record *)ranks.items[i])->system.packages;
        packages |= own > 0 && own < 0x1p64 ? (uint64_t)own : 0;
    }
    return __builtin_popcountll(packages);
}

/* Counts each host's processor packages, energy counters and GPUs once. */
static void merge_hosts(pace_record *merged, pace_records ranks) {
    pace_pool *pool = &merged->pool;
    pace_index hosts = {0};
    int64_t sources = 0, gpus = 0;
    for (const pace_record *rank = ranks.items; rank < ranks.items + ranks.count; rank++) {
        pace_index_add(pool, &hosts, or_empty(rank->machine.host), rank);
        sources += rank->energy.source_count;
        gpus += rank->gpu_count;
    }
    merged->energy.sources = pace_pool_take(pool, sources, sizeof *merged->energy.sources);
    merged->gpus = pace_pool_take(pool, gpus, sizeof *merged->gpus);
    merged->energy.source_count = merged->gpu_count = 0;
    merged->system.hosts = (double)hosts.count;
    merged->system.chips = 0;
    merged->system.packages = NAN;
    for (int64_t i = 0; i < hosts.count && !pool->exhausted; i++) {
        merged->system.chips += count_packages(hosts.groups[i].members);
        add_sources(merged, hosts.groups[i].members);
        add_gpus(merged, hosts.groups[i].members);
    }
}

static unsigned parts_of(const pace_record *record) {
    unsigned parts = 0;
    for (int64_t i = 0; i < record->energy.source_count; i++)
        if (record->energy.sources[i].counted)
            parts |= pace_energy_part(record->energy.sources[i].part);
    return parts;
}

/* Why the ranks' energy cannot be added up, or NULL. A rank that used no GPU need have no figure,
 * as long as no host counts its processor. */
static const char *energy_obstacle(const pace_record *ranks, int64_t count, unsigned parts) {
    for (const pace_record *rank = ranks; rank < ranks + count; rank++) {
        const unsigned own = parts_of(rank);
        if (!own && (parts != PACE_PART_GPU || rank->gpu_count > 0))
            return or_empty(rank->energy.reason);
        if ((own | PACE_PART_GPU) != (parts | PACE_PART_GPU) || !pace_energy_covers(parts))
            return "the hosts' counters cover different things";
    }
    return NULL;
}

static void merge_energy(pace_record *merged, const pace_record *ranks, int64_t count) {
    const unsigned parts = parts_of(merged);
    merged->energy.reason = energy_obstacle(ranks, count, parts);
    merged->energy.covers = merged->energy.reason ? NULL : pace_energy_covers(parts);
    double joules = merged->energy.reason ? NAN : 0;
    for (int64_t i = 0; i < merged->energy.source_count; i++)
        joules += merged->energy.sources[i].joules;
    for (int64_t i = 0; i < count; i++)
        merged->energy.rough |= ranks[i].energy.rough;
    /* All hosts are taken to go on as the one that projected does. */
    const double growth =
        merged->projection.present ? merged->joules / merged->projection.measured_joules : 1;
    merged->projection.measured_joules = joules;
    merged->joules = joules * growth;
}

pace_status pace_merge_ranks(pace_record *merged, const pace_record *ranks, int64_t count,
                             const char *launcher, pace_error *error) {
    const pace_record *speaker = ranks;
    for (const pace_record *rank = ranks; rank < ranks + count; rank++)
        if (rank->status != PACE_RUN_UNKNOWN &&
            (speaker->status == PACE_RUN_UNKNOWN || information_in(rank) > information_in(speaker)))
            speaker = rank;
    pace_record draft = *speaker; /* which borrows from the ranks, and has storage of its own */
    draft.pool = (pace_pool){0};
    draft.stored = draft.held = NULL;
    draft.warnings = (pace_list){0};
    draft.launch.launcher = launcher;
    draft.system.ranks = (double)count;

    const pace_records came = list_ranks(&draft, ranks, count);
    merge_status(&draft, ranks, count);
    pace_usage_merge_ranks(&draft, came.items, came.count);
    double longest = 0;
    for (int64_t i = 0; i < came.count; i++)
        longest = fmax(longest, measured_seconds(&came.items[i]));
    if (!draft.projection.present)
        draft.seconds.total = longest;
    draft.projection.measured_cpu_seconds = NAN;
    merge_hosts(&draft, came);
    merge_energy(&draft, ranks, count);
    const pace_status status = pace_record_copy(merged, &draft, error);
    pace_record_free(&draft);
    return status;
}

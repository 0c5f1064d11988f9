/* The peak is the largest of four figures, each of which is a bound from below:
 *
 *   - one process's high-water mark, which the kernel keeps, so that no spike is missed;
 *   - at each look, the sum of the memory that is surely each process's own;
 *   - a mark that rose between two looks, plus what the others owned at both;
 *   - at a weighing, the sum of the processes' proportional shares (PSS).
 *
 * Only a weighing sees the pages that forks have copied on writing. It walks the page tables, at
 * some 10 ms a GiB, so it waits until that could matter and the budget allows. */
#include "meter/peak_memory.h"

#include "base/memory.h"
#include "base/monitor.h"
#include "meter/process.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Seconds between looks, which start close together for the sake of short commands. */
static const double first_interval = 0.01, usual_interval = 0.2;

/* So many seconds of the budget can be spent ahead of time. */
static const double advance = 10;

/* A weighing must be able to raise the peak by this share. */
static const double worth_weighing = 0.02;

/* In bytes, and all 0 for a process that has ended. */
typedef struct holding {
    int64_t mark;
    int64_t anonymous;
    int64_t mapped; /* of files and shared memory */
} holding;

typedef struct pace_known_process {
    pid_t id;
    uint64_t inode;
    bool ours;
    bool met;          /* at an earlier look */
    int64_t inherited; /* the most that it can share with the process that forked it */
    int64_t faults;
    holding held;
    int64_t own; /* of the anonymous memory, what is not inherited */
} known_process;

/* Over the processes of one look. */
typedef struct totals {
    int64_t count;
    int64_t resident; /* with shared pages counted many times: a bound from above */
    int64_t own, most_mapped;
    int64_t kept, spike; /* owned at this look and the last; the most that one can add to that */
    int64_t faults;
} totals;

static void read_file(pid_t id, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)id, name);
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

static int64_t bytes_after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? 1024 * strtoll(found + strlen(key), NULL, 10) : 0;
}

static holding read_holding(pid_t id) {
    char text[8192];
    read_file(id, "status", text, sizeof text);
    return (holding){bytes_after(text, "\nVmHWM:"), bytes_after(text, "\nRssAnon:"),
                     bytes_after(text, "\nRssFile:") + bytes_after(text, "\nRssShmem:")};
}

/* Only new processes are traced, so that a crowded machine costs little. */
static void update_known(pace_peak_memory *memory) {
    const pace_known_processes old = memory->known;
    pace_known_processes new = memory->spare;
    new.count = 0;
    int64_t at = 0;
    uint64_t inode = 0;
    pace_process_list list;
    pace_process_list_open(&list);
    for (pid_t id; (id = pace_process_list_next(&list, &inode));) {
        while (at < old.count && old.list[at].id < id)
            at++;
        if (pace_reserve(&new.list, &new.capacity, new.count + 1, sizeof *new.list, "processes",
                         NULL) != PACE_OK)
            continue;
        const bool known = at < old.count && old.list[at].id == id && old.list[at].inode == inode;
        new.list[new.count++] =
            known ? old.list[at]
                  : (known_process){id, inode,
                                    memory->ancestor > 0 &&
                                        pace_process_descends(id, memory->ancestor)};
    }
    memory->known = new;
    memory->spare = old;
}

/* No more than the fork has now, nor than its parent has ever had. */
static int64_t most_inherited(const pace_peak_memory *memory, holding fork, pid_t parent) {
    const holding above = parent == memory->ancestor ? (holding){0} : read_holding(parent);
    return above.mark > 0 ? pace_min(fork.anonymous, above.mark - above.mapped) : fork.anonymous;
}

static void look_at(pace_peak_memory *memory, known_process *process, totals *sums) {
    const known_process before = *process;
    pace_process status = {0};
    process->held =
        pace_process_read(process->id, &status) ? read_holding(process->id) : (holding){0};
    process->met = true;
    if (!status.only_forked) {
        process->inherited = 0;
    } else if (!before.met) {
        process->inherited = most_inherited(memory, process->held, status.parent);
        process->held = (holding){0}; /* after vfork, these figures are its parent's */
        return;
    }
    const holding held = process->held;
    process->own = pace_max(0, held.anonymous - process->inherited);
    process->faults = status.faults;
    if (held.mark == 0)
        return;
    const int64_t kept = pace_min(before.own, process->own);
    sums->count++;
    sums->resident += held.anonymous + held.mapped;
    sums->own += process->own;
    sums->most_mapped = pace_max(sums->most_mapped, held.mapped);
    sums->kept += kept;
    if (held.mark > before.held.mark)
        sums->spike = pace_max(sums->spike, held.mark - process->inherited - kept);
    sums->faults += process->faults - before.faults;
    memory->peak_bytes = pace_max(memory->peak_bytes, held.mark);
}

static int64_t weigh(pace_known_processes known) {
    int64_t shares = 0;
    for (const known_process *process = known.list; process < known.list + known.count; process++) {
        char text[2048] = "";
        if (process->held.mark > 0)
            read_file(process->id, "smaps_rollup", text, sizeof text);
        shares += bytes_after(text, "\nPss:");
    }
    /* The share of one that ended meanwhile has passed to others, and may be in the sum twice. */
    for (const known_process *process = known.list; process < known.list + known.count; process++)
        if (process->held.mark > 0 && read_holding(process->id).mark == 0)
            return 0;
    return shares;
}

/* When work that has just cost `seconds` can be afforded again, with half of the budget. */
static double next_due(const pace_peak_memory *memory, double due, double now, double seconds) {
    return fmax(due, now - advance) + seconds / (memory->budget / 2);
}

void pace_peak_memory_prepare(pace_peak_memory *memory, double budget) {
    *memory = (pace_peak_memory){.budget = budget, .interval = first_interval};
    update_known(memory);
}

void pace_peak_memory_follow(pace_peak_memory *memory, pid_t ancestor) {
    memory->ancestor = ancestor;
    memory->due = pace_clock() + first_interval;
}

void pace_peak_memory_sample(pace_peak_memory *memory) {
    const double now = pace_clock(), began = pace_thread_seconds();
    update_known(memory);
    totals sums = {0};
    for (int64_t i = 0; i < memory->known.count; i++)
        if (memory->known.list[i].ours)
            look_at(memory, &memory->known.list[i], &sums);
    memory->peak_bytes =
        pace_max(memory->peak_bytes, pace_max(sums.own + sums.most_mapped, sums.kept + sums.spike));
    const double looked = pace_thread_seconds();
    memory->looking_due = next_due(memory, memory->looking_due, now, looked - began);
    memory->interval = fmin(usual_interval, 2 * memory->interval);
    memory->due = fmax(memory->looking_due, now + memory->interval);

    /* No page is copied or mapped without a fault. */
    memory->unweighed_bytes += sums.count > 1 ? sums.faults * sysconf(_SC_PAGESIZE) : 0;
    const int64_t possible = pace_min(memory->unweighed_bytes, sums.resident - memory->peak_bytes);
    if ((double)possible < worth_weighing * (double)memory->peak_bytes || sums.count < 2 ||
        now < memory->weighing_due)
        return;
    const int64_t shares = weigh(memory->known);
    memory->peak_bytes = pace_max(memory->peak_bytes, shares);
    memory->unweighed_bytes = shares > 0 ? 0 : memory->unweighed_bytes;
    memory->weighing_due =
        next_due(memory, memory->weighing_due, now, pace_thread_seconds() - looked);
}

void pace_peak_memory_release(pace_peak_memory *memory) {
    free(memory->known.list);
    free(memory->spare.list);
    memory->known = memory->spare = (pace_known_processes){0};
}

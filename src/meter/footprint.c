/* The peak is the largest of three figures, none of which can exceed the truth:
 *
 *   - one process's high-water mark, which the kernel keeps, so that no spike is missed;
 *   - the sum of the processes' proportional shares (PSS) at one weighing;
 *   - a mark that rose between two weighings, plus what the others kept to themselves at both.
 *
 * Weighing walks the page tables, so it is done only for several processes, and within a budget. */
#include "meter/footprint.h"

#include "base/memory.h"
#include "base/monitor.h"
#include "meter/process.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Seconds between looks, which start close together for the sake of short commands. */
static const double first_interval = 0.01, usual_interval = 0.1;

/* So many seconds of the budget can be spent ahead of time. */
static const double advance = 2;

typedef struct weight {
    int64_t mark, own; /* the high-water mark, and the pages that no other process maps */
} weight;

typedef struct pace_known_process {
    pid_t id;
    uint64_t inode;
    bool ours;
    bool borrows; /* perhaps: after vfork it shows its parent's memory as its own */
    int64_t mark; /* 0 once it has ended */
    weight weighed, before;
} known_process;

static bool read_file(pid_t id, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)id, name);
    FILE *file = fopen(path, "re");
    const size_t length = file ? fread(text, 1, size - 1, file) : 0;
    if (file)
        fclose(file);
    text[length] = '\0';
    return length > 0;
}

static int64_t bytes_after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? 1024 * strtoll(found + strlen(key), NULL, 10) : 0;
}

static int64_t read_mark(pid_t id) {
    char text[4096];
    read_file(id, "status", text, sizeof text);
    return bytes_after(text, "\nVmHWM:");
}

static known_process meet(pid_t id, uint64_t inode, pid_t ancestor) {
    known_process met = {.id = id, .inode = inode, .ours = pace_process_descends(id, ancestor)};
    pace_process process;
    met.borrows = met.ours && (!pace_process_read(id, &process) || process.only_forked);
    return met;
}

/* Only new processes are traced, so that a crowded machine costs little. */
static void update_known(pace_footprint *footprint) {
    const pace_known_processes old = footprint->known;
    pace_known_processes new = footprint->spare;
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
        known_process *process = &new.list[new.count++];
        if (at < old.count && old.list[at].id == id && old.list[at].inode == inode) {
            *process = old.list[at];
            process->borrows = false;
        } else {
            *process = meet(id, inode, footprint->ancestor);
        }
    }
    footprint->known = new;
    footprint->spare = old;
}

static int64_t sum_of_shares(pace_known_processes known) {
    int64_t shares = 0;
    for (known_process *process = known.list; process < known.list + known.count; process++) {
        char text[2048] = "";
        if (process->mark > 0)
            read_file(process->id, "smaps_rollup", text, sizeof text);
        shares += bytes_after(text, "\nPss:");
        process->before = process->weighed;
        process->weighed = (weight){process->mark, bytes_after(text, "\nPrivate_Clean:") +
                                                       bytes_after(text, "\nPrivate_Dirty:")};
    }
    /* The share of one that ended meanwhile has passed to others, and may be in the sum twice. */
    for (const known_process *process = known.list; process < known.list + known.count; process++)
        if (process->mark > 0 && read_mark(process->id) == 0)
            return 0;
    return shares;
}

static int64_t largest_spike(pace_known_processes known) {
    int64_t kept = 0, spike = 0;
    for (const known_process *process = known.list; process < known.list + known.count; process++) {
        const int64_t own = pace_min(process->before.own, process->weighed.own);
        kept += own;
        if (process->weighed.mark > process->before.mark)
            spike = pace_max(spike, process->weighed.mark - own);
    }
    return kept + spike;
}

/* When work that has just cost `seconds` can be afforded again, with half of the budget. */
static double next_due(const pace_footprint *footprint, double due, double now, double seconds) {
    return fmax(due, now - advance) + seconds / (footprint->budget / 2);
}

pace_footprint pace_footprint_begin(pid_t ancestor, double budget) {
    return (pace_footprint){ancestor, budget, .due = pace_clock() + first_interval,
                            .interval = first_interval};
}

void pace_footprint_look(pace_footprint *footprint) {
    const double now = pace_clock(), began = pace_thread_seconds();
    update_known(footprint);
    const pace_known_processes known = footprint->known;
    int64_t living = 0;
    for (int64_t i = 0; i < known.count; i++) {
        known_process *process = &known.list[i];
        process->mark = process->ours && !process->borrows ? read_mark(process->id) : 0;
        footprint->peak_bytes = pace_max(footprint->peak_bytes, process->mark);
        living += process->mark > 0;
    }
    const double looked = pace_thread_seconds();
    footprint->looking_due = next_due(footprint, footprint->looking_due, now, looked - began);
    footprint->interval = fmin(usual_interval, 2 * footprint->interval);
    footprint->due = fmax(footprint->looking_due, now + footprint->interval);
    if (living < 2 || now < footprint->weighing_due)
        return;
    footprint->peak_bytes = pace_max(footprint->peak_bytes, sum_of_shares(known));
    footprint->peak_bytes = pace_max(footprint->peak_bytes, largest_spike(known));
    footprint->weighing_due =
        next_due(footprint, footprint->weighing_due, now, pace_thread_seconds() - looked);
}

void pace_footprint_release(pace_footprint *footprint) {
    free(footprint->known.list);
    free(footprint->spare.list);
    footprint->known = footprint->spare = (pace_known_processes){0};
}

#include "ring/engine/short.h"

#include <stdlib.h>
#include <string.h>

void pace_short_take_memory(pace_short_path *path, pace_arena *arena, const pace_tree *tree) {
    const int most_steps = 2 * pace_tree_host(tree, path->rank)->count + 40;
    path->steps = pace_arena_take(arena, most_steps, sizeof *path->steps);
    path->own = pace_arena_take(arena, 1, sizeof *path->own);
    path->incoming = pace_arena_take(arena, 1, sizeof *path->incoming);
}

static void append(pace_short_path *path, pace_short_step step) {
    path->steps[path->step_count++] = step;
}

/* The hosts, left to right. Recursive doubling needs a power of two of players, so the first
 * `spare` players stand for two hosts each. */
typedef struct host_row {
    const pace_node *nodes;
    const int *hosts;
    int spare;
} host_row;

static int first_host(const host_row *row, int player) {
    return player + (int)pace_min(player, row->spare);
}

static int ranks_of(const host_row *row, int player, int players) {
    int ranks = 0;
    for (int i = first_host(row, player); i < first_host(row, player + players); i++)
        ranks += row->nodes[row->hosts[i]].ranks;
    return ranks;
}

static void plan_doubling(pace_short_path *path, const pace_tree *tree, const int *hosts) {
    const int count = tree->nodes[0].hosts, players = 1 << (31 - __builtin_clz((unsigned)count));
    const host_row row = {tree->nodes, hosts, count - players};
    int place = 0;
    while (tree->nodes[hosts[place]].rank != path->rank)
        place++;
    const pace_node *twin = place < 2 * row.spare ? &tree->nodes[hosts[place ^ 1]] : NULL;
    if (twin && place % 2 == 1) {
        append(path, (pace_short_step){twin->rank, twin->rank, -1, PACE_ADOPT, path->ranks});
        return;
    }
    if (twin)
        append(path, (pace_short_step){-1, twin->rank, -1, PACE_APPEND, twin->ranks});
    const int player = twin ? place / 2 : place - row.spare;
    for (int reach = 1; reach < players; reach *= 2) {
        const int other = player ^ reach, rank = tree->nodes[hosts[first_host(&row, other)]].rank;
        append(path, (pace_short_step){rank, rank, -1, other > player ? PACE_APPEND : PACE_PREPEND,
                                       ranks_of(&row, other & -reach, reach)});
    }
    if (twin)
        append(path, (pace_short_step){twin->rank, -1, -1, PACE_KEEP});
}

pace_status pace_short_prepare(pace_short_path *path, const pace_tree *tree, pace_error *error) {
    const pace_node *host = pace_tree_host(tree, path->rank), *members = &tree->nodes[host->first];
    const bool shared = path->shm->size > 1;
    if (shared && host->parent < 0) { /* alone, a host need not wait for its first rank */
        for (int i = 0; i < host->count; i++)
            append(path, (pace_short_step){-1, -1, i, i == 0 ? PACE_ADOPT : PACE_APPEND, 1});
        return PACE_OK;
    }
    if (path->rank != host->rank) {
        const int first = shared ? -1 : host->rank;
        append(path, (pace_short_step){first, first, shared ? 0 : -1, PACE_ADOPT, path->ranks});
        return PACE_OK;
    }
    int *hosts = pace_allocate(tree->nodes[0].hosts, sizeof *hosts, "the hosts' order", error);
    if (!hosts)
        return PACE_ERROR_MEMORY;
    pace_tree_list(tree, 0, PACE_NODE_HOST, hosts);
    for (int i = 1; i < host->count; i++)
        append(path, (pace_short_step){-1, shared ? -1 : members[i].rank, shared ? i : -1,
                                       PACE_APPEND, 1});
    plan_doubling(path, tree, hosts);
    if (shared)
        append(path, (pace_short_step){-1, -1, -1, PACE_PUBLISH});
    for (int i = 1; i < host->count && !shared; i++)
        append(path, (pace_short_step){members[i].rank, -1, -1, PACE_KEEP});
    free(hosts);
    return PACE_OK;
}

/* A rank can be one call ahead of another, but not two. */
static pace_message *mailbox(const pace_short_path *path, int place) {
    return &path->shm->mailboxes[2 * (size_t)place + path->calls % 2];
}

static size_t message_size(const pace_short_path *path) {
    return offsetof(pace_message, elements) + path->count * path->task->wire_size;
}

/* Where nothing is reduced, a rank sends zeros in place of what it lacks, and OR joins them. */
static void compose(const pace_short_path *path, pace_message *message) {
    const pace_task *task = path->task;
    if (path->count > 0 && !task->reduces)
        memset(message->elements, 0, path->count);
    if (path->count > 0 && task->blocks > 1 && !task->reduces)
        pace_task_put(task, message->elements + (size_t)path->rank * task->count, 0, task->count);
    else if (path->count > 0 && (task->reduces || task->signature.root == path->rank))
        pace_task_put(task, message->elements, 0, path->count);
    message->mismatch = false;
    message->signature = task->signature;
}

void pace_short_begin(pace_short_path *path, const pace_task *task, bool with_elements) {
    path->task = task;
    path->calls++;
    path->count = with_elements ? task->count * (size_t)task->blocks : 0;
    path->weight = 1;
    path->step = 0;
    const bool posts = path->shm->size > 1 && path->steps[0].action == PACE_ADOPT;
    pace_message *message = posts ? mailbox(path, path->shm->place) : path->own;
    compose(path, message);
    atomic_store_explicit(&message->sequence, path->calls, memory_order_release);
    path->held = message;
}

static void merge(pace_short_path *path, const pace_message *message, const pace_short_step *step) {
    const pace_task *task = path->task;
    const pace_message *held = path->held;
    const bool mismatch =
        held->mismatch || message->mismatch ||
        memcmp(&held->signature, &task->signature, sizeof task->signature) != 0 ||
        memcmp(&message->signature, &task->signature, sizeof task->signature) != 0;
    const pace_partial ours = {held->elements, path->weight};
    const pace_partial theirs = {message->elements, step->weight};
    const bool after = step->action == PACE_APPEND;
    if (!mismatch)
        task->kernels->merge(path->own->elements, after ? ours : theirs, after ? theirs : ours,
                             path->count, task->wire_type, task->signature.op);
    path->own->mismatch = mismatch;
    path->own->signature = task->signature;
    path->held = path->own;
    path->weight += step->weight;
}

static void publish(const pace_short_path *path) {
    pace_message *message = mailbox(path, 0);
    const size_t start = offsetof(pace_message, mismatch);
    memcpy((char *)message + start, (const char *)path->held + start, message_size(path) - start);
    atomic_store_explicit(&message->sequence, path->calls, memory_order_release);
}

static bool take_step(pace_short_path *path, const pace_short_step *step) {
    if (!path->posted && step->receive_from >= 0)
        pace_irecv(path->transport, path->incoming, sizeof *path->incoming, step->receive_from,
                   PACE_TAG_SHORT, &path->messages);
    if (!path->posted && step->send_to >= 0)
        pace_isend(path->transport, path->held, message_size(path), step->send_to, PACE_TAG_SHORT,
                   &path->messages);
    path->posted = true;
    const pace_message *message =
        step->mailbox >= 0 ? mailbox(path, step->mailbox) : path->incoming;
    if (step->mailbox >= 0
            ? atomic_load_explicit(&message->sequence, memory_order_acquire) != path->calls
            : step->receive_from >= 0 && path->messages > 0)
        return false;
    if (step->action == PACE_ADOPT) {
        path->held = message;
        path->weight = step->weight;
    } else if (step->action == PACE_PUBLISH) {
        publish(path);
    } else if (step->action != PACE_KEEP) {
        merge(path, message, step);
    }
    path->posted = false;
    return true;
}

pace_progress_made pace_short_advance(pace_short_path *path) {
    const int before = path->step;
    while (path->step < path->step_count && take_step(path, &path->steps[path->step]))
        path->step++;
    if (path->step == path->step_count && path->messages == 0)
        return PACE_DONE;
    return path->step > before ? PACE_MOVED : PACE_IDLE;
}

bool pace_short_end(pace_short_path *path) {
    const pace_task *task = path->task;
    if (path->held->mismatch)
        return false;
    if (path->count == 0 ||
        (task->signature.collective == PACE_RING_BROADCAST && task->signature.root == path->rank))
        return true;
    const size_t count = task->broadcasts ? path->count : task->count;
    const size_t skipped = task->broadcasts ? 0 : (size_t)path->rank * count * task->wire_size;
    const char *result = path->held->elements + skipped;
    if (task->signature.op == PACE_RING_MEAN) { /* others may be reading what is held */
        result = memmove(path->own->elements, result, count * task->wire_size);
        pace_task_finish(task, path->own->elements, path->ranks, count);
    }
    pace_task_get(task, 0, result, count);
    return true;
}

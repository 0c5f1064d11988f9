/* A slot's flag holds the serial number of its chunk and a phase. With L ranks in the group, a
 * phase below L counts the ranks that have added their part. At L the slot holds the result. Each
 * rank that has read it adds one, and at 2L the slot is free. */
#include "ring/engine/pipeline.h"

#include <string.h>

enum { PHASE_BITS = 16, UP = 0, DOWN = 1 };

void pace_pipeline_take_memory(pace_pipeline *pipeline, pace_arena *arena, int64_t slot_bytes) {
    pipeline->order = pace_arena_take(arena, pipeline->ranks, sizeof *pipeline->order);
    pipeline->lanes = pace_arena_take(arena, PACE_MAX_WINDOW, sizeof *pipeline->lanes);
    pipeline->scratch = pace_arena_take(arena, slot_bytes, 1);
}

static uint64_t flag_value(const pace_pipeline *pipeline, int64_t chunk, int phase) {
    return (pipeline->serial + (uint64_t)chunk) << PHASE_BITS | (uint64_t)phase;
}

static _Atomic uint64_t *flag(const pace_pipeline *pipeline, const pace_lane *lane) {
    return &pipeline->shm->flags[lane->index].state;
}

static void set_phase(const pace_pipeline *pipeline, const pace_lane *lane, int phase) {
    atomic_store_explicit(flag(pipeline, lane), flag_value(pipeline, lane->chunk.index, phase),
                          memory_order_release);
}

static bool has_reached(const pace_pipeline *pipeline, const pace_lane *lane, int64_t chunk,
                        int phase) {
    const uint64_t state = atomic_load_explicit(flag(pipeline, lane), memory_order_acquire);
    return (int64_t)(state - flag_value(pipeline, chunk, phase)) >= 0;
}

static char *slot_of(const pace_pipeline *pipeline, const pace_lane *lane) {
    return pipeline->shm->slots + lane->index * pipeline->chunking.chunk_bytes;
}

static char *scratch_of(const pace_pipeline *pipeline, const pace_lane *lane) {
    return pipeline->scratch + lane->index * pipeline->chunking.chunk_bytes;
}

static void send_slot(pace_pipeline *pipeline, pace_lane *lane, int rank, int way) {
    pace_isend(pipeline->transport, slot_of(pipeline, lane), lane->count * pipeline->task.wire_size,
               rank, PACE_TAG_LANES + 2 * lane->index + way, &lane->messages);
}

static void receive(pace_pipeline *pipeline, pace_lane *lane, int rank, int way) {
    pace_irecv(pipeline->transport,
               way == UP ? scratch_of(pipeline, lane) : slot_of(pipeline, lane),
               lane->count * pipeline->task.wire_size, rank, PACE_TAG_LANES + 2 * lane->index + way,
               &lane->messages);
}

static bool is_carrier(const pace_pipeline *pipeline, const pace_lane *lane) {
    return lane->route.turn == pipeline->shm->size - 1;
}

static void take_chunk(pace_pipeline *pipeline, pace_lane *lane, int64_t index) {
    const pace_task *task = &pipeline->task;
    if (index >= pipeline->chunking.chunks) {
        lane->stage = PACE_LANE_DONE;
        pipeline->busy--;
        return;
    }
    const size_t most = (size_t)pipeline->chunking.chunk_bytes / task->wire_size;
    const size_t offset = (size_t)(index / task->blocks) * most;
    const int block = task->blocks > 1 ? pipeline->order[index % task->blocks] : 0;
    const int root = task->reduces ? -1 : task->signature.root;
    lane->chunk = (pace_chunk_key){index, task->blocks > 1 ? block : root};
    lane->count = task->count - offset < most ? task->count - offset : most;
    lane->input_offset = offset + (task->reduces ? (size_t)block * task->count : 0);
    lane->output_offset = offset + (task->reduces ? 0 : (size_t)block * task->count);
    pace_route_find(&lane->route, pipeline->tree, lane->chunk, pipeline->rank, pipeline->shared);
    lane->stage =
        task->reduces || is_carrier(pipeline, lane) ? PACE_LANE_WAIT_SLOT : PACE_LANE_READ_RESULT;
    lane->source = 0;
    if (task->reduces && lane->route.source_count > 0)
        receive(pipeline, lane, lane->route.sources[0].rank, UP);
}

static void next_chunk(pace_pipeline *pipeline, pace_lane *lane) {
    take_chunk(pipeline, lane, lane->chunk.index + pipeline->chunking.window);
}

/* The slot holds the result. The highest tier gets it first, since it has the farthest to go. */
static void broadcast(pace_pipeline *pipeline, pace_lane *lane) {
    const pace_task *task = &pipeline->task;
    if (task->broadcasts)
        set_phase(pipeline, lane, pipeline->shm->size);
    for (int i = lane->route.sink_count - 1; i >= 0 && task->broadcasts; i--)
        send_slot(pipeline, lane, lane->route.sinks[i], DOWN);
    if (task->signature.collective != PACE_RING_BROADCAST || lane->route.upstream >= 0)
        pace_task_get(task, lane->output_offset, slot_of(pipeline, lane), lane->count);
    lane->stage = PACE_LANE_SEND_RESULT;
}

static void await_result(pace_pipeline *pipeline, pace_lane *lane) {
    if (pipeline->task.broadcasts)
        receive(pipeline, lane, lane->route.upstream, DOWN);
    lane->stage = pipeline->task.broadcasts ? PACE_LANE_RECV_RESULT : PACE_LANE_SEND_RESULT;
}

/* This rank's part is in the slot. */
static void move_on(pace_pipeline *pipeline, pace_lane *lane) {
    lane->weight = lane->route.turn + 1;
    if (!pipeline->task.reduces) {
        (lane->route.upstream < 0 ? broadcast : await_result)(pipeline, lane);
    } else if (is_carrier(pipeline, lane)) {
        lane->stage = PACE_LANE_RECV_SUM;
    } else {
        set_phase(pipeline, lane, lane->weight);
        lane->stage = PACE_LANE_READ_RESULT;
        if (!pipeline->task.broadcasts)
            next_chunk(pipeline, lane);
    }
}

static bool is_plain_allreduce(const pace_task *task) {
    return task->reduces && task->broadcasts && task->wire_type == task->type;
}

/* The last of all ranks to add its part has the result, and is done with the slot. */
static void merge_last(pace_pipeline *pipeline, pace_lane *lane) {
    const pace_task *task = &pipeline->task;
    const size_t offset = lane->input_offset * task->size;
    task->kernels->merge_last(slot_of(pipeline, lane), pipeline->ranks, task->input + offset,
                              task->output + offset, lane->count, task->type, task->signature.op);
    set_phase(pipeline, lane, pipeline->ranks + 1);
    next_chunk(pipeline, lane);
}

static bool enter(pace_pipeline *pipeline, pace_lane *lane) {
    const pace_task *task = &pipeline->task;
    const int turn = task->reduces ? lane->route.turn : 0;
    const int64_t before = lane->chunk.index - pipeline->chunking.window;
    if (turn > 0 ? !has_reached(pipeline, lane, lane->chunk.index, turn)
                 : before >= 0 && !has_reached(pipeline, lane, before, 2 * pipeline->shm->size))
        return false;
    if (turn > 0 && turn == pipeline->ranks - 1 && is_plain_allreduce(task)) {
        merge_last(pipeline, lane);
        return true;
    }
    if (turn > 0)
        pace_task_add(task, slot_of(pipeline, lane), turn, lane->input_offset, lane->count);
    else if (task->reduces || lane->route.upstream < 0)
        pace_task_put(task, slot_of(pipeline, lane), lane->input_offset, lane->count);
    move_on(pipeline, lane);
    return true;
}

/* A slot's last reader refills it in the same pass, if the next chunk starts at that rank. */
static bool read_result(pace_pipeline *pipeline, pace_lane *lane) {
    const pace_task *task = &pipeline->task;
    const int ranks = pipeline->shm->size;
    if (!has_reached(pipeline, lane, lane->chunk.index, ranks))
        return false;
    const bool last = has_reached(pipeline, lane, lane->chunk.index, 2 * ranks - 1);
    const size_t offset = lane->output_offset, count = lane->count;
    next_chunk(pipeline, lane);
    if (last && is_plain_allreduce(task) && lane->stage == PACE_LANE_WAIT_SLOT &&
        lane->route.turn == 0 && lane->count == count) {
        task->kernels->swap_out(task->output + offset * task->size, slot_of(pipeline, lane),
                                task->input + lane->input_offset * task->size, count * task->size);
        move_on(pipeline, lane);
    } else {
        pace_task_get(task, offset, slot_of(pipeline, lane), count);
        atomic_fetch_add_explicit(flag(pipeline, lane), 1, memory_order_release);
    }
    return true;
}

static void sum(pace_pipeline *pipeline, pace_lane *lane) {
    const pace_task *task = &pipeline->task;
    const pace_route *route = &lane->route;
    char *slot = slot_of(pipeline, lane);
    if (lane->source < route->source_count) {
        const pace_partial theirs = {scratch_of(pipeline, lane),
                                     route->sources[lane->source].weight};
        task->kernels->merge(slot, theirs, (pace_partial){slot, lane->weight}, lane->count,
                             task->wire_type, task->signature.op);
        lane->weight += theirs.ranks;
        if (++lane->source < route->source_count)
            receive(pipeline, lane, route->sources[lane->source].rank, UP);
    } else if (route->target >= 0) {
        send_slot(pipeline, lane, route->target, UP);
        lane->stage = PACE_LANE_SEND_SUM;
    } else {
        pace_task_finish(task, slot, pipeline->ranks, lane->count);
        broadcast(pipeline, lane);
    }
}

static void release(pace_pipeline *pipeline, pace_lane *lane) {
    if (pipeline->task.broadcasts)
        atomic_fetch_add_explicit(flag(pipeline, lane), 1, memory_order_release);
    else
        set_phase(pipeline, lane, 2 * pipeline->shm->size);
    next_chunk(pipeline, lane);
}

static bool step(pace_pipeline *pipeline, pace_lane *lane) {
    if (lane->stage == PACE_LANE_WAIT_SLOT)
        return enter(pipeline, lane);
    if (lane->stage == PACE_LANE_DONE || lane->messages > 0)
        return false;
    if (lane->stage == PACE_LANE_READ_RESULT)
        return read_result(pipeline, lane);
    if (lane->stage == PACE_LANE_RECV_SUM)
        sum(pipeline, lane);
    else if (lane->stage == PACE_LANE_SEND_SUM)
        await_result(pipeline, lane);
    else if (lane->stage == PACE_LANE_RECV_RESULT)
        broadcast(pipeline, lane);
    else
        release(pipeline, lane);
    return true;
}

/* For an in-place call, a rank's block is at the front of the buffer, where rank 0's belongs. The
 * pipeline works with the block at its proper offset, and copies it before or after. */
static void make_room(pace_pipeline *pipeline) {
    pace_task *task = &pipeline->task;
    const size_t block = task->count * task->size;
    pipeline->front = NULL;
    if (task->blocks == 1 || task->input != task->output || pipeline->rank == 0)
        return;
    char *own = task->output + (size_t)pipeline->rank * block;
    if (task->reduces) {
        pipeline->front = task->output;
        task->output = own;
    } else {
        task->input = memcpy(own, task->input, block);
    }
}

void pace_pipeline_begin(pace_pipeline *pipeline, const pace_task *task, const pace_tree *tree,
                         pace_chunking chunking) {
    pipeline->serial += (uint64_t)pipeline->chunking.chunks + 1;
    pipeline->task = *task;
    pipeline->tree = tree;
    pipeline->chunking = chunking;
    pipeline->busy = chunking.window;
    make_room(pipeline);
    for (int i = 0; i < chunking.window; i++) {
        pipeline->lanes[i].index = i;
        take_chunk(pipeline, &pipeline->lanes[i], i);
    }
}

pace_progress_made pace_pipeline_advance(pace_pipeline *pipeline) {
    bool moved = false;
    for (int i = 0; i < pipeline->chunking.window; i++)
        while (step(pipeline, &pipeline->lanes[i]))
            moved = true;
    if (pipeline->busy > 0)
        return moved ? PACE_MOVED : PACE_IDLE;
    if (pipeline->front)
        memcpy(pipeline->front, pipeline->task.output, pipeline->task.count * pipeline->task.size);
    return PACE_DONE;
}

#include "ring/engine/task.h"

#include "base/format.h"
#include "base/memory.h"

static const char *const collectives[] = {"allreduce", "reduce-scatter", "all-gather", "broadcast",
                                          "barrier"};
static const char *const types[] = {"fp32", "fp64", "bf16", "fp16", "int32", "int64", "bytes"};
static const char *const ops[] = {"sum", "mean", "min", "max"};
static const char *const non_calls[] = {"closed the ring", "ended",
                                        "made a call with a wrong argument"};

static pace_status check_numbers(const pace_ring_call *call, int ranks, pace_error *error) {
    if ((size_t)call->collective >= PACE_COUNT(collectives))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%d is no pace_ring_collective",
                         call->collective);
    const char *name = collectives[call->collective];
    if ((size_t)call->type >= PACE_COUNT(types))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: %d is no pace_ring_type", name, call->type);
    if ((size_t)call->op >= PACE_COUNT(ops))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: %d is no pace_ring_op", name, call->op);
    if (call->collective <= PACE_RING_REDUCE_SCATTER && call->type == PACE_RING_BYTE)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: bytes cannot be reduced", name);
    if (call->collective == PACE_RING_BROADCAST && (call->root < 0 || call->root >= ranks))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: the root is %d, but the ranks are 0 to %d",
                         name, call->root, ranks - 1);
    if (pace_times((int64_t)call->count, ranks) > INT64_MAX / 64)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: no buffer holds %zu elements", name,
                         call->count);
    return PACE_OK;
}

static pace_status check_buffers(const pace_task *task, int rank, pace_error *error) {
    const char *name = collectives[task->signature.collective];
    const uintptr_t input = (uintptr_t)task->input, output = (uintptr_t)task->output;
    if (!input || !output)
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: the %s is NULL", name,
                         output ? "input" : "output");
    if ((input | output) & (task->size - 1))
        return PACE_FAIL(error, PACE_ERROR_USAGE, "%s: a buffer is not aligned for %s", name,
                         types[task->type]);
    const size_t block = task->count * task->size;
    const uintptr_t whole = task->reduces ? input : output, part = task->reduces ? output : input;
    const bool apart = part + block <= whole || whole + block * (size_t)task->blocks <= part;
    if (apart || part == whole || (task->blocks > 1 && part == whole + block * (size_t)rank))
        return PACE_OK;
    return PACE_FAIL(error, PACE_ERROR_USAGE,
                     "%s: the input and the output overlap; to work in place, make them the same",
                     name);
}

static pace_element wire_type_of(const pace_signature *signature) {
    if (signature->bf16_wire)
        return PACE_RING_BF16;
    if (signature->op == PACE_RING_MEAN && signature->type == PACE_RING_INT32)
        return PACE_RING_INT64;
    if (signature->op == PACE_RING_MEAN && signature->type == PACE_RING_INT64)
        return PACE_RING_INT128;
    return signature->type;
}

static void describe(pace_task *task, const pace_ring_call *call, const pace_rank_info *setting) {
    const pace_ring_collective collective = call->collective;
    pace_signature *signature = &task->signature;
    signature->count = call->count;
    signature->type = (uint8_t)call->type;
    task->input = collective == PACE_RING_BROADCAST ? call->output : call->input;
    task->output = call->output;
    task->reduces = collective <= PACE_RING_REDUCE_SCATTER;
    task->broadcasts = collective != PACE_RING_REDUCE_SCATTER;
    if (collective == PACE_RING_REDUCE_SCATTER || collective == PACE_RING_ALLGATHER)
        task->blocks = setting->ranks;
    if (!task->reduces) {
        signature->root = collective == PACE_RING_BROADCAST ? call->root : 0;
        task->count = call->count * pace_element_size(call->type);
        return;
    }
    signature->op = (uint8_t)call->op;
    signature->bf16_wire = call->bf16_wire && call->type == PACE_RING_FP32 && setting->hosts > 1;
    task->count = call->count;
    task->type = call->type;
    task->wire_type = wire_type_of(signature);
    task->size = pace_element_size(task->type);
    task->wire_size = pace_element_size(task->wire_type);
}

pace_status pace_task_make(pace_task *task, const pace_ring_call *call,
                           const pace_rank_info *setting, pace_error *error) {
    const pace_task refusal = {.signature.collective = PACE_RING_REFUSING,
                               .kernels = setting->kernels,
                               .blocks = 1,
                               .type = PACE_RING_BYTE,
                               .wire_type = PACE_RING_BYTE,
                               .size = 1,
                               .wire_size = 1};
    *task = refusal;
    PACE_TRY(call ? check_numbers(call, setting->ranks, error) : PACE_ERROR_USAGE);
    task->signature.collective = (uint8_t)call->collective;
    if (call->collective != PACE_RING_BARRIER)
        describe(task, call, setting);
    const pace_status status = task->count ? check_buffers(task, setting->rank, error) : PACE_OK;
    if (status != PACE_OK)
        *task = refusal;
    return status;
}

void pace_task_put(const pace_task *task, void *buffer, size_t offset, size_t count) {
    task->kernels->convert(buffer, task->wire_type, task->input + offset * task->size, task->type,
                           count);
}

void pace_task_add(const pace_task *task, void *buffer, int ranks, size_t offset, size_t count) {
    const pace_ring_op op = task->signature.op;
    if (task->wire_type == task->type) {
        const pace_partial own = {task->input + offset * task->size, 1};
        task->kernels->merge(buffer, (pace_partial){buffer, ranks}, own, count, task->type, op);
        return;
    }
    _Alignas(64) char converted[4096];
    const size_t step = sizeof converted / task->wire_size;
    for (size_t done = 0; done < count; done += step) {
        const size_t length = count - done < step ? count - done : step;
        char *sum = (char *)buffer + done * task->wire_size;
        pace_task_put(task, converted, offset + done, length);
        task->kernels->merge(sum, (pace_partial){sum, ranks}, (pace_partial){converted, 1}, length,
                             task->wire_type, op);
    }
}

void pace_task_finish(const pace_task *task, void *buffer, int ranks, size_t count) {
    if (task->signature.op == PACE_RING_MEAN)
        task->kernels->divide(buffer, ranks, count, task->wire_type);
}

void pace_task_get(const pace_task *task, size_t offset, const void *buffer, size_t count) {
    task->kernels->convert(task->output + offset * task->size, task->type, buffer, task->wire_type,
                           count);
}

void pace_signature_print(FILE *out, const pace_signature *signature) {
    if (signature->collective > PACE_RING_BARRIER) {
        fputs(non_calls[signature->collective - PACE_RING_CLOSING], out);
        return;
    }
    fprintf(out, "called %s", collectives[signature->collective]);
    if (signature->collective <= PACE_RING_REDUCE_SCATTER)
        fprintf(out, " (%s%s)", ops[signature->op], signature->bf16_wire ? ", bf16 wire" : "");
    if (signature->collective != PACE_RING_BARRIER)
        fprintf(out, " of %s %s", pace_format_integer((int64_t)signature->count).text,
                types[signature->type]);
    if (signature->collective == PACE_RING_BROADCAST)
        fprintf(out, " from root %d", signature->root);
}

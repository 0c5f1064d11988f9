#include "ring/engine/progress.h"

#include "base/monitor.h"
#include "base/spin.h"
#include "ring/engine/diagnostics.h"
#include "ring/runtime.h"

#include <math.h>
#include <sched.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* Idle polls before anything that costs more than a poll: the clock, MPI, yielding the core. */
enum { QUICK_POLLS = 64 };

/* Seconds. A longer gap between polls means that this rank was not waiting, but stopped or busy. */
static const double longest_gap = 0.1, listening_interval = 0.005;
static const double spin_seconds = 30e-6, min_sleep = 50e-6, max_sleep = 500e-6;

/* The background thread may sleep longer: nobody waits for it, and each wake-up may preempt the
 * program's computation. */
static const double max_background_sleep = 5e-3;

/* Frameworks flush subnormals on some threads, and timing decides which thread advances a call. So
 * the ring computes in IEEE's default mode. This sets a mode, and returns the previous one. */
static uint64_t swap_float_mode(uint64_t mode) {
    uint64_t before = 0;
#if defined(__x86_64__)
    const unsigned usual = 0x1F80, flags = 0x3F;
    before = (_mm_getcsr() & ~flags) ^ usual;
    if (before != mode)
        _mm_setcsr((unsigned)mode ^ usual);
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    if (before != mode)
        __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#endif
    return before;
}

static int64_t block_bytes(const pace_task *task) {
    return (int64_t)(task->count * task->wire_size);
}

static void begin_call(pace_ring *ring, const pace_task *task) {
    const int64_t bytes = block_bytes(task) * task->blocks;
    if (bytes == 0)
        ring->choice.layout = NULL;
    else if (task->signature.collective == PACE_RING_BROADCAST)
        ring->choice = pace_tuner_choose_broadcast(&ring->tuner, bytes);
    else
        ring->choice = pace_tuner_choose(&ring->tuner, bytes);
    pace_short_begin(&ring->short_path, task, !ring->choice.layout);
    ring->stage = PACE_CALL_SHORT_PATH;
}

static pace_progress_made after_short_path(pace_ring *ring, const pace_task *task) {
    if (!pace_short_end(&ring->short_path)) {
        pace_mismatch_begin(ring, &task->signature);
        ring->stage = PACE_CALL_MISMATCH;
        return PACE_MOVED;
    }
    if (!ring->choice.layout)
        return PACE_DONE;
    const pace_chunking chunking =
        pace_tuner_chunking(&ring->tuner, ring->choice, block_bytes(task), task->blocks);
    pace_pipeline_begin(&ring->pipeline, task, &ring->choice.layout->tree, chunking);
    ring->stage = PACE_CALL_PIPELINE;
    return PACE_MOVED;
}

static pace_progress_made advance(pace_ring *ring, pace_ring_request *request) {
    if (ring->stage == PACE_CALL_NEW)
        begin_call(ring, &request->task);
    if (ring->stage == PACE_CALL_PIPELINE)
        return pace_pipeline_advance(&ring->pipeline);
    if (ring->stage == PACE_CALL_SHORT_PATH) {
        const pace_progress_made made = pace_short_advance(&ring->short_path);
        return made == PACE_DONE ? after_short_path(ring, &request->task) : made;
    }
    if (ring->gathering > 0)
        return PACE_IDLE;
    /* A rank whose own arguments were wrong keeps its own message. */
    const pace_status status = pace_mismatch_end(ring, request->status ? NULL : &request->error);
    request->status = request->status ? request->status : status;
    return PACE_DONE;
}

/* Checking for stall reports also lets MPI advance the program's own messages, for which another
 * rank may be waiting before it joins this call. */
static void check_deadline(pace_ring *ring) {
    pace_idle_time *idle = &ring->idle;
    const double now = pace_clock();
    idle->seconds += idle->last_poll > 0 ? fmin(now - idle->last_poll, longest_gap) : 0;
    idle->last_poll = now;
    if (ring->transport.count > 0 && now < idle->last_listen + listening_interval)
        return;
    idle->last_listen = now;
    const double deadline = ring->settings.deadline;
    if (pace_stall_is_reported(ring) || (deadline > 0 && idle->seconds > deadline))
        pace_stall_diagnose(ring);
}

double pace_back_off_seconds(const pace_ring *ring, pace_wait_mode wait_mode) {
    const double idle = ring->idle.seconds;
    const double longest = wait_mode == PACE_UNTIL_DONE ? max_sleep : max_background_sleep;
    return idle < spin_seconds ? 0 : fmin(fmax(idle / 4, min_sleep), longest);
}

void pace_back_off(double seconds) {
    if (seconds > 0)
        pace_sleep(seconds);
    else
        sched_yield();
}

/* Waits briefly. Returns false if control should go back to a caller that must not block. */
static bool wait_once(pace_ring *ring, pace_wait_mode wait_mode) {
    if (wait_mode == PACE_UNTIL_DONE && ring->transport.count == 0 &&
        ring->idle.polls < QUICK_POLLS) {
        ring->idle.polls++;
        pace_relax();
        return true;
    }
    check_deadline(ring);
    if (wait_mode == PACE_UNTIL_DONE)
        pace_back_off(ring->settings.spare_cores ? pace_back_off_seconds(ring, wait_mode) : 0);
    return wait_mode == PACE_UNTIL_DONE;
}

bool pace_call_progress(pace_ring *ring, pace_ring_request *request, pace_wait_mode wait_mode) {
    /* With nothing to watch but messages, MPI does the waiting. */
    const bool block = wait_mode == PACE_UNTIL_DONE && ring->shm.size == 1 &&
                       ring->settings.deadline == 0 && !ring->settings.spare_cores;
    const uint64_t mode = swap_float_mode(0);
    pace_progress_made made = PACE_IDLE;
    while (!ring->dead) {
        made = advance(ring, request);
        const bool polls = made == PACE_IDLE || (made == PACE_MOVED && !block);
        const bool arrived = polls && pace_transport_poll(&ring->transport, block);
        if (made != PACE_IDLE || arrived)
            ring->idle = (pace_idle_time){.last_listen = ring->idle.last_listen};
        if (made == PACE_DONE || (made == PACE_IDLE && !arrived && !wait_once(ring, wait_mode)))
            break;
    }
    swap_float_mode(mode);
    if (made == PACE_DONE)
        ring->stage = PACE_CALL_NEW;
    else if (ring->dead)
        request->status =
            PACE_FAIL(&request->error, PACE_ERROR_STALLED, "%s", ring->fatal_error.message);
    return made == PACE_DONE || ring->dead;
}

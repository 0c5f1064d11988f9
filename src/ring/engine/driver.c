#include "ring/engine/driver.h"

#include "base/monitor.h"
#include "base/spin.h"
#include "ring/engine/blame.h"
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
static const double restless = 30e-6, shortest_rest = 50e-6, longest_rest = 500e-6;

/* Nobody is waiting for the ring's own thread, and each time it wakes it may interrupt the
 * program's arithmetic. */
static const double longest_rest_aside = 5e-3;

/* Frameworks flush subnormals on some threads, and which thread drives is a matter of timing. So
 * the ring computes in IEEE's default mode. This sets a mode, and gives the one before. */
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
    return (int64_t)(task->count * task->carried_size);
}

static void meet(pace_ring *ring, const pace_task *task) {
    const int64_t bytes = block_bytes(task) * task->blocks;
    if (bytes == 0)
        ring->choice.layout = NULL;
    else if (task->signature.collective == PACE_RING_BROADCAST)
        ring->choice = pace_planner_choose_broadcast(&ring->planner, bytes);
    else
        ring->choice = pace_planner_choose(&ring->planner, bytes);
    pace_short_begin(&ring->short_path, task, !ring->choice.layout);
    ring->stage = PACE_CALL_MEETING;
}

static pace_progress_made after_meeting(pace_ring *ring, const pace_task *task) {
    if (!pace_short_end(&ring->short_path)) {
        pace_dispute_begin(ring, &task->signature);
        ring->stage = PACE_CALL_DISPUTED;
        return PACE_MOVED;
    }
    if (!ring->choice.layout)
        return PACE_DONE;
    const pace_cut cut =
        pace_planner_cut(&ring->planner, ring->choice, block_bytes(task), task->blocks);
    pace_pipeline_begin(&ring->pipeline, task, &ring->choice.layout->tree, cut);
    ring->stage = PACE_CALL_FLOWING;
    return PACE_MOVED;
}

static pace_progress_made advance(pace_ring *ring, pace_ring_request *request) {
    if (ring->stage == PACE_CALL_NEW)
        meet(ring, &request->task);
    if (ring->stage == PACE_CALL_FLOWING)
        return pace_pipeline_advance(&ring->pipeline);
    if (ring->stage == PACE_CALL_MEETING) {
        const pace_progress_made made = pace_short_advance(&ring->short_path);
        return made == PACE_DONE ? after_meeting(ring, &request->task) : made;
    }
    if (ring->gathering > 0)
        return PACE_IDLE;
    /* A rank whose own arguments were wrong keeps its own message. */
    const pace_status status = pace_dispute_end(ring, request->status ? NULL : &request->error);
    request->status = request->status ? request->status : status;
    return PACE_DONE;
}

/* Listening also lets MPI advance the program's own messages, for which another rank may be
 * waiting before it joins this call. */
static void keep_watch(pace_ring *ring) {
    pace_lull *lull = &ring->lull;
    const double now = pace_clock();
    lull->seconds += lull->last_poll > 0 ? fmin(now - lull->last_poll, longest_gap) : 0;
    lull->last_poll = now;
    if (ring->wire.count > 0 && now < lull->last_listen + listening_interval)
        return;
    lull->last_listen = now;
    const double deadline = ring->settings.deadline;
    if (pace_roll_call_is_heard(ring) || (deadline > 0 && lull->seconds > deadline))
        pace_roll_call(ring);
}

double pace_rest_seconds(const pace_ring *ring, pace_manner manner) {
    const double idle = ring->lull.seconds;
    const double longest = manner == PACE_UNTIL_DONE ? longest_rest : longest_rest_aside;
    return idle < restless ? 0 : fmin(fmax(idle / 4, shortest_rest), longest);
}

void pace_rest(double seconds) {
    if (seconds > 0)
        pace_nap(seconds);
    else
        sched_yield();
}

/* One round of waiting. Gives false when it is time to hand back to a caller that must not wait. */
static bool idle(pace_ring *ring, pace_manner manner) {
    if (manner == PACE_UNTIL_DONE && ring->wire.count == 0 && ring->lull.polls < QUICK_POLLS) {
        ring->lull.polls++;
        pace_relax();
        return true;
    }
    keep_watch(ring);
    if (manner == PACE_UNTIL_DONE)
        pace_rest(ring->settings.spare_cores ? pace_rest_seconds(ring, manner) : 0);
    return manner == PACE_UNTIL_DONE;
}

bool pace_drive(pace_ring *ring, pace_ring_request *request, pace_manner manner) {
    /* With nothing to watch but messages, MPI does the waiting. */
    const bool block = manner == PACE_UNTIL_DONE && ring->island.size == 1 &&
                       ring->settings.deadline == 0 && !ring->settings.spare_cores;
    const uint64_t mode = swap_float_mode(0);
    pace_progress_made made = PACE_IDLE;
    while (!ring->dead) {
        made = advance(ring, request);
        const bool polls = made == PACE_IDLE || (made == PACE_MOVED && !block);
        const bool arrived = polls && pace_wire_poll(&ring->wire, block);
        if (made != PACE_IDLE || arrived)
            ring->lull = (pace_lull){.last_listen = ring->lull.last_listen};
        if (made == PACE_DONE || (made == PACE_IDLE && !arrived && !idle(ring, manner)))
            break;
    }
    swap_float_mode(mode);
    if (made == PACE_DONE)
        ring->stage = PACE_CALL_NEW;
    else if (ring->dead)
        request->status =
            PACE_FAIL(&request->error, PACE_ERROR_STALLED, "%s", ring->epitaph.message);
    return made == PACE_DONE || ring->dead;
}

#include "ring/engine/queue.h"

#include "ring/engine/progress.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { SECOND = 1000000000, LOOKING_INTERVAL = SECOND / 1000 }; /* nanoseconds */

void pace_queue_init(pace_queue *queue) {
    pthread_mutex_init(&queue->lock, NULL);
    pthread_mutex_init(&queue->driving, NULL);
    pthread_cond_init(&queue->changed, NULL);
}

void pace_queue_free(pace_queue *queue) {
    for (pace_ring_request *request = queue->made, *next = NULL; request; request = next) {
        next = request->next_made;
        free(request);
    }
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->driving);
    pthread_mutex_destroy(&queue->lock);
}

static bool is_done(const pace_ring_request *request) {
    return atomic_load_explicit(&request->done, memory_order_acquire);
}

static pace_ring_request *first_of(pace_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    pace_ring_request *first = queue->first;
    pthread_mutex_unlock(&queue->lock);
    return first;
}

/* Call with `driving` held. Returns whether the first call is done. */
static bool drive_first(pace_ring *ring, pace_ring_request *first, pace_wait_mode wait_mode) {
    if (!pace_call_progress(ring, first, wait_mode))
        return false;
    pthread_mutex_lock(&ring->queue.lock);
    ring->queue.first = first->next;
    pthread_mutex_unlock(&ring->queue.lock);
    atomic_store_explicit(&first->done, true, memory_order_release);
    return true;
}

/* Advances as far as possible without blocking, and returns how many seconds to sleep
 * afterwards. */
static double drive_a_while(pace_ring *ring) {
    pace_queue *queue = &ring->queue;
    if (pthread_mutex_trylock(&queue->driving) != 0)
        return 0;
    pace_ring_request *first = first_of(queue);
    const bool stuck = first && !drive_first(ring, first, PACE_UNTIL_IDLE);
    const double rest = stuck ? pace_back_off_seconds(ring, PACE_UNTIL_IDLE) : 0;
    pthread_mutex_unlock(&queue->driving);
    return rest;
}

static void *serve(void *context) {
    pace_ring *ring = context;
    pace_queue *queue = &ring->queue;
    for (;;) {
        pthread_mutex_lock(&queue->lock);
        while (!queue->stopping && (!queue->first || queue->waiting > 0))
            pthread_cond_wait(&queue->changed, &queue->lock);
        const bool stopping = queue->stopping;
        pthread_mutex_unlock(&queue->lock);
        if (stopping)
            return NULL;
        pace_back_off(drive_a_while(ring));
    }
}

/* With `lock` held. Without a thread, calls still advance when they are tested or awaited. */
static void wake_thread(pace_ring *ring) {
    pace_queue *queue = &ring->queue;
    if (ring->settings.thread && !queue->has_thread) {
        sigset_t all, before; /* signals are for the program's own threads */
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        queue->has_thread = pthread_create(&queue->thread, NULL, serve, ring) == 0;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    pthread_cond_signal(&queue->changed);
}

/* An `awaited` request counts as waiting from the start, so that the thread is not woken for it. */
static void enqueue(pace_ring *ring, pace_ring_request *request, bool awaited) {
    pace_queue *queue = &ring->queue;
    request->ring = ring;
    request->next = NULL;
    atomic_store_explicit(&request->done, false, memory_order_relaxed);
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = request;
    queue->last = request;
    queue->waiting += awaited;
    if (!awaited)
        wake_thread(ring);
    pthread_mutex_unlock(&queue->lock);
}

/* Takes `driving`, unless the request is done first. Whoever holds it may finish this request and
 * go on to a later one, which the other ranks may not join until this caller has returned. */
static bool take_over(pace_queue *queue, const pace_ring_request *request) {
    while (!is_done(request)) {
        if (pthread_mutex_trylock(&queue->driving) == 0)
            return true;
        struct timespec limit;
        clock_gettime(CLOCK_REALTIME, &limit);
        limit.tv_sec += (limit.tv_nsec + LOOKING_INTERVAL) / SECOND;
        limit.tv_nsec = (limit.tv_nsec + LOOKING_INTERVAL) % SECOND;
        if (pthread_mutex_timedlock(&queue->driving, &limit) == 0)
            return true;
    }
    return false;
}

/* The caller is counted among the waiting. */
static pace_status finish(pace_ring_request *request, pace_error *error) {
    pace_ring *ring = request->ring;
    pace_queue *queue = &ring->queue;
    if (take_over(queue, request)) {
        while (!is_done(request))
            drive_first(ring, first_of(queue), PACE_UNTIL_DONE);
        pthread_mutex_unlock(&queue->driving);
    }
    pthread_mutex_lock(&queue->lock);
    if (--queue->waiting == 0 && queue->first)
        pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    if (request->status != PACE_OK && error)
        *error = request->error;
    return request->status;
}

static void prepare(pace_ring_request *request, const pace_ring *ring, const pace_ring_call *call) {
    pace_ring_call own;
    request->status = pace_options_copy(&own, sizeof own, call, &request->error);
    if (!call)
        request->status = PACE_FAIL(&request->error, PACE_ERROR_USAGE, "the call is NULL");
    request->status = pace_task_make(&request->task, request->status == PACE_OK ? &own : NULL,
                                     &ring->place, &request->error);
}

pace_status pace_ring_run(pace_ring *ring, const pace_ring_call *call, pace_error *error) {
    pace_ring_request request;
    prepare(&request, ring, call);
    enqueue(ring, &request, true);
    return finish(&request, error);
}

pace_status pace_ring_start(pace_ring_request **out, pace_ring *ring, const pace_ring_call *call,
                            pace_error *error) {
    pace_queue *queue = &ring->queue;
    pthread_mutex_lock(&queue->lock);
    pace_ring_request *request = queue->spare;
    if (request) {
        queue->spare = request->next;
    } else if ((request = pace_allocate(1, sizeof *request, "a request", error))) {
        request->next_made = queue->made;
        queue->made = request;
    }
    pthread_mutex_unlock(&queue->lock);
    *out = request;
    if (!request)
        return PACE_ERROR_MEMORY;
    prepare(request, ring, call);
    enqueue(ring, request, false);
    return PACE_OK;
}

bool pace_ring_test(pace_ring_request *request) {
    if (!is_done(request))
        drive_a_while(request->ring);
    return is_done(request);
}

pace_status pace_ring_wait(pace_ring_request *request, pace_error *error) {
    pace_queue *queue = &request->ring->queue;
    queue->waiting++;
    const pace_status status = finish(request, error);
    pthread_mutex_lock(&queue->lock);
    request->next = queue->spare;
    queue->spare = request;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

void pace_queue_begin_closing(pace_ring *ring, uint8_t reason) {
    prepare(&ring->close_request, ring,
            &(pace_ring_call){sizeof(pace_ring_call), PACE_RING_BARRIER});
    ring->close_request.task.signature.collective = reason;
    enqueue(ring, &ring->close_request, true);
}

void pace_queue_close(pace_ring *ring) {
    pace_queue *queue = &ring->queue;
    finish(&ring->close_request, NULL);
    pthread_mutex_lock(&queue->lock);
    queue->stopping = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_thread)
        pthread_join(queue->thread, NULL);
}

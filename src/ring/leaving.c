#include "ring/leaving.h"

#include "ring/engine/queue.h"
#include "ring/runtime.h"

/* MPI_Finalize belongs to the process, and so does the list of what it must end. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pace_ring *open_rings;

static bool all_were_heard(pace_ring *rings) {
    bool heard = true;
    for (pace_ring *ring = rings; ring; ring = ring->next_open)
        heard &= pace_ring_test(&ring->farewell);
    return heard;
}

/* All at once, since each other rank may be waiting in any of them. */
static void leave_all(void) {
    pthread_mutex_lock(&lock);
    pace_ring *rings = open_rings;
    open_rings = NULL;
    pthread_mutex_unlock(&lock);
    for (pace_ring *ring = rings; ring; ring = ring->next_open)
        pace_queue_begin_closing(ring, PACE_RING_ENDING);
    while (!all_were_heard(rings))
        pace_nap(100e-6);
    for (pace_ring *ring = rings; ring; ring = ring->next_open) {
        pace_queue_close(ring);
        ring->has_left = true;
    }
}

/* Runs when a ring's attribute of MPI_COMM_SELF is deleted, as MPI_Finalize does first of all. */
static int on_deletion(MPI_Comm comm, int key, void *value, void *unused) {
    (void)comm, (void)key, (void)unused;
    const pace_ring *ring = value;
    if (!ring->has_left)
        leave_all();
    return MPI_SUCCESS;
}

void pace_leaving_arrange(pace_ring *ring) {
    pthread_mutex_lock(&lock);
    ring->next_open = open_rings;
    open_rings = ring;
    pthread_mutex_unlock(&lock);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_deletion, &ring->leaving_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, ring->leaving_key, ring);
}

void pace_leave(pace_ring *ring) {
    pthread_mutex_lock(&lock);
    pace_ring **link = &open_rings;
    while (*link != ring)
        link = &(*link)->next_open;
    *link = ring->next_open;
    pthread_mutex_unlock(&lock);
    pace_queue_begin_closing(ring, PACE_RING_CLOSING);
    pace_queue_close(ring);
    ring->has_left = true;
    MPI_Comm_delete_attr(MPI_COMM_SELF, ring->leaving_key);
    MPI_Comm_free_keyval(&ring->leaving_key);
}

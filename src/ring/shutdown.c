#include "ring/shutdown.h"

#include "ring/engine/queue.h"
#include "ring/runtime.h"

/* MPI_Finalize belongs to the process, and so does the list of what it must end. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pace_ring *open_rings; /* by serial number, so in one order on all ranks */

static bool all_are_done(pace_ring *rings) {
    bool done = true;
    for (pace_ring *ring = rings; ring; ring = ring->next_open)
        done &= pace_ring_test(&ring->close_request);
    return done;
}

/* Shutdown starts on all rings at once, since another rank may be waiting in any of them. Windows
 * are freed here, because that is collective on a host, and MPI would free them in an order that
 * differs from rank to rank. */
static void shut_down_all(pace_ring *rings) {
    for (pace_ring *ring = rings; ring; ring = ring->next_open)
        pace_queue_begin_closing(ring, PACE_RING_ENDING);
    while (!all_are_done(rings))
        pace_sleep(100e-6);
    for (pace_ring *ring = rings; ring; ring = ring->next_open) {
        pace_queue_close(ring);
        if (!ring->dead) {
            pace_shm_group_close(&ring->shm);
            pace_error_set(&ring->fatal_error, "MPI has been finalised, and the ring is dead");
        }
        ring->is_shut_down = ring->dead = true;
    }
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the youngest first. The rings end
 * with the last of theirs, so that the program's own callbacks can use them until then. */
static int on_deletion(MPI_Comm comm, int key, void *value, void *unused) {
    (void)comm, (void)key, (void)unused;
    pthread_mutex_lock(&lock);
    ((pace_ring *)value)->has_attribute = false;
    bool last = true;
    for (const pace_ring *ring = open_rings; ring; ring = ring->next_open)
        last &= !ring->has_attribute;
    pace_ring *ending = last ? open_rings : NULL;
    open_rings = last ? NULL : open_rings;
    pthread_mutex_unlock(&lock);
    shut_down_all(ending);
    return MPI_SUCCESS;
}

/* The ring's first rank gives it a number that no other ring of the job has. */
static uint64_t agree_on_serial(const pace_ring *ring) {
    static _Atomic uint64_t opened;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    uint64_t serial = opened++ << 32 | (uint64_t)rank;
    MPI_Bcast(&serial, 1, MPI_UINT64_T, 0, ring->comm);
    return serial;
}

void pace_shutdown_register(pace_ring *ring) {
    ring->serial = agree_on_serial(ring);
    ring->has_attribute = true;
    pthread_mutex_lock(&lock);
    pace_ring **link = &open_rings;
    while (*link && (*link)->serial < ring->serial)
        link = &(*link)->next_open;
    ring->next_open = *link;
    *link = ring;
    pthread_mutex_unlock(&lock);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_deletion, &ring->finalize_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, ring->finalize_key, ring);
}

void pace_shutdown(pace_ring *ring) {
    pthread_mutex_lock(&lock);
    pace_ring **link = &open_rings;
    while (*link != ring)
        link = &(*link)->next_open;
    *link = ring->next_open;
    pthread_mutex_unlock(&lock);
    pace_queue_begin_closing(ring, PACE_RING_CLOSING);
    pace_queue_close(ring);
    ring->is_shut_down = true;
    if (ring->has_attribute)
        MPI_Comm_delete_attr(MPI_COMM_SELF, ring->finalize_key);
    MPI_Comm_free_keyval(&ring->finalize_key);
}

#include "ring/leaving.h"

#include "ring/engine/queue.h"
#include "ring/runtime.h"

/* MPI_Finalize belongs to the process, and so does the list of what it must end. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pace_ring *open_rings; /* by serial number, so in one order on all ranks */

static bool all_were_heard(pace_ring *rings) {
    bool heard = true;
    for (pace_ring *ring = rings; ring; ring = ring->next_open)
        heard &= pace_ring_test(&ring->farewell);
    return heard;
}

/* All are told at once, since each other rank may be waiting in any of them. Freeing a window waits
 * for the host's other ranks, and MPI would free them in an order that differs from rank to rank.
 */
static void leave_all(pace_ring *rings) {
    for (pace_ring *ring = rings; ring; ring = ring->next_open)
        pace_queue_begin_closing(ring, PACE_RING_ENDING);
    while (!all_were_heard(rings))
        pace_nap(100e-6);
    for (pace_ring *ring = rings; ring; ring = ring->next_open) {
        pace_queue_close(ring);
        if (!ring->dead) {
            pace_island_close(&ring->island);
            pace_error_set(&ring->epitaph, "MPI has been finalised, and the ring is dead");
        }
        ring->has_left = ring->dead = true;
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
    leave_all(ending);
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

void pace_leaving_arrange(pace_ring *ring) {
    ring->serial = agree_on_serial(ring);
    ring->has_attribute = true;
    pthread_mutex_lock(&lock);
    pace_ring **link = &open_rings;
    while (*link && (*link)->serial < ring->serial)
        link = &(*link)->next_open;
    ring->next_open = *link;
    *link = ring;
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
    if (ring->has_attribute)
        MPI_Comm_delete_attr(MPI_COMM_SELF, ring->leaving_key);
    MPI_Comm_free_keyval(&ring->leaving_key);
}

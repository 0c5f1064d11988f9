/* ring_faults SCENE HOSTS: what four ranks, posing as that many hosts, do when things go wrong. */
#include "expect.h"

#include <paceline/ring.h>

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

enum { RANKS = 4, VICTIM = 2, LARGE = 1 << 20, PAGE = 1 << 16, STALLED_EXIT = 7 };

static pace_ring *ring;
static pace_error error;
static int rank, fate;
static _Alignas(PAGE) float input[LARGE], output[LARGE];

static pace_status sum(size_t count) {
    return pace_ring_allreduce(ring, input, output, count, PACE_RING_FP32, PACE_RING_SUM, &error);
}

static void expect_all(float value) {
    for (int i = 0; i < LARGE; i++)
        expect(output[i] == value, "element %d is %g, not %g", i, output[i], value);
}

static void rest(double seconds) {
    nanosleep(&(struct timespec){(time_t)seconds, (long)(seconds * 1e9) % 1000000000}, NULL);
}

static void disagree(void) {
    const pace_ring_call usual = {sizeof usual, .input = input, .output = output, .count = LARGE};
    const struct {
        pace_ring_call call;
        const char *part;
    } cases[] = {
        {{.count = LARGE - 1}, "called allreduce (sum) of 1,048,575 fp32"},
        {{.count = 3}, "called allreduce (sum) of 3 fp32"},
        {{.count = 0}, "called allreduce (sum) of 0 fp32"},
        {{.count = LARGE, .type = PACE_RING_INT32}, "(sum) of 1,048,576 int32"},
        {{.count = LARGE, .op = PACE_RING_MAX}, "called allreduce (max)"},
        {{.count = LARGE, .collective = PACE_RING_BROADCAST, .root = 1}, "from root 1"},
        {{.collective = PACE_RING_BARRIER}, "called barrier"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        pace_ring_call odd = cases[i].call;
        odd.size = sizeof odd;
        odd.input = input;
        odd.output = output;
        expect_failure(pace_ring_run(ring, rank == VICTIM ? &odd : &usual, &error),
                       PACE_ERROR_MISMATCH, cases[i].part);
        expect(strstr(error.message, "ranks 0-1, 3 called") && strstr(error.message, "; rank 2 "),
               "no ranks in: %s", error.message);
    }
    const pace_status status = pace_ring_allreduce(ring, input, rank == VICTIM ? input + 1 : output,
                                                   9, PACE_RING_FP32, PACE_RING_SUM, &error);
    expect_failure(status, rank == VICTIM ? PACE_ERROR_USAGE : PACE_ERROR_MISMATCH,
                   rank == VICTIM ? "overlap" : "made a call with a wrong argument");
    expect_failure(pace_ring_broadcast(ring, output, 1, PACE_RING_FP32, RANKS, &error),
                   PACE_ERROR_USAGE, "the root is 4");
    expect_failure(sum(SIZE_MAX), PACE_ERROR_USAGE, "no buffer holds");
    expect_all(0);
    expect_ok(sum(LARGE));
    expect_all(10);
    if (rank != VICTIM) /* which runs out of batches early, and closes */
        expect_failure(sum(1), PACE_ERROR_STALLED, "closed the ring");
}

/* Started calls finish while no rank is in the library, and are awaited in any order. */
static void overlap(void) {
    enum { PARTS = 8, PART = LARGE / PARTS };
    pace_ring_request *requests[PARTS];
    for (size_t i = 0; i < PARTS; i++) {
        const pace_ring_call call = {sizeof call, .input = input + i * PART,
                                     .output = output + i * PART, .count = PART};
        expect_ok(pace_ring_start(&requests[i], ring, &call, &error));
    }
    while (((volatile float *)output)[LARGE - 1] == 0)
        rest(0.001);
    while (!pace_ring_test(requests[PARTS - 1]))
        continue;
    for (int i = PARTS - 1; i >= 0; i--)
        expect_ok(pace_ring_wait(requests[i], &error));
    expect_all(10);
}

static void subsets(void) {
    const int halves[2][2] = {{2, 0}, {1, 3}};
    pace_ring *half = NULL;
    expect_failure(pace_ring_open_subset(&half, ring, halves[1 - rank % 2], 2, &error),
                   PACE_ERROR_USAGE, "is not in the subset");
    expect_ok(pace_ring_open_subset(&half, ring, halves[rank % 2], 2, &error));
    expect(halves[rank % 2][pace_ring_rank(half)] == rank, "the subset is in another order");
    expect_ok(
        pace_ring_allreduce(half, input, output, LARGE, PACE_RING_FP32, PACE_RING_SUM, &error));
    expect_all(rank % 2 ? 6 : 4);
    pace_ring_close(half);
}

static void *await(void *request) {
    expect(pace_ring_wait(request, NULL) == PACE_OK, "a started call failed");
    return NULL;
}

/* One thread drives both calls. The other must get the first while the second is still open, since
 * the other ranks join that only after hearing from it. */
static void two_waiters(void) {
    pace_ring_request *requests[2];
    const pace_ring_call call = {sizeof call, .input = input, .output = output, .count = LARGE};
    if (rank == VICTIM) {
        pthread_t thread;
        for (int i = 0; i < 2; i++)
            expect_ok(pace_ring_start(&requests[i], ring, &call, &error));
        pthread_create(&thread, NULL, await, requests[1]);
        rest(0.1);
        await(requests[0]);
        MPI_Barrier(MPI_COMM_WORLD);
        pthread_join(thread, NULL);
    } else {
        rest(0.3);
        expect_ok(sum(LARGE));
        MPI_Barrier(MPI_COMM_WORLD);
        expect_ok(sum(LARGE));
    }
    expect_all(10);
}

/* It stays open, and is younger than the ring on which the calls are made. */
static void open_another(void) {
    static pace_ring *another;
    expect_ok(pace_ring_open_subset(&another, ring, (int[]){0, 1, 2, 3}, RANKS, &error));
}

/* Rank 0 has a gap among its windows, so MPI numbers the last two differently on ranks 0 and 2. */
static void leave_pairs_open(void) {
    static pace_ring *brief, *pairs[2];
    if (rank == 0 || rank == 1)
        expect_ok(pace_ring_open_subset(&brief, ring, (int[]){0, 1}, 2, &error));
    for (int i = 0; i < 2; i++) {
        if (rank == 0 || rank == 2)
            expect_ok(pace_ring_open_subset(&pairs[i], ring, (int[]){0, 2}, 2, &error));
        pace_ring_close(i == 0 ? brief : NULL);
    }
}

static void meet_fate(int number) {
    (void)number;
    raise(fate);
}

/* The victim gets the signal when its call first reads the middle of its input. */
static void strike(int signal_number) {
    fate = signal_number;
    if (rank == VICTIM) {
        signal(SIGSEGV, meet_fate);
        mprotect(input + LARGE / 2, PAGE, PROT_NONE);
    }
    const pace_status status = sum(LARGE);
    printf("rank %d returned %d: %s\n", rank, status, error.message);
    expect_failure(sum(1), PACE_ERROR_STALLED, "the ring is dead");
    printf("rank %d stays dead\n", rank);
    fflush(stdout);
    rest(1); /* the first exit ends the job */
    pace_ring_close(ring);
    exit(STALLED_EXIT);
}

int main(int argc, char **argv) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    expect(argc == 3, "give a scene and a count of hosts");
    const char *scene = argv[1], host[] = {'h', (char)('0' + rank % (*argv[2] - '0')), 0};
    pace_ring_options options = {sizeof options, .topology = "hosts.conf", .host = host,
                                 .expected_ranks = RANKS + (rank == 1)};
    expect_failure(pace_ring_open(&ring, &options, &error), PACE_ERROR_USAGE,
                   "rank 1: the framework has 5 ranks, but MPI has 4");
    options.expected_ranks = RANKS;
    expect_ok(pace_ring_open(&ring, &options, &error));
    for (int i = 0; i < LARGE; i++)
        input[i] = (float)rank + 1;
    if (strcmp(scene, "calls") == 0) {
        overlap();
        subsets();
        two_waiters();
        memset(output, 0, sizeof output);
        disagree();
    } else if (strcmp(scene, "forget") == 0) {
        leave_pairs_open();
        expect_ok(sum(LARGE));
        expect_all(10);
        if (rank == VICTIM)
            return MPI_Finalize();
    } else if (strcmp(scene, "leave") == 0) {
        open_another();
        if (rank == VICTIM)
            return MPI_Finalize();
        expect_failure(sum(LARGE), PACE_ERROR_STALLED, "rank 2 (on h0) ended");
    } else {
        strike(strcmp(scene, "stop") == 0 ? SIGSTOP : SIGKILL);
    }
    pace_ring_close(ring);
    printf("rank %d is done\n", rank);
    return MPI_Finalize();
}

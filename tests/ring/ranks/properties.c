/* ring_properties [LAYOUTS]: random calls on random networks, at every rank count up to the job's.
 *
 * Each call is made on two rings of one shape that differ in all that must not matter: shared
 * memory, instruction set, stated rates, working in place, and who drives the call. */
#include "expect.h"
#include "oracle.h"

#include <unistd.h>

enum { CALLS = 40, GUARD = 64, MAX_RANKS = 16, MAX_ELEMENTS = 600000, FILLER = 0xA5 };

typedef struct setting {
    MPI_Comm comm;
    int rank, ranks, hosts;
    pace_random random; /* the same on all its ranks */
    pace_ring *ring, *twin;
} setting;

static int below(setting *at, int bound) {
    return (int)pace_random_below(pace_random_next(&at->random), bound);
}

/* Hosts hang from any of some switches, and each switch from one before it. */
static void write_topologies(setting *at, const char *plain_path, const char *rated_path) {
    const int switches = 1 + below(at, 5);
    int parents[2 * MAX_RANKS] = {0};
    for (int i = 1; i < switches + at->ranks; i++)
        parents[i] = below(at, i < switches ? i : switches);
    for (int rated = 0; rated < 2 && at->rank == 0; rated++) {
        FILE *out = fopen(rated ? rated_path : plain_path, "w");
        expect(out, "cannot write a topology");
        for (int i = 0; i < switches; i++) {
            fprintf(out, "SwitchName=s%d %s Nodes=", i, rated ? "Uplink=3kB/s Latency=2s" : "");
            for (int host = 0; host < at->ranks; host++)
                if (parents[switches + host] == i)
                    fprintf(out, "h%d,", host);
            fputs(" Switches=", out);
            for (int child = 1; child < switches; child++)
                if (parents[child] == i)
                    fprintf(out, "s%d,", child);
            fputc('\n', out);
        }
        fclose(out);
    }
}

static void open_rings(setting *at, int layout) {
    const int names = layout == 0 ? 1 : 1 + below(at, 2 * at->ranks);
    char host[16], paths[2][32];
    int taken = 0, neighbours = 0, hosts[MAX_RANKS] = {0};
    for (int rank = 0; rank < at->ranks; rank++) {
        hosts[rank] = below(at, names) % at->ranks;
        taken |= 1 << hosts[rank];
    }
    for (int rank = 0; rank < at->ranks; rank++)
        neighbours += hosts[rank] == hosts[at->rank];
    at->hosts = __builtin_popcount((unsigned)taken);
    snprintf(host, sizeof host, "h%d", hosts[at->rank]);
    for (int i = 0; i < 2; i++)
        snprintf(paths[i], sizeof paths[i], "%d-%d.conf", getpid(), i);
    write_topologies(at, paths[0], paths[1]);
    pace_error error;
    pace_ring_options options = {sizeof options, &at->comm, paths[0], host};
    unsetenv("PACELINE_ISA");
    expect_ok(pace_ring_open(&at->ring, &options, &error));
    options = (pace_ring_options){
        sizeof options,         &at->comm, paths[1], host, .no_shared_memory = true,
        .no_thread = layout % 2};
    setenv("PACELINE_ISA", "baseline", 1);
    expect_ok(pace_ring_open(&at->twin, &options, &error));
    expect(pace_ring_rank(at->ring) == at->rank && pace_ring_size(at->ring) == at->ranks &&
               pace_ring_local_size(at->ring) == neighbours,
           "wrong counts of ranks");
}

static pace_ring_call draw_call(setting *at) {
    const int counts[] = {0,
                          1,
                          at->ranks - 1,
                          at->ranks + 1,
                          61,
                          1021,
                          2053,
                          8191,
                          8192,
                          32771,
                          below(at, 20000),
                          below(at, 4) ? 65537 : MAX_ELEMENTS - below(at, 99)};
    pace_ring_call call = {sizeof call};
    call.collective = below(at, 2) ? PACE_RING_ALLREDUCE : (pace_ring_collective)(1 + below(at, 3));
    call.type = (pace_ring_type)below(at, call.collective <= PACE_RING_REDUCE_SCATTER ? 6 : 7);
    call.op = (pace_ring_op)below(at, 4);
    call.root = below(at, at->ranks);
    call.count = (size_t)counts[below(at, sizeof counts / sizeof *counts)];
    call.bf16_wire = below(at, 3) == 0;
    if (call.count > 40000 && call.collective % PACE_RING_BROADCAST != 0)
        call.count /= (size_t)at->ranks;
    return call;
}

static void check_elements(const setting *at, pace_ring_call call, uint64_t seed, size_t count) {
    if (call.count == 0)
        return;
    const size_t size = pace_element_size(call.type);
    call.bf16_wire &= call.type == PACE_RING_FP32 && at->hosts > 1;
    /* Where all ranks have the same bits, each checks a part. */
    const bool scattered = call.collective == PACE_RING_REDUCE_SCATTER;
    for (size_t i = scattered ? 0 : (size_t)at->rank; i < count;
         i += scattered ? 1 : (size_t)at->ranks) {
        uint64_t got = 0;
        memcpy(&got, (char *)call.output + i * size, size);
        const int owner =
            call.collective == PACE_RING_BROADCAST ? call.root : (int)(i / call.count);
        const uint64_t sent = element_bits(seed, owner, i % call.count, call.type);
        const size_t index = scattered ? (size_t)at->rank * count + i : i;
        const bool right =
            call.collective > PACE_RING_REDUCE_SCATTER ? memcmp(&got, &sent, size) == 0
            : call.type > PACE_RING_FP16 ? is_integer_reduction(got, &call, seed, at->ranks, index)
                                         : is_real_reduction(got, &call, seed, at->ranks, index);
        expect(right, "%d ranks, collective %d, type %d, op %d: element %zu of %zu is wrong",
               at->ranks, call.collective, call.type, call.op, i, call.count);
    }
    char *first = memcpy(allocate(count * size), call.output, count * size);
    if (!scattered)
        MPI_Bcast(first, (int)(count * size), MPI_BYTE, 0, at->comm);
    expect(memcmp(first, call.output, count * size) == 0, "ranks hold different bits");
    free(first);
}

/* The rank's block stands at the front of the buffer or in its own place, as `own_place` says. */
static void check_twin(const setting *at, pace_ring_call call, size_t in_bytes, size_t out_bytes,
                       bool own_place, bool swapped) {
    const char *expected = call.output;
    char *buffer = allocate(in_bytes > out_bytes ? in_bytes : out_bytes);
    const size_t shift = own_place * (size_t)at->rank;
    char *input = buffer + (in_bytes < out_bytes ? shift * in_bytes : 0);
    call.input = memcpy(input, call.input, in_bytes);
    call.output = buffer + (in_bytes > out_bytes ? shift * out_bytes : 0);
    pace_error error;
    pace_ring_request *request = NULL;
    expect_ok(pace_ring_start(&request, swapped ? at->ring : at->twin, &call, &error));
    expect_ok(pace_ring_wait(request, &error));
    expect(memcmp(call.output, expected, out_bytes) == 0,
           "%d ranks, collective %d, type %d, op %d, count %zu: the twin has other bits", at->ranks,
           call.collective, call.type, call.op, call.count);
    free(buffer);
}

static void try_call(setting *at) {
    pace_ring_call call = draw_call(at);
    const uint64_t seed = pace_random_next(&at->random);
    const size_t size = pace_element_size(call.type), whole = call.count * (size_t)at->ranks;
    const size_t inputs = call.collective == PACE_RING_REDUCE_SCATTER ? whole : call.count;
    const size_t outputs = call.collective == PACE_RING_ALLGATHER ? whole : call.count;
    char *input = allocate(inputs * size), *guarded = allocate(outputs * size + 2 * GUARD);
    for (size_t i = 0; i < inputs; i++)
        memcpy(input + i * size, &(uint64_t){element_bits(seed, at->rank, i, call.type)}, size);
    call.input = input;
    call.output = (char *)memset(guarded, FILLER, outputs * size + 2 * GUARD) + GUARD;
    if (call.collective == PACE_RING_BROADCAST)
        memcpy(call.output, input, inputs * size);
    pace_error error;
    const bool swapped = below(at, 2);
    expect_ok(pace_ring_run(swapped ? at->twin : at->ring, &call, &error));
    check_elements(at, call, seed, outputs);
    expect((uint8_t)guarded[GUARD - 1] == FILLER &&
               memcmp(guarded, guarded + GUARD + outputs * size, GUARD) == 0,
           "a call wrote outside its output");
    check_twin(at, call, inputs * size, outputs * size, below(at, 2), swapped);
    free(input);
    free(guarded);
}

int main(int argc, char **argv) {
    int level = 0, rank = 0, ranks = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    expect(ranks <= MAX_RANKS, "too many ranks");
    const int layouts = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 4;
    for (int cut = 0; cut <= ranks / 2; cut++) { /* both sides of the cut are at work */
        setting at = {0};
        MPI_Comm_split(MPI_COMM_WORLD, rank < cut, rank, &at.comm);
        MPI_Comm_rank(at.comm, &at.rank);
        MPI_Comm_size(at.comm, &at.ranks);
        at.random.key = (uint64_t)at.ranks;
        for (int layout = 0; layout < layouts; layout++) {
            open_rings(&at, layout);
            for (int i = 0; i < CALLS; i++)
                try_call(&at);
            pace_ring_close(at.ring);
            pace_ring_close(at.twin);
        }
        if (at.rank == 0)
            printf("%d ranks: %d calls were right\n", at.ranks, layouts * CALLS);
        MPI_Comm_free(&at.comm);
    }
    return MPI_Finalize();
}

/* An MPI program that knows nothing of Paceline. Each sum is checked against MPI's own.
 * With the path of the stand-in CUDA driver, one rank's buffer passes for device memory. */
#include "expect.h"

#include <dlfcn.h>
#include <stdint.h>

enum { COUNT = 50021 };

static int rank;
static union {
    float fp32[COUNT];
    double fp64[COUNT];
    int int32[COUNT];
    long int64[COUNT];
} input, output, expected;

static void compare(int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, int in_place) {
    for (int i = 0; i < COUNT; i++) {
        const int value = (i * 7 + rank * 13) % 101 - 50;
        if (type == MPI_FLOAT)
            input.fp32[i] = (float)value;
        else if (type == MPI_DOUBLE)
            input.fp64[i] = value;
        else if (type == MPI_LONG)
            input.int64[i] = value * (1L << 40);
        else
            input.int32[i] = value;
    }
    expected = output = input;
    PMPI_Allreduce(&input, &expected, count, type, op, comm);
    expect(MPI_Allreduce(in_place ? MPI_IN_PLACE : &input, &output, count, type, op, comm) ==
               MPI_SUCCESS,
           "the call failed");
    expect(memcmp(output.int64, expected.int64, sizeof output) == 0, "the result is not MPI's");
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const MPI_Datatype types[] = {MPI_FLOAT, MPI_DOUBLE, MPI_INT, MPI_LONG};
    const MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX};
    for (int i = 0; i < 12; i++)
        compare(COUNT, types[i % 4], ops[i % 3], MPI_COMM_WORLD, i / 6);

    compare(10, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, 0); /* these three are left to MPI */
    compare(COUNT, MPI_INT, MPI_BXOR, MPI_COMM_WORLD, 0);
    compare(COUNT, MPI_UNSIGNED, MPI_MAX, MPI_COMM_WORLD, 0);

    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 1, -rank, &pair);
    for (int i = 0; i < 3; i++)
        compare(COUNT, MPI_DOUBLE, MPI_SUM, pair, 0);
    MPI_Comm_free(&pair);

    if (argc > 1 && strcmp(argv[1], "disagree") == 0) {
        MPI_Allreduce(&input, &output, COUNT - rank / 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    } else if (argc > 1) {
        void *driver = dlopen(argv[1], RTLD_NOW);
        expect(driver, "%s", dlerror());
        *(uint64_t *)dlsym(driver, "stand_in_device_address") = rank == 1 ? (uintptr_t)&output : 0;
        compare(COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, 0);
    }
    return MPI_Finalize();
}

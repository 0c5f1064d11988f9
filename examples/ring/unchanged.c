/* A plain MPI program. Its allreduces go through the ring when the library is preloaded:
 *
 *     mpirun -n 2 -x LD_PRELOAD=build/release/src/libpaceline-pmpi.so -x PACELINE_VERBOSE=1 \
 *         build/release/examples/example_mpi */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 100000, CALLS = 20 };

int main(int argc, char **argv) {
    static double own[COUNT], sums[COUNT];
    int rank = 0, ranks = 0, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < COUNT; i++)
        own[i] = rank + 1;
    for (int call = 0; call < CALLS; call++)
        MPI_Allreduce(own, sums, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    const int expected = ranks * (ranks + 1) / 2;
    for (int i = 0; i < COUNT; i++)
        wrong |= sums[i] != expected;
    if (rank == 0 && !wrong)
        printf("every sum is %d\n", expected);
    MPI_Finalize();
    return wrong;
}

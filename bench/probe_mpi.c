/* probe_mpi BYTES CALLS: the seconds of each MPI_Allreduce on its slowest rank, after a warm-up.
 * It runs on MPI_COMM_WORLD as any program would, so that MPI's settings apply in full. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int count = argc == 3 ? (int)strtol(argv[1], NULL, 10) / 4 : 0;
    float *own = count > 0 ? calloc(2 * (size_t)count, sizeof *own) : NULL;
    if (!own)
        return 2;
    float *sums = own + count;
    int wrong = 0;
    for (int call = -1, calls = (int)strtol(argv[2], NULL, 10); call < calls; call++) {
        for (int i = 0; i < count; i++)
            own[i] = (float)(rank == 0 ? i % 1021 + call : 1);
        MPI_Barrier(MPI_COMM_WORLD);
        const double began = MPI_Wtime();
        MPI_Allreduce(own, sums, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        double seconds = MPI_Wtime() - began, slowest = 0;
        MPI_Reduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = 0; i < count; i++)
            wrong |= sums[i] != (float)(i % 1021 + call + ranks - 1);
        if (rank == 0 && call >= 0)
            printf("%s%g%s", call == 0 ? "[" : ", ", slowest, call == calls - 1 ? "]\n" : "");
    }
    free(own);
    MPI_Finalize();
    return wrong;
}

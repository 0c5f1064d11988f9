! A plain MPI program. Its allreduces go through the ring when the library is preloaded:
!
!     mpifort examples/ring/unchanged.f90 -o unchanged
!     mpirun -n 2 -x LD_PRELOAD=build/release/src/libpaceline-pmpi.so -x PACELINE_VERBOSE=1 ./unchanged
program unchanged
    use mpi_f08
    implicit none
    integer, parameter :: count = 100000, calls = 20
    double precision, save :: sums(count)
    integer :: rank, ranks, i, failure

    call MPI_Init(failure)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, failure)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, failure)
    do i = 1, calls
        sums = rank + 1
        call MPI_Allreduce(MPI_IN_PLACE, sums, count, MPI_DOUBLE_PRECISION, MPI_SUM, &
                           MPI_COMM_WORLD, failure)
        if (any(sums /= ranks * (ranks + 1) / 2)) error stop "a sum is wrong"
    end do
    if (rank == 0) print "(a, i0)", "every sum is ", nint(sums(1))
    call MPI_Finalize(failure)
end program

add_executable(example_train train.c)
target_link_libraries(example_train PRIVATE paceline)

if(MPI_FOUND)
    add_executable(example_ring ring/average.c)
    target_link_libraries(example_ring PRIVATE paceline-ring)
    add_executable(example_mpi ring/unchanged.c)
    target_link_libraries(example_mpi PRIVATE MPI::MPI_C)
endif()

foreach(name reduction topology discovery tuner)
    paceline_test(${name} networks.c)
    target_link_libraries(test_${name} PRIVATE paceline_ring_core)
endforeach()
if(NOT MPI_FOUND)
    add_test(NAME ring COMMAND sh -c "echo 'skipped: no MPI was found'; exit 77")
    set_tests_properties(ring PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

# The programs in ranks/ run under a launcher, and see the library as its users do.
foreach(name properties faults huge preloaded)
    add_executable(ring_${name} ranks/${name}.c)
    target_include_directories(ring_${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(ring_${name} PRIVATE MPI::MPI_C m ${CMAKE_DL_LIBS})
    add_dependencies(ring_${name} paceline_command paceline-pmpi example_ring example_mpi)
    if(NOT name STREQUAL preloaded)
        target_link_libraries(ring_${name} PRIVATE paceline-ring)
    endif()
endforeach()

add_library(stand_in_cuda SHARED stand_in_cuda.c)
set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      C_VISIBILITY_PRESET default)
target_compile_options(stand_in_cuda PRIVATE -Wno-missing-prototypes)

foreach(name properties faults preload fortran command cluster)
    paceline_mpi_test(ring_${name} test_${name}.sh)
endforeach()
set_tests_properties(ring_cluster PROPERTIES RUN_SERIAL ON) # it measures the links' bandwidth

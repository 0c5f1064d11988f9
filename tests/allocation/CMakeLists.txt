set(wrapped malloc calloc realloc free strdup strndup asprintf vasprintf open_memstream newlocale
    scandir mmap mremap munmap json_loadb json_loads)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
add_library(failing_allocator OBJECT faults.c)
target_link_libraries(failing_allocator PUBLIC fuzz_input)
target_link_options(failing_allocator INTERFACE ${wrapped})

add_executable(test_allocation test_allocation.c models.c outcome.c tools.c)
target_link_libraries(test_allocation PRIVATE failing_allocator fuzz_input paceline_objects)
target_link_options(test_allocation PRIVATE LINKER:--wrap=pace_machine_describe)
foreach(group tgn bert resnet tools compare plan bench)
    add_test(NAME allocation_${group} COMMAND test_allocation ${group}.)
    set_tests_properties(allocation_${group} PROPERTIES TIMEOUT 600)
endforeach()

if(MPI_FOUND)
    add_executable(failing_ranks ranks.c)
    target_link_libraries(failing_ranks PRIVATE failing_allocator fuzz_input paceline_ring_objects)
    add_test(NAME allocation_ring COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_ranks.sh
                                          $<TARGET_FILE:paceline_command>)
    set_tests_properties(allocation_ring PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 RUN_SERIAL ON
                         ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()

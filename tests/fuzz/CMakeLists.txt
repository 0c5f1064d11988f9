add_library(fuzz_input OBJECT input.c)
target_include_directories(fuzz_input PUBLIC ..)
target_compile_definitions(fuzz_input PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_input PUBLIC paceline_base PkgConfig::DEPENDENCIES)

file(GLOB sources CONFIGURE_DEPENDS targets/*.c)
set(src ${PROJECT_SOURCE_DIR}/src)
add_library(fuzz_targets OBJECT harness.c ${sources} ${src}/cli/flags.c)
target_link_options(fuzz_targets INTERFACE
                    LINKER:--wrap=pace_quota_memory,--wrap=pace_machine_describe)
target_link_libraries(fuzz_targets PUBLIC fuzz_input paceline_objects paceline_ring_core)

add_executable(replay replay.c)
target_link_libraries(replay PRIVATE fuzz_targets fuzz_input paceline_objects)
file(GLOB targets RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(target ${targets})
    add_test(NAME fuzz_${target} COMMAND replay ${target})
    set_tests_properties(fuzz_${target} PROPERTIES TIMEOUT 600)
endforeach()

# run.sh builds this, with clang and with coverage in the library.
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    add_executable(fuzzer libfuzzer.c)
    target_link_libraries(fuzzer PRIVATE fuzz_targets fuzz_input paceline_objects)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer
                        LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
    set_source_files_properties(harness.c input.c libfuzzer.c ${sources} PROPERTIES COMPILE_OPTIONS
                                "-fno-sanitize=fuzzer-no-link;-Wno-unused-command-line-argument")
    # Tracing the comparisons of loops over text would take half of the time.
    file(GLOB scanners ${src}/io/table/*.c ${src}/io/image/resize.c ${src}/base/error.c)
    set_source_files_properties(${scanners} TARGET_DIRECTORY paceline_objects paceline_base
                                PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
    set_source_files_properties(${src}/models/tgn/scorer.c TARGET_DIRECTORY paceline_objects
                                PROPERTIES COMPILE_DEFINITIONS USUAL_STATES=128)
endif()

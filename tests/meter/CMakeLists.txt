add_library(stand_in_nvml SHARED stand_in_nvml.c)
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      C_VISIBILITY_PRESET default)
target_compile_options(stand_in_nvml PRIVATE -Wno-missing-prototypes)

# Without the sanitizers, whose shadow memory would be measured too.
add_executable(actor actor.c)
target_compile_options(actor PRIVATE -fno-sanitize=all)
target_link_options(actor PRIVATE -fno-sanitize=all)

# paceline_meter_test(NAME [SOURCES...]) is a test that knows the paths of the programs it runs.
function(paceline_meter_test name)
    paceline_test(${name} ${ARGN})
    add_dependencies(test_${name} stand_in_nvml actor paceline_command)
    target_compile_definitions(test_${name} PRIVATE STAND_IN_NVML="$<TARGET_FILE:stand_in_nvml>"
                               ACTOR="$<TARGET_FILE:actor>"
                               PACELINE="$<TARGET_FILE:paceline_command>")
endfunction()

paceline_meter_test(energy)

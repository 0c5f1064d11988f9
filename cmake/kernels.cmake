# A kernel is written once, and compiled once for each instruction set with KERNEL_ISA as its name.
set(PACELINE_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND PACELINE_ISAS avx2 avx512)
    set(PACELINE_FLAGS_avx2 -mavx2 -mfma -mprfchw)
    set(PACELINE_FLAGS_avx512 ${PACELINE_FLAGS_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
    set(PACELINE_FLAGS_bf16 ${PACELINE_FLAGS_avx512} -mavx512bf16)
endif()

# paceline_kernels(LIBRARY ISAS... SOURCES... [OPTIONS...]) adds the objects to a static library.
function(paceline_kernels library)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "ISAS;SOURCES;OPTIONS")
    foreach(isa ${given_ISAS})
        set(objects ${library}_${isa})
        add_library(${objects} OBJECT ${given_SOURCES})
        target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/src
                                   ${PROJECT_SOURCE_DIR}/include)
        target_compile_definitions(${objects} PRIVATE KERNEL_ISA=${isa})
        target_compile_options(${objects} PRIVATE ${PACELINE_FLAGS_${isa}} ${given_OPTIONS})
        target_sources(${library} PRIVATE $<TARGET_OBJECTS:${objects}>)
    endforeach()
endfunction()

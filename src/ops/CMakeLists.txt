target_sources(paceline_objects PRIVATE ops.c team.c)

# Each kernel is written once, and compiled here once for each instruction set.
add_library(paceline_kernels STATIC)
target_link_libraries(paceline_objects PUBLIC paceline_kernels)

function(paceline_kernels_for isa sources flags)
    list(TRANSFORM sources PREPEND kernels/)
    add_library(kernels_${isa} OBJECT ${sources})
    target_include_directories(kernels_${isa} PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(kernels_${isa} PRIVATE KERNEL_ISA=${isa})
    target_compile_options(kernels_${isa} PRIVATE ${flags})
    target_sources(paceline_kernels PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

set(kernels adam.c attention.c gru.c link_head.c product.c rows.c table.c time_code.c)
paceline_kernels_for(baseline "${kernels}" "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(avx512 -mfma -mprfchw -mavx512f -mavx512vl -mavx512bw -mavx512dq)
    paceline_kernels_for(avx2 "${kernels}" "-mavx2;-mfma")
    paceline_kernels_for(avx512 "${kernels}" "${avx512}")
    paceline_kernels_for(bf16 product_bf16.c "${avx512};-mavx512bf16")
endif()

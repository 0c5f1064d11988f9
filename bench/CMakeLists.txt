# Small programs that run.py drives. Each prints one line of JSON.
function(paceline_probe name)
    add_executable(probe_${name} probe_${name}.c)
    target_link_libraries(probe_${name} PRIVATE paceline_objects ${ARGN})
endfunction()

paceline_probe(read)
paceline_probe(work)

find_library(DNNL_LIBRARY dnnl)
find_library(SLEEF_LIBRARY sleef)
if(DNNL_LIBRARY AND SLEEF_LIBRARY)
    paceline_probe(kernels ${DNNL_LIBRARY} ${SLEEF_LIBRARY})
endif()

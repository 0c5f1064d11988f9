foreach(name compare dawnbench mlperf record statistics timings unlike)
    paceline_test(${name})
endforeach()

foreach(name compare dawnbench mlperf statistics timings unlike)
    paceline_test(${name})
endforeach()

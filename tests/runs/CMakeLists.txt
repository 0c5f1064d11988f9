foreach(name compare dawnbench mlperf statistics timings)
    paceline_test(${name})
endforeach()

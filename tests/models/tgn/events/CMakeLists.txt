foreach(name events_columns events_features events_generate)
    paceline_test(${name} logs.c)
endforeach()

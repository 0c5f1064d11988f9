foreach(name events_columns events_features events_generate events_later)
    paceline_test(${name} logs.c)
endforeach()

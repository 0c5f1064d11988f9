paceline_test(causality)
paceline_test(twin)
add_subdirectory(events)

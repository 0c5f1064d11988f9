paceline_test(twin)
add_subdirectory(events)

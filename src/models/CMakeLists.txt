target_sources(paceline_objects PRIVATE weights.c)
add_subdirectory(bert)
add_subdirectory(tgn)

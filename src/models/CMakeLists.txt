target_sources(paceline_objects PRIVATE weights.c)
add_subdirectory(tgn)

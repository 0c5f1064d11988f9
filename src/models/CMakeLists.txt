target_sources(paceline_objects PRIVATE options.c weights.c)
add_subdirectory(bert)
add_subdirectory(tgn)

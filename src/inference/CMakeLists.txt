target_sources(paceline_objects PRIVATE setup.c)
add_subdirectory(classifier)
add_subdirectory(tgn)

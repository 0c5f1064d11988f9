target_sources(paceline_objects PRIVATE summary.c)

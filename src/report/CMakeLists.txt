target_sources(paceline_objects PRIVATE measured.c summary.c)

target_sources(paceline_objects PRIVATE machine.c)

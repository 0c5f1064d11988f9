target_sources(paceline_objects PRIVATE error.c file.c memory.c monitor.c quota.c)

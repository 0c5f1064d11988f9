target_sources(paceline_objects PRIVATE error.c file.c isa.c label.c memory.c monitor.c pool.c quota.c)

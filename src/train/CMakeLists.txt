target_sources(paceline_objects PRIVATE alike.c checkpoint.c loop.c prepare.c replacing.c
               results.c roster.c train.c usage.c)

target_sources(paceline_objects PRIVATE checkpoint.c loop.c results.c train.c)

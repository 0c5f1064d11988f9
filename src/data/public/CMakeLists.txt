target_sources(paceline_objects PRIVATE fetch.c list.c registry.c unpack.c)

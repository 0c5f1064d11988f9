target_sources(paceline_objects PRIVATE catalog.c fetch.c list.c unpack.c)

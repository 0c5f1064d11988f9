target_sources(paceline_objects PRIVATE cache.c hub.c remote.c settings.c)

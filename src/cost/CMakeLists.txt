target_sources(paceline_objects PRIVATE prices.c)

target_sources(paceline_objects PRIVATE forecast.c)

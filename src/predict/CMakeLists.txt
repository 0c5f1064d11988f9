target_sources(paceline_objects PRIVATE predictor.c table.c)

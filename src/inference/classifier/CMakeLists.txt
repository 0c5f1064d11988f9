target_sources(paceline_objects PRIVATE images.c predictor.c table.c texts.c)

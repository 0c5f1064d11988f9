target_sources(paceline_objects PRIVATE images.c predict.c predictor.c texts.c)

target_sources(paceline_objects PRIVATE bert.c config.c family.c network.c pass.c pretrained.c)

target_sources(paceline_objects PRIVATE config.c network.c pass.c pretrained.c resnet.c settings.c)

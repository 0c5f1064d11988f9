target_sources(paceline_objects PRIVATE buckets.c classifier.c options.c ranks.c
               gpu_ranks.c gpu_sums.c metrics.c model.c probe.c weights.c)
add_subdirectory(bert)
add_subdirectory(resnet)
add_subdirectory(tgn)

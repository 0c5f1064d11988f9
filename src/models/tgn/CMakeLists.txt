target_sources(paceline_objects PRIVATE
               baselines.c network.c pairs.c plan.c settings.c step.c stream.c tgn.c)
add_subdirectory(events)

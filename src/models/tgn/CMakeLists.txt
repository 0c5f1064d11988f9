target_sources(paceline_objects PRIVATE batch.c compact.c context.c forward.c graph.c log.c lookup.c
               network.c overlay.c pairs.c quality.c scorer.c scores.c settings.c state.c step.c tgn.c)

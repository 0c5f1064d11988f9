target_sources(paceline_objects PRIVATE batch.c best_feature.c compact.c context.c forward.c graph.c log.c lookup.c mrr.c
               network.c overlay.c pairs.c quality.c rules.c scorer.c scores.c settings.c state.c step.c
               summary.c tgn.c)

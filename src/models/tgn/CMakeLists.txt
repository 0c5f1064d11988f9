target_sources(paceline_objects PRIVATE batch.c best_feature.c circle.c compact.c context.c counters.c forward.c
               graph.c log.c lookup.c mrr.c network.c overlay.c pairs.c profile.c quality.c rules.c sampler.c
               scorer.c scores.c settings.c state.c step.c summary.c tgn.c)

target_sources(paceline_objects PRIVATE advice.c assumptions.c candidates.c choice.c jobs.c
               levers.c overturn.c terms.c)

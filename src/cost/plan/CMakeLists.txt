target_sources(paceline_objects PRIVATE advice.c assumptions.c candidates.c choice.c decisions.c
               phrases.c sensitivity.c terms.c)

target_sources(paceline_objects PRIVATE classes.c columns.c giveaway.c headers.c texts.c)

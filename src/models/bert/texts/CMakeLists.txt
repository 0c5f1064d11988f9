target_sources(paceline_objects PRIVATE classes.c columns.c headers.c split.c texts.c)

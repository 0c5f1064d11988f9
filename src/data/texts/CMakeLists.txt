target_sources(paceline_objects PRIVATE classes.c columns.c headers.c leaks.c texts.c)

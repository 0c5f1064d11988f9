target_sources(paceline_objects PRIVATE classes.c columns.c leaks.c texts.c)

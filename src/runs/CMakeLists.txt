target_sources(paceline_objects PRIVATE folder.c record.c)

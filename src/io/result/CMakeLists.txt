target_sources(paceline_objects PRIVATE csv.c json.c markdown.c table.c terminal.c)

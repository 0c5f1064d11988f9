target_sources(paceline_objects PRIVATE measured.c summary.c)
target_sources(paceline_objects PRIVATE compare.c csv.c json.c markdown.c sheet.c terminal.c)
add_subdirectory(page)

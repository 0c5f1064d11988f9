target_sources(paceline_objects PRIVATE measured.c summary.c)
target_sources(paceline_objects PRIVATE compare.c csv.c export.c json.c lines.c markdown.c sheet.c
               terminal.c)
target_sources(paceline_objects PRIVATE plan.c plan_json.c plan_sheets.c)
add_subdirectory(page)

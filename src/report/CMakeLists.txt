target_sources(paceline_objects PRIVATE export.c make.c report.c rows.c summary.c)
target_sources(paceline_objects PRIVATE compare_json.c compare_tables.c plan_json.c plan_tables.c)
add_subdirectory(page)

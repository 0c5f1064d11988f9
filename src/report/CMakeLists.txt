target_sources(paceline_objects PRIVATE export.c measured.c report.c rows.c summary.c)
target_sources(paceline_objects PRIVATE compare.c compare_json.c compare_tables.c)
target_sources(paceline_objects PRIVATE plan.c plan_json.c plan_tables.c)
add_subdirectory(page)

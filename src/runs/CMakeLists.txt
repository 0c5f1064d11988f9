target_sources(paceline_objects PRIVATE baselines.c files.c folder.c masking.c metric.c record.c)
target_sources(paceline_objects PRIVATE record_fields.c run.c statistics.c usage.c)
add_subdirectory(compare)
add_subdirectory(import)

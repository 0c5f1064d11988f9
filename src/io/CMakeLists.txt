add_subdirectory(table)
target_sources(paceline_objects PRIVATE duration.c mllog.c safetensors.c)

add_subdirectory(table)
target_sources(paceline_objects PRIVATE safetensors.c)

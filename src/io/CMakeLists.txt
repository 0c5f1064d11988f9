add_subdirectory(table)
add_subdirectory(tokenizer)
target_sources(paceline_objects PRIVATE duration.c json.c mllog.c safetensors.c)

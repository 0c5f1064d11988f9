paceline_test(safetensors)
add_subdirectory(table)

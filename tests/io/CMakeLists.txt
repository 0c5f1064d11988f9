paceline_test(safetensors)
add_subdirectory(table)
paceline_test(duration)
paceline_test(mllog)

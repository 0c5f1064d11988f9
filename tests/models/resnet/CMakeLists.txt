add_subdirectory(images)
paceline_test(pytorch)

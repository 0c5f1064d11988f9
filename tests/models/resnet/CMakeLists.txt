add_subdirectory(images)
paceline_test(pytorch)
paceline_test(classifying)

paceline_test(pytorch)
paceline_test(classifying)

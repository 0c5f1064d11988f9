paceline_test(base)

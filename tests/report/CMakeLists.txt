paceline_test(exports)

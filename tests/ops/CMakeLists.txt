paceline_test(kernels)
paceline_test(team)

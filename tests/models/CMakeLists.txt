paceline_test(partition)

paceline_test(ranking)

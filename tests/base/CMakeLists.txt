paceline_test(base)
paceline_test(store)

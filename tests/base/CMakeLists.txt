paceline_test(base)
paceline_test(store)
paceline_test(output)
paceline_test(units)

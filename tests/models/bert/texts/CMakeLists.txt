paceline_test(texts)

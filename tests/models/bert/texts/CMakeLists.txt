paceline_test(texts)
paceline_test(texts_split)

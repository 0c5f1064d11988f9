paceline_test(train)
paceline_test(resume)

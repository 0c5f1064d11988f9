paceline_test(transformers)
paceline_test(fine_tuning tiny.c)
paceline_test(added_steps tiny.c)
paceline_test(pretrained tiny.c)

paceline_test(datasets ../../io/hub/server.c)

paceline_test(hub server.c)

add_executable(example_train train.c)
target_link_libraries(example_train PRIVATE paceline)

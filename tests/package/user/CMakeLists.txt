# A user's project, which check_installs.sh builds beside copies of the two examples.
cmake_minimum_required(VERSION 3.21)
project(user C)

find_package(paceline 0.1 REQUIRED)
add_executable(train train.c)
target_link_libraries(train PRIVATE paceline::paceline)

find_package(paceline-ring 0.1 REQUIRED)
add_executable(average average.c)
target_link_libraries(average PRIVATE paceline::ring)

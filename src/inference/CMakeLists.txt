add_subdirectory(classifier)
add_subdirectory(tgn)

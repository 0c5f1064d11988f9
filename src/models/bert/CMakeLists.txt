add_subdirectory(texts)

target_sources(paceline_objects PRIVATE prices.c)
add_subdirectory(forecast)

add_subdirectory(forecast)

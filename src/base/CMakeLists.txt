add_library(paceline_base STATIC commit.c error.c file.c format.c index.c isa.c
            launcher.c memory.c monitor.c output.c pool.c quota.c store.c terminal.c units.c url.c
            suggestion.c writer.c)
target_include_directories(paceline_base PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(paceline_base PRIVATE PACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(paceline_base PUBLIC m)

# The command sees only the public headers and the shared library.
add_executable(paceline_command main.c completion.c console.c flags.c manual.c
               ../base/suggestion.c ../base/terminal.c ../base/units.c ../base/url.c
               ../ring/library.c
               bench.c compare.c data.c estimate.c eval.c live.c measure.c predict.c reports.c
               ring.c train.c)
target_link_libraries(paceline_command PRIVATE paceline m Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(paceline_command PROPERTIES OUTPUT_NAME paceline
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The command sees only the public headers and the shared library.
add_executable(paceline_command main.c completion.c console.c flags.c manual.c
               ../base/terminal.c ../base/units.c ../base/url.c
               bench.c compare.c data.c
               measure.c plan.c
               ring_bench.c ring_probe.c ring_session.c ../ring/library.c
               embed.c eval.c live.c predict.c predict_events.c serve.c
               train.c train_bert.c train_resnet.c train_tgn.c)
target_link_libraries(paceline_command PRIVATE paceline m Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(paceline_command PROPERTIES OUTPUT_NAME paceline
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

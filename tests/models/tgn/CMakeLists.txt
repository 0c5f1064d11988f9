paceline_test(causality)
paceline_test(messages)
paceline_test(twin)
add_test(NAME twin_full COMMAND test_twin ${CMAKE_CURRENT_SOURCE_DIR}/reference-full.safetensors)

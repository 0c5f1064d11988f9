paceline_test(causality)
paceline_test(messages)
paceline_test(tgn_pytorch)
add_test(NAME tgn_pytorch_full COMMAND test_tgn_pytorch ${CMAKE_CURRENT_SOURCE_DIR}/reference-full.safetensors)

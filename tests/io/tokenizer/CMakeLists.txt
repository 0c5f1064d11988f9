foreach(name tokenizer_steps tokenizer_files tokenizer_damage)
    paceline_test(${name} tiny.c)
endforeach()

# For check_tokenizers.py.
add_executable(encode_texts encode_texts.c)
target_link_libraries(encode_texts PRIVATE paceline_objects)

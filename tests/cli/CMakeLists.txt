foreach(name bert compare files live manual measure measure_launch measure_secrets resnet usage signals)
    add_test(NAME cli_${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.sh
                                      $<TARGET_FILE:paceline_command>)
    set_tests_properties(cli_${name} PROPERTIES TIMEOUT 600)
endforeach()

add_test(NAME exports_of_libraries COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_exports.sh
         $<TARGET_FILE:paceline_command> ${CMAKE_C_COMPILER} ${CMAKE_NM} $<TARGET_FILE:paceline>
         $<$<BOOL:${MPI_FOUND}>:$<TARGET_FILE_DIR:paceline>/libpaceline-ring.so.0>)

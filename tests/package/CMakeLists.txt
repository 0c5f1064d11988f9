add_test(NAME exports_of_libraries COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_exports.sh
         $<TARGET_FILE:paceline_command> ${CMAKE_C_COMPILER} ${CMAKE_NM} $<TARGET_FILE:paceline>
         $<$<BOOL:${MPI_FOUND}>:$<TARGET_FILE_DIR:paceline>/libpaceline-ring.so.0>)

# The objects of every target under src/.
function(list_objects folder)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(target ${targets})
        list(APPEND objects $<TARGET_OBJECTS:${target}>)
    endforeach()
    foreach(child ${children})
        list_objects(${child})
    endforeach()
    set(objects ${objects} PARENT_SCOPE)
endfunction()
list_objects(${PROJECT_SOURCE_DIR}/src)
file(GENERATE OUTPUT objects.txt CONTENT "$<JOIN:${objects},\n>\n")
add_test(NAME layers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.sh
         $<TARGET_FILE:paceline_command> ${CMAKE_C_COMPILER} ${CMAKE_NM}
         ${CMAKE_CURRENT_BINARY_DIR}/objects.txt)

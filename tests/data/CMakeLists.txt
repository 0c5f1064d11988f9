paceline_test(partition)
foreach(folder events images public texts)
    add_subdirectory(${folder})
endforeach()

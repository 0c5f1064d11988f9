target_sources(paceline_objects PRIVATE partition.c)
foreach(folder events images public texts)
    add_subdirectory(${folder})
endforeach()

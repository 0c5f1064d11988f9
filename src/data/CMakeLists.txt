target_sources(paceline_objects PRIVATE headers.c partition.c roles.c)
foreach(folder events images public texts)
    add_subdirectory(${folder})
endforeach()

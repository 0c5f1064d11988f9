set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(base)
add_subdirectory(ring)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/paceline TYPE INCLUDE)
if(PACELINE_RING_ONLY)
    return()
endif()

# Tests link the objects, to reach private functions; everything else links the shared library.
add_library(paceline_objects OBJECT ring/library.c)
target_link_libraries(paceline_objects PUBLIC paceline_base PkgConfig::DEPENDENCIES OpenMP::OpenMP_C
                      Threads::Threads ${CMAKE_DL_LIBS})

foreach(folder io ops nn models meter runs measure train cost report predict live datasets suite)
    add_subdirectory(${folder})
endforeach()

add_library(paceline SHARED)
target_link_libraries(paceline PRIVATE paceline_objects)
target_include_directories(paceline PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_target_properties(paceline PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_subdirectory(cli)

set_target_properties(paceline_command PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS paceline paceline_command)

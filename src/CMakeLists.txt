# Tests link the objects, to reach private functions; everything else links the shared library.
add_library(paceline_objects OBJECT)
target_include_directories(paceline_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(paceline_objects PUBLIC PkgConfig::DEPENDENCIES OpenMP::OpenMP_C m
                      Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(paceline_objects PRIVATE PACE_VERSION="${PROJECT_VERSION}")

foreach(folder base io ops nn models meter runs measure train cost report)
    add_subdirectory(${folder})
endforeach()

add_library(paceline SHARED)
target_link_libraries(paceline PRIVATE paceline_objects)
target_include_directories(paceline PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_target_properties(paceline PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_subdirectory(cli)

include(GNUInstallDirs)
set_target_properties(paceline_command PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS paceline paceline_command)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/paceline TYPE INCLUDE)

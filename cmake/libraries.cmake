# paceline_public_library(NAME OBJECTS) is a shared library with a part of the public API.
function(paceline_public_library name objects)
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    add_library(${name} SHARED)
    target_link_libraries(${name} PRIVATE ${objects})
    target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
    # Once installed, it still finds dependencies that lie outside the system's folders.
    set_target_properties(${name} PROPERTIES SOVERSION 0 LINK_DEPENDS ${exports}
                          INSTALL_RPATH_USE_LINK_PATH ON)
    if(NOT SKBUILD) # a wheel has no links, so there the file bears the soname
        set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION})
    endif()
endfunction()

target_sources(paceline_objects PRIVATE charts.c costs.c labels.c page.c plot.c)

# The page's style and script become the bytes of C arrays.
foreach(asset page.css page.js)
    file(READ ${asset} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    file(CONFIGURE OUTPUT ${asset}.inc CONTENT "${bytes}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
endforeach()
target_include_directories(paceline_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

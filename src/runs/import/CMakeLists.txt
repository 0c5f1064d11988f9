# Every source file in and below this folder is built, so a new importer needs no line here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(paceline_objects PRIVATE ${sources})

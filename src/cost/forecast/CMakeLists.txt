target_sources(paceline_objects PRIVATE curve.c forecast.c step.c)
target_link_libraries(paceline_objects PUBLIC paceline_ring_core)

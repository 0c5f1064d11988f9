target_sources(paceline_objects PRIVATE curve.c fitted.c forecast.c forecaster.c network.c step.c)
target_link_libraries(paceline_objects PUBLIC paceline_ring_core)

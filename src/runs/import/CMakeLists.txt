target_sources(paceline_objects PRIVATE collection.c dawnbench.c mlperf.c mlperf_power.c
                                        mlperf_system.c own.c timings.c timings_header.c
                                        timings_layout.c walk.c)

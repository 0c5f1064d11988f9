target_sources(paceline_objects PRIVATE allreduce.c bench.c catalog.c ceilings.c check.c course.c
               crew.c generate.c inputs.c logs.c native.c quality.c rate.c records.c summary.c
               twin.c weights.c worker.c)

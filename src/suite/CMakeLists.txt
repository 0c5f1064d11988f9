target_sources(paceline_objects PRIVATE bench.c check.c generate.c group.c inputs.c logs.c
               microbenchmarks.c native.c records.c result.c scores.c suite_run.c timing.c torch.c
               weights.c worker.c workloads.c)

target_sources(paceline_objects PRIVATE amdgpu.c child.c description.c energy.c footprint.c gpu.c
               machine.c meter.c nvml.c process.c rapl.c stolen.c supervisor.c tally.c)

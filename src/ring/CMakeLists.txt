# What needs no MPI: the tree, routes, the time model, the probe's reasoning, and the kernels.
set(shape conf.c discover.c file.c model.c names.c plan.c quantity.c route.c sorter.c tree.c
          view.c)
list(TRANSFORM shape PREPEND shape/)
add_library(paceline_ring_core STATIC ${shape})
target_link_libraries(paceline_ring_core PUBLIC paceline_base)
paceline_kernels(paceline_ring_core ISAS ${PACELINE_ISAS} SOURCES engine/kernels.c
                 OPTIONS -fopenmp-simd -fno-trapping-math)
if(NOT MPI_FOUND)
    return()
endif()

add_library(paceline_ring_objects OBJECT calls.c describe.c leaving.c open.c runtime.c trial.c
            engine/blame.c engine/driver.c engine/island.c engine/pipeline.c engine/queue.c
            engine/short.c engine/task.c engine/wire.c
            survey/memory_rate.c survey/stream.c survey/survey.c)
target_link_libraries(paceline_ring_objects PUBLIC paceline_ring_core MPI::MPI_C Threads::Threads)

# It cannot be unloaded, since it finalises MPI at exit.
paceline_public_library(paceline-ring paceline_ring_objects)
target_link_options(paceline-ring PRIVATE LINKER:-z,nodelete)
set_target_properties(paceline-ring PROPERTIES EXPORT_NAME ring)

# One file to preload, with a ring of its own inside.
add_library(paceline-pmpi SHARED pmpi/allreduce.c pmpi/device.c pmpi/rings.c)
target_link_libraries(paceline-pmpi PRIVATE paceline_ring_objects ${CMAKE_DL_LIBS})
target_link_options(paceline-pmpi PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/pmpi/exports.map)
set_target_properties(paceline-pmpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

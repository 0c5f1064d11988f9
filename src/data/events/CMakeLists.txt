target_sources(paceline_objects PRIVATE cache.c categories.c clock.c describe.c echo.c encode.c events.c
               features.c flags.c follow.c generate.c grow.c hide.c ids.c labels.c leaks.c lone_time.c
               node_table.c nodes.c order.c roles.c schema.c stump.c time_column.c times.c vocabulary.c)

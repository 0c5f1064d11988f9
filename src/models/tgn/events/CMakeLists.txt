target_sources(paceline_objects PRIVATE cache.c clock.c describe.c echo.c encode.c events.c features.c
               follow.c generate.c grow.c hide.c ids.c labels.c node_table.c nodes.c order.c roles.c
               time_column.c times.c vocabulary.c)

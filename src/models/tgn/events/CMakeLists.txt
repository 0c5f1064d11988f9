target_sources(paceline_objects PRIVATE describe.c encode.c events.c features.c generate.c nodes.c
               order.c roles.c time_column.c times.c vocabulary.c)

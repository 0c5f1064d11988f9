target_sources(paceline_objects PRIVATE apply_schema.c arrivals.c cache.c clock.c columns.c describe.c
               encode.c events.c features.c flags.c gaps.c generate.c grow.c ids.c inductive.c
               json_event.c kinds.c labels.c leaks.c node_table.c nodes.c order.c
               receipts.c repeats.c schema.c time_column.c times.c)

target_sources(paceline_objects PRIVATE adam.c graph_attention.c gru.c link_decoder.c parameters.c ranking.c)

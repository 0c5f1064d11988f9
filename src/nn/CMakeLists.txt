target_sources(paceline_objects PRIVATE adam.c adamw.c chunks.c encoder.c linear.c graph_attention.c gru.c link_decoder.c parameters.c ranking.c
               residual.c sgd.c)

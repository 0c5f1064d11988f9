target_sources(paceline_objects PRIVATE adam.c calibration.c encoder.c graph_attention.c gru.c linear.c link_decoder.c
               optimisers.c parameters.c ranking.c residual.c)

target_sources(paceline_objects PRIVATE argv.c config.c execution.c line_buffer.c log_parser.c
               measure.c merge.c outcome.c pattern.c rendezvous.c results.c series.c stdin.c sweep.c
               tee.c)

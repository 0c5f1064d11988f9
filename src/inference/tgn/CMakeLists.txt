target_sources(paceline_objects PRIVATE change.c copy.c embed.c evaluate.c evaluation.c figures.c line.c
               live.c negatives.c nodes.c predict.c recommend.c reply.c save.c score.c table.c
               trained.c)

target_sources(paceline_objects PRIVATE embed.c evaluate.c evaluation.c figures.c line.c live.c
               negatives.c nodes.c predict.c recommend.c reply.c save.c table.c trained.c)

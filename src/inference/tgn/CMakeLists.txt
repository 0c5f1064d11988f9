target_sources(paceline_objects PRIVATE embed.c evaluate.c evaluation.c figures.c live.c negatives.c
               nodes.c open.c predict.c recommend.c reply.c save.c score.c table.c trained.c)
target_sources(paceline_objects PRIVATE ingest.c labels.c lateness.c lists.c retrieve.c)

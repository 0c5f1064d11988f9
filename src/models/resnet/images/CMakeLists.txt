target_sources(paceline_objects PRIVATE cifar.c feed.c folders.c framer.c hold_out.c idx.c images.c
               listing.c loader.c pack.c store.c)

target_sources(paceline_objects PRIVATE cifar.c feed.c fingerprints.c folders.c framer.c idx.c
               images.c listing.c loader.c pack.c split.c store.c)

target_sources(paceline_objects PRIVATE cifar.c fingerprints.c folders.c idx.c images.c indexer.c
               listing.c pack.c prefetcher.c split.c store.c transforms.c)

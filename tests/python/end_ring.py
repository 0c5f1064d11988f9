"""Jobs in which rank 1 fails, leaves or stalls, while rank 0 needs it."""

import sys
import time

import numpy as np

from paceline.ring import Ring

how = sys.argv[1]
ring = Ring(deadline=0.3 if how == "stalls" else None)
second = ring.subset([0, 1])
if how == "raises":
    with ring:
        if ring.rank == 1:
            ring.start_allreduce(np.ones(1 << 20))
            raise KeyError("on purpose")
        time.sleep(600)
elif ring.rank == 0:
    second.barrier()
elif how == "stalls":
    time.sleep(600)

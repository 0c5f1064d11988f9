"""Collectives on NumPy arrays: mpirun -n 2 python examples/ring/arrays.py"""

import numpy as np

from paceline.ring import Ring

with Ring() as ring:
    samples = np.random.default_rng(ring.rank).normal(size=(100_000, 3))
    request = ring.start_allreduce(samples.mean(axis=0), "mean")
    own_peaks = samples.max(axis=0)  # the ring works meanwhile
    means, peaks = request.wait(), ring.allreduce(own_peaks, "max")
    if ring.rank == 0:
        print(f"{ring.size} ranks: means {means.round(4)}, peaks {peaks.round(2)}")

"""Uses the installed Python package, and checks which libraries that brings in.

Usage: use_package.py EVENTS.csv
"""

import re
import sys
from pathlib import Path

import numpy as np

import paceline
from paceline.ring import Ring


def loaded(pattern: str) -> set[Path]:
    maps = Path("/proc/self/maps").read_text()
    return {Path(path) for path in re.findall(rf"/\S*/lib(?:{pattern})\S*", maps)}


environment = Path(sys.prefix).resolve()
with Ring() as ring:
    assert ring.allreduce(np.ones(3)).tolist() == [ring.size] * 3
assert {path.name for path in loaded("paceline")} == {"libpaceline-ring.so.0"}
assert not loaded("gomp|omp[.-]|iomp|dnnl"), "the ring brought a second OpenMP"
assert loaded(r"mpi\.") and not any(path.is_relative_to(environment) for path in loaded("mpi"))

model = paceline.TGN(steps=20).fit(sys.argv[1])
assert len(loaded("paceline")) == 2
assert all(path.is_relative_to(environment) for path in loaded("paceline"))
print(f"trained, with AP {model.record_['quality']['val']['ap']:.3f}")

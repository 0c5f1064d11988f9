"""What the benchmarks share: running programs, the data, and printing figures."""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes.util import find_library
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "release"
DATA = Path(os.environ.get("PACELINE_DATA", ROOT.parent / "shared" / "data")) / "events"
WIKIPEDIA = DATA / "wikipedia_nofeat.csv"
THREADS = 2
MUCH_STOLEN = 0.05
EXIT_SKIPPED = 77

skipped: list[str] = []


def skip(reason: str) -> None:
    """Says so now, and keeps it for the closing lines."""
    print(f"  skipped: {reason}")
    skipped.append(reason)


def run_json(*command: object) -> Any:
    # Settings that pin OpenBLAS to older kernels would hold the peers back.
    environment = {name: value for name, value in os.environ.items() if "OPENBLAS" not in name}
    environment["OMP_NUM_THREADS"] = str(THREADS)
    environment["OMPI_ALLOW_RUN_AS_ROOT"] = environment["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1"
    environment["PYTHONPATH"] = str(ROOT / "python")
    words = [str(word) for word in command]
    result = subprocess.run(
        words, input="", capture_output=True, text=True, env=environment, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{result.stderr}")
    return json.loads(result.stdout or "null")


def ticks() -> tuple[int, int]:
    """Clock ticks since boot in which the processors had work, and those a hypervisor took."""
    counts = map(int, Path("/proc/stat").read_text().split()[1:9])
    user, nice, system, _, _, hard, soft, stolen = counts
    return user + nice + system + hard + soft + stolen, stolen


@contextmanager
def watched() -> Iterator[None]:
    """Ends a part with its length, and with how quiet the machine was."""
    start, before = time.perf_counter(), ticks()
    yield
    wanted, stolen = (now - then for now, then in zip(ticks(), before, strict=True))
    share = stolen / max(wanted, 100)
    doubt = ": NOT QUIET, so measure times again" if share >= MUCH_STOLEN else ""
    print(f"  {time.perf_counter() - start:,.0f} s, of which a hypervisor took {share:.1%}{doubt}")


def probe(name: str, *arguments: object) -> Any:
    return run_json(BUILD / "bench" / f"probe_{name}", *arguments)


def peer_command(script: str, tuned: bool = True) -> tuple[object, ...]:
    """Tuned, PyTorch has MKL's best kernels on any maker's processor, and keeps what it frees."""
    command = (sys.executable, ROOT / "bench" / script)
    if not tuned:
        return command
    allocator, vendor = find_library("tcmalloc_minimal"), BUILD / "bench" / "mkl_any_vendor.so"
    if not allocator or not vendor.exists():  # the loader would go on without them
        sys.exit(f"the peers need tcmalloc and {vendor}: run them with ./dev bench")
    return ("env", f"LD_PRELOAD={allocator}:{vendor}", *command)


def peer(script: str, *arguments: object, tuned: bool = True) -> Any:
    return run_json(*peer_command(script, tuned), *arguments)


@dataclass
class Bench:
    scratch: Path
    rounds: int
    figures: int = 0
    shortfalls: int = 0

    def train(self, data: Path, *flags: object) -> Any:
        out = ["--out", self.scratch / "run", "--overwrite", "--json"]
        return run_json(BUILD / "paceline", "train", "tgn", data, *flags, *out)

    def generate(self, events: int, *flags: object) -> Path:
        path = self.scratch / "-".join(map(str, ["generated", events, *flags]))
        if not path.exists():
            command = [BUILD / "paceline", "data", "generate", "events", path, "--events", events]
            run_json(*command, *flags)
        return path

    @cached_property
    def log(self) -> Path:
        """Wikipedia, or else a generated log of its size."""
        if WIKIPEDIA.exists():
            return WIKIPEDIA
        print(f"{WIKIPEDIA} is absent: these figures are on GENERATED data of its size")
        return self.generate(157_474, "--nodes", 9227, "--bipartite")

    def with_features(self, count: int) -> tuple[Path, Path]:
        """The log with `count` random features: as CSV for Paceline, and as arrays for peers."""
        table, arrays = self.scratch / f"log-{count}.csv", self.scratch / f"log-{count}.npz"
        if arrays.exists():
            return table, arrays
        lines = [line for line in self.log.read_text().splitlines() if line[0].isdigit()]
        events = np.loadtxt(lines, delimiter=",", usecols=(0, 1, 2)).astype(np.int64)
        if self.log != WIKIPEDIA:
            events[:, 1] += events[:, 0].max() + 1
            events[:, 2] = (events[:, 2] - events[0, 2]) // 1000
        features = np.random.default_rng(0).standard_normal((len(events), count)).round(4)
        np.savetxt(
            table,
            np.c_[events, features],
            fmt=["%d"] * 3 + ["%.4f"] * count,
            delimiter=",",
            header=",".join(["u", "i", "ts", *(f"f{i}" for i in range(count))]),
            comments="",
        )
        source, destination, when = events.T.copy()
        np.savez(
            arrays, source=source, destination=destination, time=when, features=features.astype("f")
        )
        return table, arrays

    def show(
        self,
        label: str,
        values: Sequence[float],
        form: str,
        least: float | None = None,
        most: float | None = None,
    ) -> None:
        """Prints the median with its range, and whether it keeps within a bound."""
        self.figures += 1
        median = math.nan if any(map(math.isnan, values)) else statistics.median(values)
        line = f"  {label:<52} {median:>9{form}}"
        if len(values) > 1:
            line += f"  ({min(values):{form}} to {max(values):{form}})"
        if least is not None or most is not None:
            met = (least is None or median >= least) and (most is None or median <= most)
            bounds = (("at least", least), ("at most", most))
            bound = " and ".join(f"{word} {limit:g}" for word, limit in bounds if limit is not None)
            line += f"  {bound}: {'met' if met else 'MISSED'}"
            self.shortfalls += not met
        print(line, flush=True)

    def conclude(self) -> int:
        """Prints the closing lines, and gives the exit status."""
        reasons = dict.fromkeys(skipped)
        print(f"\n{self.figures} figures, {self.shortfalls} bounds missed, {len(reasons)} skips")
        for reason in reasons:
            print(f"  skipped: {reason}")
        if self.shortfalls:
            return 1
        return EXIT_SKIPPED if skipped and not self.figures else 0

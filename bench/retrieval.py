"""Recommendations among many destinations: the latency of retrieval, and its recall."""

import gzip
import json
import shutil
import statistics
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness import BUILD, DATA, Bench, skip
from live import round_trips

Indices = NDArray[np.int64]
Event = tuple[object, ...]

LATER = 2000  # events that are served, each after a recommendation for its source
IDLE = 5000  # destinations that are added to a small log, which would else be scored exactly


def originals(copied: Indices) -> Indices:
    """Follows each chain of copies to the event that is a copy of itself."""
    while not np.array_equal(further := copied[copied], copied):
        copied = further
    return copied


def earlier_in_group(groups: Indices, shares: NDArray[np.float64]) -> Indices:
    """For each event, the one that lies a share of the way through its group's earlier events."""
    order = np.argsort(groups, kind="stable")
    first = np.searchsorted(groups[order], groups[order])
    earlier = np.empty_like(order)
    earlier[order] = order[first + (shares * (np.arange(len(order)) - first)).astype(np.int64)]
    return earlier


def generate(count: int, seed: int) -> list[Event]:
    """Preferential attachment, which gives long tails. Sources act in bursts, and each has one
    taste. A third of the events bring a new destination. The others copy the destination of an
    earlier event: of the same taste (40%), of the same source (12%), or of anybody (15%)."""
    random, events = np.random.default_rng(seed), np.arange(count)
    back = (np.maximum(events, 1) ** random.random(count)).astype(np.int64)
    sources = originals(np.where(random.random(count) < 0.04, events, np.maximum(events - back, 0)))
    tastes = random.integers(count // 3000, size=count)[sources]
    ways = [
        events,
        earlier_in_group(tastes, random.random(count)),
        earlier_in_group(sources, random.random(count) ** 0.25),
        (events * random.random(count) ** 2).astype(np.int64),
    ]
    destinations = originals(np.choose(random.choice(4, count, p=[0.33, 0.4, 0.12, 0.15]), ways))
    times = 1_700_000_000 + events
    return list(zip(sources.tolist(), destinations.tolist(), times.tolist(), strict=True))


def read(path: Path, time_column: int) -> list[Event]:
    """In time order. The times of one log all have as many characters, once they are padded."""
    with gzip.open(path, "rt") as file:
        rows = [line.strip().split(",") for line in file][1:]
    rows.sort(key=lambda row: row[time_column].zfill(20))
    return [(row[0], row[1], row[time_column]) for row in rows]


def write(path: Path, events: list[Event]) -> Path:
    with path.open("w") as file:
        file.write("user,item,time\n")
        file.writelines(f"{source},{destination},{time}\n" for source, destination, time in events)
    return path


def prepare(bench: Bench, trained: list[Event], known: list[Event]) -> None:
    """A run that has learnt from some events, and whose state holds others."""
    shutil.rmtree(bench.scratch / "run", ignore_errors=True)
    bench.train(write(bench.scratch / "log.csv", trained), "--bipartite", "--epochs", 1)
    log = write(bench.scratch / "log.csv", known)
    command: list[str | Path] = [
        BUILD / "paceline",
        "predict",
        bench.scratch / "run",
        log,
        "--quiet",
        "--overwrite",
    ]
    subprocess.run([*command, "--fresh", "--save"], stdout=subprocess.DEVNULL, check=True)


def serve(
    bench: Bench, later: list[Event], every: int, **options: bool
) -> tuple[list[float], list[set[str]]]:
    """Serves the events, and asks for the top 10 before some: milliseconds, and the lists."""
    lines: list[dict[str, object]] = []
    for index, (source, destination, time) in enumerate(later):
        if index % every == 0:
            lines.append({"op": "recommend", "source": source, **options})
        lines.append({"source": source, "destination": destination, "time": time})
    times, replies = round_trips(
        [BUILD / "paceline", "serve", bench.scratch / "run", "--quiet"],
        [json.dumps(line).encode() + b"\n" for line in lines],
    )
    asked = [index for index, line in enumerate(lines) if "op" in line]
    lists = [json.loads(replies[index])["recommendations"] for index in asked]
    return [times[i] / 1000 for i in asked], [{row["destination"] for row in r} for r in lists]


def compare(bench: Bench, later: list[Event], samples: int) -> None:
    every = len(later) // samples
    for unmet in False, True:
        times, found = serve(bench, later, 5, unmet=unmet)
        slow, exact = serve(bench, later, every, unmet=unmet, exact=True)
        kept = [len(a & b) / len(b) for a, b in zip(found[:: every // 5], exact, strict=True)]
        print(f"    {'only unmet destinations' if unmet else 'all destinations'}")
        bench.show(f"    recall@10, {samples} sources", [statistics.mean(kept)], ".3f", least=0.95)
        bench.show("    median (ms)", [statistics.median(times)], ".1f", most=10)
        bench.show("    99th percentile (ms)", [float(np.percentile(times, 99))], ".1f")
        bench.show("    exact, median (ms)", [statistics.median(slow)], ".1f")


def retrieval(bench: Bench) -> None:
    """The top 10 through `serve`, for sources as they come, beside the exact lists."""
    for name, time_column in ("movielens-small.csv.gz", 3), ("online-retail.csv.gz", 2):
        if not (DATA / name).exists():
            skip(f"{DATA / name} is absent")
            continue
        events = read(DATA / name, time_column)
        idle: list[Event] = [(f"idle{i}", f"idle{i}", events[0][2]) for i in range(IDLE)]
        cut = len(events) - 5 * LATER
        prepare(bench, events[:cut], idle + events[:cut])
        print(f"  {name}, with {IDLE:,} idle destinations added")
        compare(bench, events[cut:], 400)
    events = generate(3_050_000, seed=1)
    prepare(bench, generate(300_000, seed=0), events[:-LATER])
    print(f"  GENERATED: {len({event[1] for event in events[:-LATER]}):,} destinations")
    compare(bench, events[-LATER:], 40)
    shutil.rmtree(bench.scratch / "run")  # later parts could not overwrite its saved events

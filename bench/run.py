"""Paceline's benchmarks. Rivals run in turn, and a ratio is the median of the rounds' ratios."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from applications import controls, fraud, recommendation
from bert import bert_full, bert_quality, bert_sst2
from busy import busy, busy_probe
from gpu_counts import gpu_counts
from growth import growth
from harness import (
    BUILD,
    DATA,
    ROOT,
    THREADS,
    WIKIPEDIA,
    Bench,
    peer,
    probe,
    run_json,
    skip,
    watched,
)
from live import dyglib, messages, ranking, serving
from overhead import overhead
from resnet import resnet_quality, resnet_speed, scaling
from retrieval import retrieval
from ring import networks, one_host
from scale import largest, scale, state_dir
from simulated import simulated, simulated_probe
from small_data import small_data


def speed(bench: Bench) -> None:
    """Training speed with 172 random features, beside PyTorch Geometric."""
    table, arrays = bench.with_features(172)
    for batch, steps, floor in ((10, 3000, 12), (200, 550, 8)):
        flags = ["--batch", batch, "--steps", steps, "--threads", THREADS]
        operations = probe("work", table, batch, steps)["operations"]
        rounds = []
        for _ in range(bench.rounds):
            ours = bench.train(table, *flags, "--precision", "fp32")["samples_per_second"]
            theirs = peer("pyg_peer.py", arrays, *flags)
            usual = bench.train(table, *flags)
            plain = bench.train(table, *flags, "--precision", "fp32", "--no-pair-history")
            rounds.append(
                {
                    "ours": ours,
                    "peer": theirs["events"] / theirs["seconds"],
                    "plain": plain["samples_per_second"],
                    "usual": usual["samples_per_second"],
                    "ceiling": max(probe("kernels", "ceiling").values()),
                }
            )
        print(f"  batch {batch}, the first {steps * batch:,} events")
        bench.show("Paceline, fp32 (events/s)", [r["ours"] for r in rounds], ",.0f")
        bench.show("PyTorch Geometric, fp32 (events/s)", [r["peer"] for r in rounds], ",.0f")
        bench.show("speed-up", [r["ours"] / r["peer"] for r in rounds], ".1f", least=floor)
        bench.show("Paceline, the peer's model (events/s)", [r["plain"] for r in rounds], ",.0f")
        bench.show("speed-up", [r["plain"] / r["peer"] for r in rounds], ".1f")
        untuned = peer("pyg_peer.py", arrays, *flags, tuned=False)
        rate = untuned["events"] / untuned["seconds"]
        bench.show("PyTorch Geometric, as installed (events/s)", [rate], ",.0f")
        label = f"Paceline, default {usual['settings']['precision']} (events/s)"
        bench.show(label, [r["usual"] for r in rounds], ",.0f")
        bench.show("matrix ceiling, fp32 (GFLOP/s)", [r["ceiling"] for r in rounds], ".0f")
        ceiling = max(r["ceiling"] for r in rounds)  # a disturbed round is no ceiling
        shares = [r["ours"] * operations / 1e9 / ceiling for r in rounds]
        bench.show(f"share of its best, at {operations / 1e6:.2f} MFLOP an event", shares, ".0%")


def target(bench: Bench) -> None:
    """A default run on Wikipedia to validation AP 0.99, beside bench-v1's model in PyTorch."""
    if not WIKIPEDIA.exists():
        skip(f"{WIKIPEDIA} is absent")
        return
    _, arrays = bench.with_features(0)
    ours, whole, fp32, twin = [], [], [], []
    for _ in range(bench.rounds):
        start = time.perf_counter()
        ours.append(bench.train(WIKIPEDIA, "--target", 0.99)["seconds"]["to_target"])
        whole.append(time.perf_counter() - start)
        twin.append(peer("twin_peer.py", arrays, "--target", 0.99)["seconds"])
        record = bench.train(WIKIPEDIA, "--target", 0.99, "--precision", "fp32")
        fp32.append(record["seconds"]["to_target"])
    bench.show("Paceline, to the target (s)", ours, ".2f")
    bench.show("Paceline, start to exit (s)", whole, ".2f", most=5)
    bench.show("Paceline in fp32, to the target (s)", fp32, ".2f")
    bench.show("the twin, without Python's start or reading (s)", twin, ".1f")


def reading(bench: Bench) -> None:
    """Reading an event log, on one thread, from the page cache."""
    files = {
        "the log": bench.log,
        "the log with 172 features": bench.with_features(172)[0],
        "5,000,000 generated events": bench.generate(5_000_000),
    }
    for label, path in files.items():
        size = path.stat().st_size / 1e6
        rates = [size / probe("read", path)["seconds"] for _ in range(bench.rounds)]
        bench.show(f"{label}, {size:.0f} MB (MB/s)", rates, ".0f", least=100)


def parquet(bench: Bench) -> None:
    """Loading 10,000,000 generated events from Parquet, as PyArrow writes it, and from CSV."""
    log, folder = bench.generate(10_000_000, "--features", 4), bench.scratch
    run_json(os.environ["PACELINE_FRAMES_PYTHON"], ROOT / "bench" / "formats.py", log, folder)
    cases = {
        "ids and Unix times": ("bare.csv", "bare.parquet"),
        "ids and timestamps": ("dates.csv", "dates.parquet"),
        "with 4 features": (log.name, "numbers.parquet"),
    }
    for label, files in cases.items():
        rounds = [[probe("read", folder / file) for file in files] for _ in range(bench.rounds)]
        bench.show(f"{label}: CSV (s)", [text["seconds"] for text, _ in rounds], ".2f")
        bench.show("  Parquet (s)", [typed["seconds"] for _, typed in rounds], ".2f")
        ratios = [text["seconds"] / typed["seconds"] for text, typed in rounds]
        bench.show("  speed-up", ratios, ".2f", least=1)
        more = [(typed["peak_bytes"] - text["peak_bytes"]) / 2**20 for text, typed in rounds]
        bench.show("  peak memory beyond CSV's (MiB)", more, ".0f", most=32)


def size(bench: Bench) -> None:
    """Peak memory, and how an epoch's time grows with the log."""
    peak = bench.train(bench.log)["peak_bytes"] / 2**20
    bench.show("peak of a default run on the log (MiB)", [peak], ".1f", most=100)
    for label, nodes in (("the same nodes", 20_000), ("ten times the nodes", 200_000)):
        logs = (
            bench.generate(400_000, "--nodes", 20_000),
            bench.generate(4_000_000, "--nodes", nodes),
        )
        ratios = []
        for _ in range(bench.rounds):
            # As much of the small log as of the large, and on both sides, so that drift cancels.
            before, long, after = (
                bench.train(log, "--epochs", epochs, "--patience", 0)["seconds"]["train"]
                for log, epochs in ((logs[0], 5), (logs[1], 1), (logs[0], 5))
            )
            ratios.append(long / ((before + after) / 10))
        bench.show(f"4M over 400k generated events, {label}", ratios, ".1f", most=12)
        small, large = (
            probe("work", log, 200, steps)["operations"] * steps
            for log, steps in zip(logs, (1400, 14_000), strict=True)
        )
        bench.show("  their ratio of matrix arithmetic", [large / small], ".1f")


def quality(bench: Bench) -> None:
    """Test AP with default flags. The floors catch a model that has got worse."""
    floors = {
        "wikipedia_nofeat.csv": (0.990, 0.984),
        "CollegeMsg.txt.gz": (0.950, 0.915),
        "ml_enron.csv": (0.920, 0.850),
    }
    for name, (floor, plain_floor) in floors.items():
        if not (DATA / name).exists():
            skip(f"{DATA / name} is absent")
            continue
        usual = bench.train(DATA / name)["quality"]
        plain = bench.train(DATA / name, "--no-pair-history")["quality"]
        bench.show(name, [usual["test"]["ap"]], ".4f", least=floor)
        bench.show("  with --no-pair-history", [plain["test"]["ap"]], ".4f", least=plain_floor)
        for baseline, scores in usual["baselines"].items():
            bench.show(f"  baseline {baseline}", [scores["ap"]], ".4f")


def kernels(bench: Bench) -> None:
    """Our kernels over the libraries', on one thread and a TGN's shapes."""
    rounds = [probe("kernels", "rivals") for _ in range(bench.rounds)]
    for name in rounds[0]:
        bench.show(name, [r[name][0] / r[name][1] for r in rounds], ".2f")


def results(bench: Bench) -> None:
    """Comparing a folder of MLPerf results, from start to exit."""
    folder = DATA.parent / "mlperf"
    if not folder.exists():
        skip(f"{folder} is absent")
        return
    seconds = []
    for _ in range(bench.rounds):
        start = time.perf_counter()
        rows = run_json(BUILD / "paceline", "compare", folder, "--json")["rows"]
        seconds.append(time.perf_counter() - start)
    bench.show(f"{sum(row['runs'] for row in rows)} logs (s)", seconds, ".2f", most=1)


def estimates(_: Bench) -> None:
    """The fit of `paceline estimate`, and its errors on public measurements."""
    folder, scripts = DATA.parent / "throughputs", ROOT / "bench" / "estimate"
    if not folder.exists():
        skip(f"{folder} is absent")
        return
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    for words in ([scripts / "fit.py"], [scripts / "scaling.py", BUILD / "paceline"]):
        subprocess.run([sys.executable, *map(str, words), folder], env=environment, check=True)


def main() -> None:
    every = (
        speed,
        target,
        reading,
        parquet,
        size,
        quality,
        kernels,
        results,
        overhead,
        growth,
        busy,
    )
    live = (dyglib, messages, ranking, serving, retrieval, scale, state_dir, largest)
    uses = (recommendation, fraud, controls)
    rings = (networks, one_host, busy_probe, simulated, simulated_probe)
    classifiers = (bert_full, bert_sst2, bert_quality, resnet_speed, resnet_quality, scaling)
    parts = {
        part.__name__: part
        for part in (*every, *live, *uses, *classifiers, small_data, gpu_counts, estimates, *rings)
    }
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for name in set(arguments.parts) - set(parts):
        parser.error(f"there is no part {name!r}; there are {', '.join(parts)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments.rounds)
        for name in arguments.parts or parts:
            print(f"\n{name}: {parts[name].__doc__}", flush=True)
            with watched():
                parts[name](bench)
    sys.exit(bench.conclude())


if __name__ == "__main__":
    main()

"""A trained TGN at work: the papers' protocols, ranking, and serving."""

import json
import os
import statistics
import subprocess
import time
from typing import Any

import numpy as np

from harness import BUILD, DATA, THREADS, WIKIPEDIA, Bench, run_json, skip

SEEDS = 5
TRIALS = ("random", "new_nodes", "historical", "inductive")

# Test AP in percent under DyGLib's protocol, from the tables of the TPNet and DyGLib papers.
PUBLISHED = {
    "wikipedia_nofeat.csv": {"edgebank": 90.37, "random": 98.45, "new_nodes": 97.83, "best": 99.32},
    "CollegeMsg.txt.gz": {"edgebank": 76.20, "random": 92.34, "new_nodes": 88.12, "best": 97.35},
    "ml_enron.csv": {"random": 86.53, "new_nodes": 77.94, "best": 92.90},
}


def evaluate(bench: Bench, *flags: object) -> Any:
    return run_json(BUILD / "paceline", "eval", bench.scratch / "run", "--json", *flags)


def show_mean(bench: Bench, label: str, scores: list[float], **bounds: float) -> None:
    deviation = 100 * statistics.stdev(scores)
    bench.show(
        f"{label} (deviation {deviation:.2f})", [100 * statistics.mean(scores)], ".2f", **bounds
    )


def dyglib(bench: Bench) -> None:
    """Test AP under DyGLib's protocol, over five seeds.

    The floors are the published TGN's, or else the latest meeting's.
    """
    for name, published in PUBLISHED.items():
        if not (DATA / name).exists():
            skip(f"{DATA / name} is absent")
            continue
        runs = []
        for seed in range(SEEDS):
            bench.train(DATA / name, "--protocol", "dyglib", "--seed", seed)
            runs.append(evaluate(bench, "--ranked", 0))
        print(f"  {name}; TPNet has {published['best']} with random negatives")
        for trial in TRIALS:
            recency = 100 * statistics.mean(run[trial]["latest_meeting"]["ap"] for run in runs)
            ours = [run[trial]["model"]["ap"] for run in runs]
            show_mean(bench, f"  {trial}", ours, least=published.get(trial, recency))
            for judge in "latest_meeting", "edgebank":
                known = published.get(judge) if trial == "random" else None
                bounds = {"least": known - 0.6, "most": known + 0.6} if known else {}
                show_mean(
                    bench, f"    {judge}", [run[trial][judge]["ap"] for run in runs], **bounds
                )


def messages(bench: Bench) -> None:
    """Validation AP with the mean of a time's messages and with the last, on times cut to days."""
    for name, time_column in (
        ("CollegeMsg.txt.gz", 2),
        ("soc-sign-bitcoinotc.csv.gz", 3),
        ("ml_enron.csv", None),
    ):
        log = DATA / name
        if not log.exists():
            skip(f"{log} is absent")
            continue
        if time_column:
            events = np.loadtxt(log, delimiter="," if ".csv" in name else None).astype(np.int64)
            events[:, time_column] -= events[:, time_column] % 86_400
            np.savetxt(log := bench.scratch / "daily.csv", events, "%d", ",")
        for kind in "mean", "last":
            runs = [bench.train(log, "--messages", kind, "--seed", seed) for seed in range(3)]
            label = f"{name}{'' if time_column else ' as it is'}, {kind}"
            show_mean(bench, label, [run["quality"]["val"]["ap"] for run in runs])


def ranking(bench: Bench) -> None:
    """Every test event of Wikipedia against all destinations, after a default run."""
    if not WIKIPEDIA.exists():
        skip(f"{WIKIPEDIA} is absent")
        return
    bench.train(WIKIPEDIA)
    start = time.perf_counter()
    ranks = evaluate(bench, "--threads", THREADS)["ranking"]
    bench.show("all of paceline eval, start to exit (s)", [time.perf_counter() - start], ".1f")
    label = f"ranking {ranks['events']:,} events against {ranks['destinations']:,} (s)"
    bench.show(label, [ranks["seconds"]], ".1f", most=30)
    for judge in "model", "latest_meeting", "pair_seen", "edgebank":
        floor = 0.75 if judge == "model" else None
        bench.show(f"MRR, {judge}", [ranks[judge]["mrr"]], ".4f", least=floor)
        bench.show("  hits@10", [ranks[judge]["hits_at_10"]], ".4f")


def round_trips(command: list[object], lines: list[bytes]) -> tuple[list[float], list[bytes]]:
    """Microseconds from writing each line to having read its reply, and the replies."""
    words, pipe = [str(word) for word in command], subprocess.PIPE
    times, replies = [], []
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, bufsize=0) as server:
        assert server.stdin and server.stdout
        there, back = server.stdin.fileno(), server.stdout.fileno()
        for line in [b'{"op": "status"}\n', *lines]:
            start = time.perf_counter_ns()
            os.write(there, line)
            replies.append(os.read(back, 1 << 16))
            times.append((time.perf_counter_ns() - start) / 1000)
    return times[1:], replies[1:]


def serving(bench: Bench) -> None:
    """The log's last 20,000 events through `serve`, each written once the last has its reply."""
    header, *rows = [line for line in bench.log.read_text().splitlines() if line[0] != "#"]
    earlier, later = bench.scratch / "earlier.csv", bench.scratch / "later.csv"
    earlier.write_text("\n".join([header, *rows[:-20_000]]))
    later.write_text("\n".join([header, *rows[-20_000:]]))
    events = [
        dict(zip(header.split(","), map(int, row.split(",")), strict=True))
        for row in rows[-20_000:]
    ]
    lines = [json.dumps(event).encode() + b"\n" for event in events]
    bench.train(earlier, "--epochs", 1)
    for batch in 200, 1:
        flags = [bench.scratch / "run", "--batch", batch, "--quiet"]
        rounds, pipes = [], []
        for _ in range(bench.rounds):
            times, replies = round_trips([BUILD / "paceline", "serve", *flags], lines)
            rounds.append(times)
            pipes.append(statistics.median(round_trips(["cat"], lines)[0]))
        print(f"  batch {batch}")
        bench.show("  median (µs)", [statistics.median(r) for r in rounds], ".0f", most=100)
        tails = [float(np.percentile(r, 99)) for r in rounds]
        bench.show("  99th percentile (µs)", tails, ".0f", most=1000)
        bench.show("  the same pipes through cat, median (µs)", pipes, ".0f")
        whole = run_json(BUILD / "paceline", "predict", *flags, later, "--json")["rows"]
        scores = zip(whole, map(json.loads, replies), strict=True)
        differing = sum(row["probability"] != reply["probability"] for row, reply in scores)
        bench.show("  scores that differ from predict's", [differing], "d", most=0)

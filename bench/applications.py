"""The TGN at recommending and at finding fraud, beside the rivals that a practitioner would try."""

import csv
import gzip
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness import DATA, ROOT, Bench, peer, skip
from live import evaluate, show_mean

SEEDS = range(3)
KEPT = ROOT / "build" / "rivals"
# Each log's source, destination and time, and the CPU seconds that a fit of SASRec may take.
CATALOGUES = {
    "movielens-small.csv.gz": (("userId", "movieId", "timestamp"), 140),
    "online-retail.csv.gz": (("CustomerID", "StockCode", "InvoiceDate"), 35),
}
BASELINES = ("popular", "recently popular", "own past", "item-kNN")
FRAUD, BITCOIN = DATA / "card-fraud-simulated.csv.gz", DATA / "soc-sign-bitcoinotc.csv.gz"


def present(log: Path) -> bool:
    if not log.exists():
        skip(f"{log} is absent")
    return log.exists()


def read_rows(log: Path) -> list[list[str]]:
    with gzip.open(log, "rt") as file:
        return list(csv.reader(file))


def write_rows(log: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> Path:
    log.write_text("".join(",".join(map(str, row)) + "\n" for row in (header, *rows)))
    return log


def bitcoin_log(folder: Path) -> Path:
    rows = ((a, b, time, int(int(rating) < 0)) for a, b, rating, time in read_rows(BITCOIN))
    return write_rows(folder / "bitcoin.csv", ("source", "destination", "time", "negative"), rows)


def random_log(folder: Path, seed: int) -> Path:
    """Nothing to learn, and most of the 3,000 destinations have one or two events."""
    ends = np.random.default_rng(seed).integers((300, 3000), size=(5000, 2))
    rows = ((f"u{a}", f"i{b}", 60 * index) for index, (a, b) in enumerate(ends))
    return write_rows(folder / f"random-{seed}.csv", ("source", "destination", "time"), rows)


def shuffled_log(folder: Path, seed: int) -> Path:
    header, *rows = read_rows(FRAUD)
    labels = np.random.default_rng(seed).permutation([row[-1] for row in rows])
    shuffled = ([*row[:-1], label] for row, label in zip(rows, labels, strict=True))
    return write_rows(folder / f"shuffled-{seed}.csv", header, shuffled)


def kept_file(script: str, log: Path, *arguments: object) -> Path:
    inputs = (log, ROOT / "bench" / script, ROOT / "bench" / "rival_log.py")
    key = hashlib.sha256(b"".join(map(Path.read_bytes, inputs)) + repr(arguments).encode())
    return KEPT / f"{log.name.split('.')[0]}-{Path(script).stem}-{key.hexdigest()[:16]}.json"


def rivals(script: str, log: Path, *arguments: object) -> Any:
    """The script's results, which are kept until it or the log changes."""
    file = kept_file(script, log, *arguments)
    if not file.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(peer(script, log, *arguments)))
    return json.loads(file.read_text())


def train(bench: Bench, log: Path, seed: int, *flags: object, beside: Any = None) -> Any:
    """A run's test quality. Its split must be that of the rivals' results `beside`."""
    record = bench.train(log, "--seed", seed, *flags)
    for rival in (beside or {}).values():
        assert all(rival[p]["events"] == record["data"][f"{p}_rows"] for p in ("val", "test"))
    return record["quality"]["test"]


def show_rivals(bench: Bench, results: Any, key: str) -> None:
    for name, result in results.items():
        unfinished = "" if result.get("settings", {}).get("converged", True) else ", out of time"
        label = f"    {name} (validation {100 * result['val'][key]:.2f}{unfinished})"
        bench.show(label, [100 * result["test"][key]], ".2f")


def recommendation(bench: Bench) -> None:
    """Every test event against all destinations seen before it, in percent, over three seeds."""
    for name, (columns, seconds) in CATALOGUES.items():
        if not present(log := DATA / name):
            continue
        results = rivals("ranking_peer.py", log, *columns)
        results |= rivals("sasrec_peer.py", log, *columns, seconds)
        events, runs = results["popular"]["test"]["events"], []
        for seed in SEEDS:
            train(bench, log, seed, beside=results)
            runs.append(evaluate(bench, "--ranked", events)["ranking"])
            assert runs[-1]["events"] == events
        print(f"  {name}, {events:,} events")
        for label, key in ("MRR", "mrr"), ("hits@10", "hits_at_10"):
            best = max(results[baseline]["test"][key] for baseline in BASELINES)
            ours = [run["model"][key] for run in runs]
            show_mean(bench, f"  {label}", ours)
            show_rivals(bench, results, key)
            ratio = float(np.mean(ours) / best)
            bench.show("    Paceline over the best of the first four", [ratio], ".2f", least=1)


def show_labels(bench: Bench, runs: list[Any], results: Any, **floors: float) -> None:
    for key in "ap", "auc":
        floor = {"least": 100 * floors[key]} if key in floors else {}
        show_mean(bench, f"  label {key.upper()}", [run[f"label_{key}"] for run in runs], **floor)
        show_rivals(bench, results, key)


def fraud(bench: Bench) -> None:
    """Test AP and AUC of a label, in percent, over three seeds, beside boosted trees."""
    if present(FRAUD):
        columns = ("CUSTOMER_ID", "TERMINAL_ID", "TX_DATETIME", "TX_FRAUD")
        results = rivals("trees_peer.py", FRAUD, *columns, "--amount", "TX_AMOUNT", "--delay", 7)
        delayed = {"trees with past labels": results.pop("trees with past labels")}
        for title, delay, others, floor in (
            ("no label as an input", (), results, results["trees without labels"]["test"]["ap"]),
            ("labels 7 days old", ("--label-delay", "7d"), delayed, 0.72),
        ):
            print(f"  SIMULATED card fraud, {title}")
            flags = ("--label", "TX_FRAUD", *delay)
            runs = [train(bench, FRAUD, seed, *flags, beside=others) for seed in SEEDS]
            show_labels(bench, runs, others, ap=floor)
    if present(BITCOIN):
        print("  negative ratings on Bitcoin OTC, all earlier labels known")
        log, columns = bitcoin_log(bench.scratch), ("source", "destination", "time", "negative")
        results = rivals("trees_peer.py", log, *columns, "--shared-ids")
        flags = ("--label", "negative", "--label-delay", "0")
        runs = [train(bench, log, seed, *flags, beside=results) for seed in SEEDS]
        show_labels(bench, runs, results, auc=results["trees with past labels"]["test"]["auc"])


def controls(bench: Bench) -> None:
    """Logs with nothing to learn, one for each of three seeds. A leak would score above chance."""
    runs = [train(bench, random_log(bench.scratch, seed), seed) for seed in SEEDS]
    show_mean(bench, "random links, test AP", [run["ap"] for run in runs], least=47, most=53)
    if not present(FRAUD):
        return
    logs = [shuffled_log(bench.scratch, seed) for seed in SEEDS]
    for delay in None, "0", "7d":
        print(
            f"  card fraud with shuffled labels, {f'delay {delay}' if delay else 'not as inputs'}"
        )
        flags = ("--label", "TX_FRAUD", *(("--label-delay", delay) if delay else ()))
        runs = [train(bench, logs[seed], seed, *flags) for seed in SEEDS]
        # With about 150 positives a log, 5 points of mean AUC are over three standard errors.
        show_mean(bench, "  label AUC", [run["label_auc"] for run in runs], least=45, most=55)
        lift = float(np.mean([run["label_ap"] / run["label_base_rate"] for run in runs]))
        bench.show("  label AP over the base rate", [lift], ".2f", most=2)

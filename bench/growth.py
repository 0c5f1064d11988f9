"""Processor time for ten times the input, on GENERATED inputs of the shapes that cost most."""

import json
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import BUILD, ROOT, Bench
from overhead import children_seconds

SMALL_MODEL = ("--memory-width", 16, "--time-width", 16, "--embedding-width", 16, "--epochs", 1)
RECORD = ROOT / "tests" / "models" / "bert" / "format-1" / "run.json"

Case = Callable[[Bench, int], float]


def processor_seconds(*words: object, lines: str = "") -> float:
    before = children_seconds()
    command = [str(word) for word in (BUILD / "paceline", *words)]
    subprocess.run(command, input=lines, text=True, capture_output=True, check=True)
    return children_seconds() - before


def serve_at_one_time(bench: Bench, count: int) -> float:
    log = bench.scratch / "served.csv"
    log.write_text("src,dst,time\n" + "".join(f"{i % 9},{i % 7},{i * 600}\n" for i in range(500)))
    bench.train(log, *SMALL_MODEL)
    draw, lines = random.Random(0), []
    for i in range(count):
        event = {"source": draw.randrange(5000), "destination": draw.randrange(5000)}
        lines.append(json.dumps(event | {"time": 400_000}))
        if i % 10 == 0:
            lines.append('{"source": 1, "destination": 2, "update": false}')
    return processor_seconds("serve", bench.scratch / "run", "--threads", 1, lines="\n".join(lines))


def evaluate_a_hub(bench: Bench, count: int) -> float:
    draw, log = random.Random(0), bench.scratch / "hub.csv"
    rows = (f"hub,u{draw.randrange(count // 10)},{i * 5 // count * 86_400}\n" for i in range(count))
    log.write_text("src,dst,time\n" + "".join(rows))
    bench.train(log, *SMALL_MODEL)
    return processor_seconds("eval", bench.scratch / "run", "--ranked", 100, "--threads", 1)


def compare_runs(bench: Bench, count: int) -> float:
    folder, record = bench.scratch / f"runs-{count}", json.loads(RECORD.read_text())
    record["history"] = record["history"][:3]
    for i in range(0 if folder.exists() else count):
        record["system"]["name"] = f"s{i % 10}"
        record["settings"] |= {"seed": i, "lr": (i // 10 + 1) * 1e-5}
        record["seconds"]["total"] = 10 + i * 37 % 89
        (folder / f"r{i}").mkdir(parents=True)
        (folder / f"r{i}" / "run.json").write_text(json.dumps(record))
    return processor_seconds("compare", folder)


def systems(bench: Bench, count: int) -> tuple[Path, str, Path]:
    draw, times, prices = random.Random(0), bench.scratch / "times.csv", bench.scratch / "rents.csv"
    rows = (f"w,s{i},{draw.randrange(100, 9000)}\n" for i in range(count))
    times.write_text("workload,system,time\n" + "".join(rows))
    rows = (f"s{i},{draw.randrange(1, 90)}\n" for i in range(count))
    prices.write_text("system,dollars_per_hour\n" + "".join(rows))
    return times, "--prices", prices


def growth(bench: Bench) -> None:
    """Processor time for ten times the events, runs or systems."""
    cases: dict[str, tuple[Case, int]] = {
        "serve, events at one time": (serve_at_one_time, 20_000),
        "eval, one hub's events": (evaluate_a_hub, 100_000),
        "compare, runs": (compare_runs, 1000),
        "compare, systems": (lambda b, n: processor_seconds("compare", *systems(b, n)), 4000),
        "plan, systems": (lambda b, n: processor_seconds("plan", *systems(b, n)), 4000),
    }
    for label, (case, count) in cases.items():
        rounds = [(case(bench, count), case(bench, 10 * count)) for _ in range(bench.rounds)]
        bench.show(f"{label}: {10 * count:,} (s)", [large for _, large in rounds], ".2f")
        bench.show("  over a tenth of them", [b / a for a, b in rounds], ".1f", most=15)

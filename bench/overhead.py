"""What `paceline measure` adds to the commands that it measures."""

import json
import os
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from harness import BUILD, Bench

SECONDS = 20
PATTERNS = ["--metric", "accuracy ([0-9.]+)", "--progress", r"step (\d+)"]

# Keeps one core busy and prints at a given rate, while workers share 1 GiB with it. It ends by
# telling how long it spent in printing.
COMMAND = """
import os, sys, time
seconds, rate, workers = map(int, sys.argv[1:])
block = b"x" * (workers and 1 << 30)
end = time.monotonic() + seconds
for _ in range(workers):
    if os.fork() == 0:
        time.sleep(seconds)
        os._exit(0)
step = printing = 0
while (now := time.monotonic()) < end:
    step += 1
    print(f"epoch 1 step {step} loss 0.12345 accuracy 0.{step:06} lr 1e-3")
    printing += time.monotonic() - now
    while time.monotonic() < now + 1 / rate:
        pass
for _ in range(workers):
    os.wait()
print(printing, file=sys.stderr)
"""


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def kernel_workers() -> dict[str, float]:
    """The processor time of the kernel's threads that carry a pseudo-terminal's bytes."""
    seconds = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "comm").read_text().startswith("kworker"):
                seconds[process.name] = int((process / "schedstat").read_text().split()[0]) / 1e9
    return seconds


def output_seconds(bench: Bench, *words: object) -> float:
    """Runs the words into a file, and gives what that cost the command and the kernel."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    before = kernel_workers()
    with (bench.scratch / "output").open("w") as output:
        command = [str(word) for word in words]
        result = subprocess.run(
            command, stdout=output, stderr=subprocess.PIPE, env=environment, check=True
        )
    kernel = sum(seconds - before.get(name, 0) for name, seconds in kernel_workers().items())
    return float(result.stderr) + kernel


def shares_of_a_core(
    bench: Bench, rate: int, workers: int, flags: list[str]
) -> tuple[float, float]:
    """The meter's own, with its start and end, and that plus the added cost of the output."""
    python = [sys.executable, "-c", COMMAND]
    unmeasured = output_seconds(bench, *python, 2, rate, 0) / 2
    out = bench.scratch / "overhead"
    measure = [BUILD / "paceline", "measure", "--out", out, "--overwrite", *flags]
    before = children_seconds()
    output = output_seconds(bench, *measure, *python, SECONDS, rate, workers)
    seconds = json.loads((out / "run.json").read_text())["seconds"]
    meter = (children_seconds() - before - seconds["cpu"]) / seconds["total"]
    return meter, meter + max(0, output / seconds["total"] - unmeasured)


def overhead(bench: Bench) -> None:
    """The share of one core that `paceline measure` adds to a run of twenty seconds."""
    cases = {
        "nine processes that share 1 GiB": (1, 8, PATTERNS),
        "1,000 lines a second": (1000, 0, []),
        "10 lines a second, two patterns": (10, 0, PATTERNS),
        "100 lines a second, two patterns": (100, 0, PATTERNS),
        "1,000 lines a second, two patterns, --pipes": (1000, 0, [*PATTERNS, "--pipes"]),
        "1,000 lines a second, two patterns": (1000, 0, PATTERNS),
    }
    rounds = [
        {label: shares_of_a_core(bench, *case) for label, case in cases.items()}
        for _ in range(bench.rounds)
    ]
    for label, (rate, _, flags) in cases.items():
        print(f"  {label}")
        bench.show("  the meter (%)", [100 * r[label][0] for r in rounds], ".2f", most=1)
        # Writing each line at once costs the command by the line, which no reader can change.
        most = None if rate > 10 and flags else 1
        totals = [100 * r[label][1] for r in rounds]
        bench.show("  with what writing costs the command (%)", totals, ".2f", most=most)

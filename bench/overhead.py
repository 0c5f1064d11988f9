"""What `paceline measure` adds to the commands that it measures."""

import json
import resource
import subprocess
import sys

from harness import BUILD, Bench

SECONDS = 10

# Keeps one core busy, and prints argv[1] lines a second. argv[2] workers share 1 GiB with it.
COMMAND = f"""
import os, sys, time
rate, workers = map(int, sys.argv[1:])
block = b"x" * (workers and 1 << 30)
end = time.monotonic() + {SECONDS}
for _ in range(workers):
    if os.fork() == 0:
        time.sleep({SECONDS})
        os._exit(0)
step = 0
while (now := time.monotonic()) < end:
    step += 1
    print(f"epoch 1 step {{step}} loss 0.12345 accuracy 0.{{step:06}} lr 1e-3")
    while time.monotonic() < now + 1 / rate:
        pass
for _ in range(workers):
    os.wait()
"""


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def share_of_a_core(bench: Bench, rate: int, workers: int) -> float:
    """The meter's and its supervisor's processor time, start and end included, over the run's."""
    out = bench.scratch / "overhead"
    flags = ["--out", str(out), "--overwrite", "--metric", "accuracy ([0-9.]+)"]
    flags += ["--progress", r"step (\d+)"]
    command = [sys.executable, "-c", COMMAND, str(rate), str(workers)]
    before = children_seconds()
    with (bench.scratch / "output").open("w") as output:
        subprocess.run([BUILD / "paceline", "measure", *flags, *command], stdout=output, check=True)
    seconds = json.loads((out / "run.json").read_text())["seconds"]
    return float((children_seconds() - before - seconds["cpu"]) / seconds["total"])


def overhead(bench: Bench) -> None:
    """The share of one core that `paceline measure` takes over ten seconds, with two patterns."""
    cases = {
        "a line a second (%)": (1, 0),
        "100 lines a second (%)": (100, 0),
        "1,000 lines a second (%)": (1000, 0),
        "nine processes that share 1 GiB (%)": (1, 8),
    }
    rounds = [
        {label: 100 * share_of_a_core(bench, *case) for label, case in cases.items()}
        for _ in range(bench.rounds)
    ]
    for label in cases:
        bench.show(label, [r[label] for r in rounds], ".2f", most=1)

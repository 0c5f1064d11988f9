"""Training, and the ring's probe, beside other programs that want the same cores."""

import os
import random
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from harness import BUILD, ROOT, Bench, run_json, skip
from resnet import FASHION
from ring import on_network, shape_of

BUSY_PROCESSES = 3
LAUNCHES = 20
TINY_BERT = ROOT / "tests" / "models" / "bert" / "format-1"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@contextmanager
def load() -> Iterator[None]:
    """Each in a session of its own, so that the scheduler weighs it as it does our whole job."""
    spinners = [
        subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
        for _ in range(BUSY_PROCESSES)
    ]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def jobs(bench: Bench) -> dict[str, tuple[object, ...]]:
    """A tiny model waits most often, and so suffers most."""
    words = (TINY_BERT / "vocab.txt").read_text().split()[5:]
    draw, texts = random.Random(0), bench.scratch / "texts.csv"
    rows = (f"{' '.join(draw.choices(words, k=12))},{row % 2}\n" for row in range(3000))
    texts.write_text("text,label\n" + "".join(rows))
    events = bench.generate(40_000)
    return {
        "TGN, batch 10": ("tgn", events, "--batch", 10, "--epochs", 1),
        "TGN, batch 200": ("tgn", events, "--epochs", 2),
        "a tiny BERT": ("bert", texts, "--model", TINY_BERT, "--epochs", 12),
        "MiniLM-L6": ("bert", texts, "--model", MINILM, "--steps", 12),
        "ResNet-20": ("resnet", FASHION, "--steps", 30),
    }


def busy(bench: Bench) -> None:
    """Default threads beside three busy processes, over OMP_WAIT_POLICY=passive."""

    def seconds(job: tuple[object, ...], *environment: str) -> float:
        out = ("--out", bench.scratch / f"busy-{job[0]}", "--overwrite", "--json")
        record = run_json("env", *environment, BUILD / "paceline", "train", *job, *out)
        return float(record["seconds"]["total"])

    for name, job in jobs(bench).items():
        seconds(job)  # which may download the model
        with load():
            rounds = [
                (seconds(job, "-u", "OMP_WAIT_POLICY"), seconds(job, "OMP_WAIT_POLICY=passive"))
                for _ in range(bench.rounds)
            ]
        bench.show(f"{name} (s)", [usual for usual, _ in rounds], ".2f")
        bench.show("  over a passive wait", [a / b for a, b in rounds], ".2f", most=1.5)


def busy_probe(bench: Bench) -> None:
    """The probe on racks of two and three hosts, beside three busy processes."""
    if os.geteuid() != 0:
        skip("the test network needs root")
        return
    launch = on_network("racks", "--hosts", "2,3", "--slots", "1", "--round-robin")
    with load():
        probes = [launch(BUILD / "paceline", "ring", "probe", "--json") for _ in range(LAUNCHES)]
    wrong = [probe for probe in probes if shape_of(probe["tree"]) != "((h0 h1) (h2 h3 h4))"]
    bench.show(f"found both racks, of {LAUNCHES}", [LAUNCHES - len(wrong)], "d", least=LAUNCHES - 1)
    bench.show("in doubt", [sum(probe["in_doubt"] for probe in probes)], "d")
    bench.show("wrong and not in doubt", [sum(not probe["in_doubt"] for probe in wrong)], "d")
    bench.show("the probe, with every rate (s)", [probe["seconds"] for probe in probes], ".1f")

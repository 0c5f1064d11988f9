"""Fine-tuning beside Hugging Face Transformers."""

import random
import statistics
from pathlib import Path
from typing import Any

from harness import BUILD, DATA, THREADS, Bench, peer, probe, run_json

MODEL = "google-bert/bert-base-uncased"
SST2 = DATA.parent / "text" / "sst2"
WIDTH, LAYERS = 768, 12


def precisions(data: Path) -> list[str]:
    """Those that can be measured here."""
    if not data.exists():
        print(f"  skipped: {data} is absent")
        return []
    if "avx512_bf16" in Path("/proc/cpuinfo").read_text():
        return ["fp32", "bf16"]
    print("  skipped in bf16: this processor lacks AVX-512 BF16")
    return ["fp32"]


def generated_rows(path: Path, count: int, words: int) -> Path:
    draw = random.Random(0)
    known = ("time", "city", "water", "music", "green", "seven", "under", "story", "and", "the")
    rows = (f"{' '.join(draw.choices(known, k=words))}\t{row % 2}\n" for row in range(count))
    path.write_text("sentence\tlabel\n" + "".join(rows))
    return path


def train(bench: Bench, data: Path, *flags: object) -> Any:
    val = generated_rows(bench.scratch / "val.tsv", 2, 1)
    out = ("--val", val, "--out", bench.scratch / "bert", "--overwrite", "--json")
    return run_json(BUILD / "paceline", "train", "bert", data, *flags, *out)


def operations(length: int) -> int:
    """Of the products that Paceline makes for one row, forward and back."""
    asking = (LAYERS - 1) * length + 1  # the last layer has one query
    weights = (10 * asking + 2 * LAYERS * length + 1) * WIDTH * WIDTH
    return 6 * (weights + 2 * asking * length * WIDTH)


def equal_terms(precision: str) -> tuple[object, ...]:
    return ("--model", MODEL, "--max-length", 128, "--threads", THREADS, "--precision", precision)


def contest(
    bench: Bench, data: Path, flags: tuple[object, ...], precision: str
) -> dict[str, list[float]]:
    """Rounds of both. A trial of each form of the peer first finds the faster."""
    flags = (*flags, *equal_terms(precision))
    forms = {"eager": (), "compiled": ("--compile",)}
    trials = {
        name: peer("transformers_peer.py", data, *flags, *form) for name, form in forms.items()
    }
    for name, trial in trials.items():
        bench.show(
            f"Transformers, {name}, in a trial (rows/s)", [trial["samples_per_second"]], ".2f"
        )
    best = max(trials, key=lambda name: trials[name]["samples_per_second"])
    ours, theirs, ceilings = [], [], []
    for _ in range(bench.rounds):
        ours.append(train(bench, data, *flags))
        theirs.append(peer("transformers_peer.py", data, *flags, *forms[best]))
        ceilings.append(max(probe("kernels", "ceiling", precision).values()))
    speeds = [[run["samples_per_second"] for run in runs] for runs in (ours, theirs)]
    bench.show("Paceline (rows/s)", speeds[0], ".2f")
    bench.show(f"Transformers, {best} (rows/s)", speeds[1], ".2f")
    our_peak = max(run["peak_bytes"] for run in ours)
    their_peak = min(run["peak_bytes"] for run in (*theirs, *trials.values()))
    label = f"peak memory, {our_peak / 2**30:.2f} of {their_peak / 2**30:.2f} GiB"
    bench.show(label, [our_peak / their_peak], ".0%", most=0.7)
    return {
        "ours": speeds[0],
        "ratios": [a / b for a, b in zip(*speeds, strict=True)],
        "ceilings": ceilings,
    }


def bert_full(bench: Bench) -> None:
    """bert-base on batches of 8 GENERATED rows of 128 tokens."""
    data = generated_rows(bench.scratch / "full.tsv", 200, 126)
    for precision in precisions(data):
        print(f"  {precision}")
        result = contest(bench, data, ("--batch", 8, "--steps", 4), precision)
        ceiling = max(result["ceilings"])  # a disturbed round is no ceiling
        shares = [speed * operations(128) / 1e9 / ceiling for speed in result["ours"]]
        bench.show("matrix ceiling (GFLOP/s)", result["ceilings"], ".0f")
        bench.show("Paceline's share of its best", shares, ".0%")
        bench.show(
            "speed-up", result["ratios"], ".2f", least=1 if statistics.median(shares) >= 0.65 else 2
        )


def bert_sst2(bench: Bench) -> None:
    """bert-base on shuffled SST-2, in batches of 32."""
    for precision in precisions(SST2):
        print(f"  {precision}")
        flags = ("--batch", 32, "--steps", 8)
        result = contest(bench, SST2 / "train.tsv", flags, precision)
        bench.show("speed-up", result["ratios"], ".2f", least=2.5)
        same = equal_terms(precision)
        grouped = peer("transformers_peer.py", SST2 / "train.tsv", *flags, *same, "--group")[
            "samples_per_second"
        ]
        bench.show("Transformers, eager, grouped by length (rows/s)", [grouped], ".2f")
        bench.show("speed-up over that", [speed / grouped for speed in result["ours"]], ".2f")


def bert_quality(bench: Bench) -> None:
    """DistilBERT, one epoch of SST-2 with default flags: about half an hour on two cores."""
    floor = 0.89
    for precision in precisions(SST2):
        flags = ("--val", SST2 / "dev.tsv", "--epochs", 1, "--precision", precision)
        out = ("--out", bench.scratch / "sst2", "--overwrite", "--json")
        record = run_json(BUILD / "paceline", "train", "bert", SST2 / "train.tsv", *flags, *out)
        accuracy = record["quality"]["val"]["accuracy"]
        bench.show(
            f"{precision}, in {record['seconds']['total']:,.0f} s: dev accuracy",
            [accuracy],
            ".4f",
            least=floor,
        )
        floor = round(accuracy - 0.01, 4)

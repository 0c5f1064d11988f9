"""Fine-tuning beside Hugging Face Transformers."""

import random
from pathlib import Path

from contest import Outcome, contest, precisions
from harness import BUILD, DATA, THREADS, Bench, peer, run_json, skip

MODEL = "google-bert/bert-base-uncased"
SST2 = DATA.parent / "text" / "sst2"
WIDTH, LAYERS = 768, 12


def sst2_precisions() -> list[str]:
    if SST2.exists():
        return precisions()
    skip(f"{SST2} is absent")
    return []


def generated_rows(path: Path, count: int, words: int) -> Path:
    draw = random.Random(0)
    known = ("time", "city", "water", "music", "green", "seven", "under", "story", "and", "the")
    rows = (f"{' '.join(draw.choices(known, k=words))}\t{row % 2}\n" for row in range(count))
    path.write_text("sentence\tlabel\n" + "".join(rows))
    return path


def operations(length: int) -> int:
    """Of the products that Paceline makes for one row, forward and back."""
    asking = (LAYERS - 1) * length + 1  # the last layer has one query
    weights = (10 * asking + 2 * LAYERS * length + 1) * WIDTH * WIDTH
    return 6 * (weights + 2 * asking * length * WIDTH)


def equal_terms(precision: str) -> tuple[object, ...]:
    return ("--model", MODEL, "--max-length", 128, "--threads", THREADS, "--precision", precision)


def beside_transformers(bench: Bench, data: Path, *flags: object) -> Outcome:
    val = generated_rows(bench.scratch / "val.tsv", 2, 4)
    out = ("--val", val, "--out", bench.scratch / "bert", "--overwrite", "--json")
    return contest(
        bench,
        (BUILD / "paceline", "train", "bert", data, *flags, "--no-probe", *out),
        ("transformers_peer.py", data, *flags),
        {"eager": (), "compiled": ("--compile",)},
        most_memory=0.7,
    )


def bert_full(bench: Bench) -> None:
    """bert-base on batches of 8 GENERATED rows of 128 tokens."""
    data = generated_rows(bench.scratch / "full.tsv", 200, 126)
    for precision in precisions():
        print(f"  {precision}")
        flags = ("--batch", 8, "--steps", 4, *equal_terms(precision))
        beside_transformers(bench, data, *flags).show_against_ceiling(bench, operations(128), 2)


def bert_sst2(bench: Bench) -> None:
    """bert-base on shuffled SST-2, in batches of 32."""
    for precision in sst2_precisions():
        print(f"  {precision}")
        flags = ("--batch", 32, "--steps", 8, *equal_terms(precision))
        result = beside_transformers(bench, SST2 / "train.tsv", *flags)
        bench.show("speed-up", result.ratios, ".2f", least=2.5)
        by_length = peer("transformers_peer.py", SST2 / "train.tsv", *flags, "--group")
        grouped = by_length["samples_per_second"]
        bench.show("Transformers, eager, grouped by length (rows/s)", [grouped], ".2f")
        bench.show("speed-up over that", [speed / grouped for speed in result.speeds], ".2f")


def bert_quality(bench: Bench) -> None:
    """DistilBERT, one epoch of SST-2 with default flags: about half an hour on two cores."""
    floor = 0.89
    for precision in sst2_precisions():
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

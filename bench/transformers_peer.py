"""Fine-tunes with Hugging Face Transformers at its best, and prints its speed and peak memory."""

import argparse
import csv
import json
import random
import resource
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.trainer_pt_utils import get_length_grouped_indices

WARM_UP_STEPS = 2


def make_batches(options: argparse.Namespace) -> list[Any]:
    """Tokenized and padded ahead of time, so that none of that is timed."""
    with options.data.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    random.Random(0).shuffle(rows)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    cut = {"truncation": True, "max_length": options.max_length}
    size, count = options.batch, options.steps + WARM_UP_STEPS
    order = list(range(size * count))
    if options.group:  # as Trainer's sampler does it, among 50 batches at a time
        lengths = [
            len(ids) for ids in tokenizer([row[0] for row in rows[: 50 * size]], **cut)["input_ids"]
        ]
        order = get_length_grouped_indices(lengths, size, 50)
    starts = range(0, len(order), size)
    timed = [starts[(2 * i + 1) * len(starts) // (2 * options.steps)] for i in range(options.steps)]
    batches = []
    for start in [*starts[:WARM_UP_STEPS], *timed]:
        chosen = [rows[i] for i in order[start : start + size]]
        batch = tokenizer([row[0] for row in chosen], padding=True, return_tensors="pt", **cut)
        batches.append({**batch, "labels": torch.tensor([int(row[1]) for row in chosen])})
    return batches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", required=True)
    for name in ("--batch", "--steps", "--threads", "--max-length"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--precision", choices=("fp32", "bf16"), required=True)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--group", action="store_true", help="batch rows of like length")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    batches = make_batches(options)
    model = AutoModelForSequenceClassification.from_pretrained(options.model).train()
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-5, fused=True)
    varied = len({batch["input_ids"].shape for batch in batches}) > 1
    forward = torch.compile(model, dynamic=varied) if options.compile else model
    seconds = []
    for batch in batches:
        began = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=options.precision == "bf16"):
            loss = forward(**batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        seconds.append(time.perf_counter() - began)
    result = {
        "samples_per_second": options.steps * options.batch / sum(seconds[WARM_UP_STEPS:]),
        "peak_bytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()

"""Writes what the twin computes in float64 on a generated log, for test_twin.c to hold C against.

Run without flags, it rewrites reference.safetensors beside it.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from twin import Log, Settings, Twin

STEPS = 10

# No width is a multiple of a vector in "small", and all are in "aligned". "usual" is the default.
CASES = {
    "small": (Settings(17, 7, 18, 3, 3, dropout=0.25, batch=9, lr=0.01, seed=5), 3, 23),
    "aligned": (Settings(32, 16, 64, 20, 1, pair_history=False, batch=64, seed=6), 0, 90),
    "usual": (Settings(seed=7), 172, 900),
}


def generate_log(batch, features, nodes):
    """Has self-loops, nodes that arrive late, and one tie in time that spans several batches."""
    random = np.random.default_rng(1)
    count = (STEPS + 4) * batch
    known = np.linspace(3, nodes, count)
    source, destination = (random.random((2, count)) ** 2 * known).astype(np.int64)
    gaps = (10 ** random.uniform(0, 6, count)).astype(np.int64) * (random.random(count) > 0.3)
    gaps[3 * batch + 2 : 6 * batch - 3] = 0
    values = torch.from_numpy(random.standard_normal((count, features))).float().double()
    log = Log(source, destination, 1_700_000_000 + gaps.cumsum(), values)
    log.train_end, log.val_end = STEPS * batch - 2, (STEPS + 2) * batch + 1
    return log


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, default="small")
    parser.add_argument("--out", default=Path(__file__).with_name("reference.safetensors"))
    arguments = parser.parse_args()
    settings, features, nodes = CASES[arguments.case]
    log = generate_log(settings.batch, features, nodes)
    torch.manual_seed(settings.seed)
    model = Twin(settings, log)

    tensors = {name: weights.detach().clone() for name, weights in model.named_parameters()}
    optimiser = torch.optim.Adam(model.parameters(), lr=settings.lr)
    tensors["losses"] = torch.tensor(list(model.train_epoch(optimiser, 0)))
    for name, weights in model.named_parameters():
        tensors[f"gradient.{name}"] = weights.grad
        tensors[f"final.{name}"] = weights.detach()
    tensors["logits"] = model.score(log.train_end, log.val_end)
    tensors["stored"] = model.stored
    if features:
        tensors["features"] = log.features

    case = asdict(settings) | {
        "events": np.c_[log.source, log.destination, log.time].tolist(),
        "features": features,
        "train_end": log.train_end,
        "val_end": log.val_end,
    }
    save_file(
        {name: tensor.float().contiguous() for name, tensor in tensors.items()},
        arguments.out,
        {"case": json.dumps(case, separators=(",", ":"))},
    )


if __name__ == "__main__":
    main()

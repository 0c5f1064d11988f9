"""Writes the PyTorch reference's float64 results on a generated log, for test_tgn_pytorch.c.

Without --out, the cases "small", "full" and "third" rewrite their files beside it.
"""

import argparse
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "python"))
from paceline.twins.tgn import Log, Settings, TorchTGN

STEPS = 10

# No width is a multiple of a vector in "small", and all are in "aligned". "small", "full" and
# "third" have all that the config's three formats do. "usual" is the suite's model, and "default"
# is that of `paceline train tgn` with a label.
SMALL = Settings(17, 7, 18, 3, 3, dropout=0.25, batch=9, lr=0.01, seed=5)
PLAIN = {"pair_history": False, "pair_context": False}
THIRD = Settings(5, 4, 6, 4, 2, label=True, batch=21, lr=0.01, seed=9, negatives="mixed")
CASES = {
    "small": (replace(SMALL, pair_context=False, messages="last"), 3, 23),
    "full": (Settings(5, 4, 6, 4, 2, dropout=0.25, label=True, batch=9, lr=0.01, seed=8), 2, 14),
    "aligned": (Settings(32, 16, 64, 20, 1, **PLAIN, batch=64, seed=6), 0, 90),
    "usual": (Settings(seed=7), 172, 900),
    "third": (replace(THIRD, label_delay=40_000), 2, 70),
    "default": (Settings(16, 16, 16, 5, label=True, batch=50, lr=0.003, negatives="mixed"), 1, 200),
    "random": (replace(THIRD, negatives="random", label_delay=0), 0, 30),
    "plain": (replace(THIRD, **PLAIN, negatives="random"), 1, 30),
}
STORED = {"small": "reference", "full": "reference-full", "third": "reference-third"}


def generate_log(batch, features, nodes, has_hub):
    """Has self-loops, nodes that arrive late, and one tie in time that spans several batches."""
    random = np.random.default_rng(1)
    count = (STEPS + 4) * batch
    known = np.linspace(3, nodes, count)
    source, destination = (random.random((2, count)) ** 2 * known).astype(np.int64)
    if has_hub:  # with more partners than a profile holds
        source[::3], destination[::3] = 1, np.arange(0, count, 3) // 3 % 45
    gaps = (10 ** random.uniform(0, 6, count)).astype(np.int64) * (random.random(count) > 0.3)
    gaps[3 * batch + 2 : 6 * batch - 3] = 0
    values = torch.from_numpy(random.standard_normal((count, features))).float().double()
    log = Log(source, destination, 1_700_000_000 + gaps.cumsum(), values)
    log.train_end, log.val_end = STEPS * batch - 2, (STEPS + 2) * batch + 1
    return log


def as_bipartite(log):
    apart = Log(log.source, log.destination + log.nodes, log.time, log.features)
    apart.train_end, apart.val_end, apart.bipartite = log.train_end, log.val_end, True
    return apart


def add_labels_and_node_features(log):
    """Some events have no label, and some nodes no features."""
    random = np.random.default_rng(2)
    log.labels = random.integers(-1, 2, log.count)
    values = np.c_[random.standard_normal((log.nodes, 2)), np.ones(log.nodes)]
    log.node_features = (
        torch.from_numpy(values * (random.random((log.nodes, 1)) < 0.7)).float().double()
    )


def write_case(name, path):
    settings, features, nodes = CASES[name]
    log = generate_log(settings.batch, features, nodes, settings.profiles)
    if name == "default":
        log = as_bipartite(log)
    if settings.label:
        add_labels_and_node_features(log)
    torch.manual_seed(settings.seed)
    model = TorchTGN(settings, log)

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
    if settings.label:
        tensors["labels"], tensors["node_features"] = torch.tensor(log.labels), log.node_features

    case = asdict(settings) | {
        "events": np.c_[log.source, log.destination, log.time].tolist(),
        "bipartite": log.bipartite,
        "features": features,
        "node_features": log.node_features.shape[1],
        "train_end": log.train_end,
        "val_end": log.val_end,
    }
    save_file(
        {name: tensor.float().contiguous() for name, tensor in tensors.items()},
        path,
        {"case": json.dumps(case, separators=(",", ":"))},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, nargs="+", default=["small"])
    parser.add_argument("--out", type=Path, help="a folder, which gets CASE.safetensors")
    arguments = parser.parse_args()
    for name in arguments.case:
        stem = arguments.out / name if arguments.out else Path(__file__).with_name(STORED[name])
        write_case(name, stem.with_suffix(".safetensors"))


if __name__ == "__main__":
    main()

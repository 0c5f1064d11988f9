"""Trains with the command, loads what it saved into PyTorch, and scores the same events there.

This checks the files with the safetensors library, and the reported scores from end to end.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "python"))
from paceline.twins.tgn import Log, Settings, TorchTGN, average_precision


def read_log(path):
    """Numbers the nodes as they first appear, and counts time in whole seconds."""
    events = np.loadtxt(path, delimiter=",", skiprows=2, dtype=np.int64)
    events[:, 2] //= 1000
    np.savetxt(path, events, fmt="%d", delimiter=",", header="src,dst,time", comments="")
    numbers = {}
    ends = np.array([numbers.setdefault(node, len(numbers)) for node in events[:, :2].ravel()])
    return Log(ends[0::2], ends[1::2], events[:, 2].copy(), torch.zeros(len(events), 0))


def comparable_scores(run, log, begin, end):
    """Those of the events whose destination had been seen before, and of their negatives."""
    rows = np.genfromtxt(run / "scores.csv", delimiter=",", names=True)
    rows = rows[begin - log.train_end : end - log.train_end]
    first = np.full(log.nodes, np.iinfo(np.int64).max)
    np.minimum.at(first, log.destination, log.time)
    rows = rows[first[log.destination[begin:end]] < log.time[begin:end]]
    return torch.tensor(np.c_[rows["probability"], rows["negative_probability"]])


def main(paceline, folder):
    data, run = folder / "events.csv", folder / "run"
    subprocess.run([paceline, "data", "generate", "events", data, "--events", "10k"], check=True)
    log = read_log(data)
    flags = ["--epochs", "1", "--precision", "fp32", "--quiet", "--json", "--out", run]
    record = json.loads(subprocess.check_output([paceline, "train", "tgn", data, *flags]))
    assert record["data"]["train_rows"] == log.train_end
    assert record["data"]["val_rows"] == log.val_end - log.train_end
    rows = np.genfromtxt(run / "scores.csv", delimiter=",", names=True)
    reported = np.c_[rows["probability"], rows["negative_probability"]]

    model = TorchTGN(Settings(**json.loads((run / "config.json").read_text())["network"]), log)
    model.load_state_dict(load_file(run / "model.safetensors"))
    assert record["parameters"] == sum(weights.numel() for weights in model.parameters())
    for events in model.batches(0, log.train_end):
        model.take_in(int(events[-1]) + 1)
    model.stored = load_file(next(run.glob("checkpoint-*")))["state.memory"]
    for split, begin, end in ("val", log.train_end, log.val_end), ("test", log.val_end, log.count):
        theirs = 1 / (1 + np.exp(-model.score(begin, end).numpy()))
        gap = abs(theirs - reported[begin - log.train_end : end - log.train_end]).max()
        print(f"{split}: probabilities differ from PyTorch's by at most {gap:.1e}")
        assert gap < 1e-5
        ours = average_precision(comparable_scores(run, log, begin, end))
        assert abs(ours - record["quality"][split]["ap"]) < 1e-5


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))

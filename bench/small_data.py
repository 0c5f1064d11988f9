"""Default flags on small and imbalanced subsets, beside a linear probe of the same model."""

import csv
import gzip
import hashlib
import os
import statistics
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harness import BUILD, DATA, THREADS, Bench, peer, run_json, skip
from resnet import FASHION

AG_NEWS = DATA.parent / "text" / "ag_news" / "test.csv"
SEEDS = (0, 1, 2)
TEST_SAMPLES = 2000
POOL = 1100  # images of each class that the subsets are drawn from
SKEW = (950, 50)

Array = NDArray[Any]


@dataclass
class Task:
    """The first TEST_SAMPLES samples are the test, and subsets are drawn from the rest."""

    command: str
    model: str  # the command's default pretrained model
    samples: Array
    labels: Array
    pair: tuple[int, int]  # the common and the rare class of the imbalanced subset

    def features(self, scratch: Path) -> dict[str, Array]:
        """They take minutes, so they stay in the build folder."""
        digest = hashlib.sha256(self.model.encode() + self.samples.tobytes()).hexdigest()
        kept = BUILD / "bench" / f"features-{digest[:16]}.npz"
        if not kept.exists():
            np.save(scratch / "samples.npy", self.samples)
            peer("features_peer.py", self.model, scratch / "samples.npy", kept)
        return dict(np.load(kept))

    def draw(self, sizes: dict[int, int], seed: int) -> Array:
        random, pool = np.random.default_rng(seed), self.labels[TEST_SAMPLES:]
        drawn = [random.permutation(np.flatnonzero(pool == c))[:n] for c, n in sizes.items()]
        return np.array(random.permutation(np.concatenate(drawn)) + TEST_SAMPLES)

    def write(self, folder: Path, rows: Array) -> Path:
        folder.mkdir(exist_ok=True)
        samples, labels = self.samples[rows], self.labels[rows]
        if self.command == "bert":
            with (folder / "rows.csv").open("w", newline="") as file:
                csv.writer(file).writerows([("text", "label"), *zip(samples, labels, strict=True)])
            return folder / "rows.csv"
        images = folder / "train-images-idx3-ubyte"
        images.write_bytes(struct.pack(">4i", 2051, *samples.shape) + samples.tobytes())
        (folder / "train-labels-idx1-ubyte").write_bytes(
            struct.pack(">2i", 2049, len(labels)) + labels.astype(np.uint8).tobytes()
        )
        return images


def headlines() -> Task:
    with AG_NEWS.open(newline="") as file:
        rows = list({row[1].lower(): row for row in csv.reader(file)}.values())
    rows = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))]
    titles, labels = np.array([r[1] for r in rows]), np.array([int(r[0]) - 1 for r in rows])
    return Task("bert", "distilbert/distilbert-base-uncased", titles, labels, (2, 3))


def clothes() -> Task:
    def read(name: str, header: int) -> Array:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, -1, header)

    parts = ("t10k", "train")
    images = [read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28) for part in parts]
    labels = [read(f"{part}-labels-idx1-ubyte.gz", 8) for part in parts]
    pool = np.concatenate([np.flatnonzero(labels[1] == c)[:POOL] for c in range(10)])
    samples, classes = (np.concatenate([a[:TEST_SAMPLES], b[pool]]) for a, b in (images, labels))
    return Task("resnet", "timm/resnet18.a1_in1k", samples, classes, (0, 6))


def probe_confusion(features: Array, labels: Array, train: Array, test: Array) -> Array:
    """Logistic regression with class weights, and a penalty that cross-validation chooses."""
    regression = LogisticRegression(class_weight="balanced", tol=1e-3, max_iter=500)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), regression),
        {"logisticregression__C": np.logspace(-4, 1, 6)},
        scoring="f1_macro",
    ).fit(features[train], labels[train])
    return np.array(confusion_matrix(labels[test], search.predict(features[test])))


def our_confusion(bench: Bench, task: Task, train: Array, test: Array, seed: int) -> Array:
    run, common = bench.scratch / "small", ("--threads", THREADS, "--json")
    data = task.write(bench.scratch / "train", train)
    flags = ("--seed", seed, "--out", run, "--overwrite", *common)
    before = os.times()
    record = run_json(BUILD / "paceline", "train", task.command, data, *flags)
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    print(
        f"    seed {seed}: {record['settings']['model']}, epoch {record['quality']['best_epoch']}"
        f" kept, {seconds:.0f} CPU-seconds"
    )
    data = task.write(bench.scratch / "test", test)
    return np.array(run_json(BUILD / "paceline", "eval", run, data, *common)["confusion"])


def accuracy(confusion: Array) -> float:
    return float(100 * confusion.trace() / confusion.sum())


def macro_f1(confusion: Array, shares: tuple[int, int]) -> float:
    """On the test samples, weighted so that the classes have these shares."""
    weighted = confusion / confusion.sum(1, keepdims=True) * np.array(shares)[:, None]
    return float(np.mean(200 * weighted.diagonal() / (weighted.sum(0) + weighted.sum(1))))


def show(bench: Bench, what: str, scores: dict[str, list[float]], least: float | None) -> None:
    """The bound is on the lead over the first probe, which reads what Paceline's head reads."""
    for name, values in scores.items():
        mean = statistics.mean(values)
        bench.show(f"  {what}, {name} (mean {mean:.1f})", values, ".1f")
    ours, theirs = list(scores.values())[:2]
    leads = [a - b for a, b in zip(ours, theirs, strict=True)]
    bench.show("    lead over the probe, worst seed", [min(leads)], ".2f")
    bench.show("    lead over the probe, mean", [statistics.mean(leads)], ".2f", least=least)


def compare(bench: Bench, task: Task, size: int | None) -> None:
    """On `size` samples a class; or for None on the imbalanced pair."""
    print(f"  train {task.command}, " + (f"{size:,} a class" if size else "950 and 50 samples"))
    classes = np.unique(task.labels).tolist()
    sizes = dict.fromkeys(classes, size) if size else dict(zip(task.pair, SKEW, strict=True))
    test = np.flatnonzero(np.isin(task.labels[:TEST_SAMPLES], list(sizes)))
    subsets = {seed: task.draw(sizes, seed) for seed in SEEDS}
    results = {"Paceline": [our_confusion(bench, task, subsets[s], test, s) for s in SEEDS]}
    for name, features in task.features(bench.scratch).items():
        results[f"probe of {name}"] = [
            probe_confusion(features, task.labels, train, test) for train in subsets.values()
        ]
    if size:
        scores = {name: [accuracy(c) for c in found] for name, found in results.items()}
        show(bench, "accuracy", scores, 0.05 if size >= 1000 else -1)
        return
    for what, shares, least in (("macro F1 at 95:5", SKEW, 0), ("at 50:50", (1, 1), None)):
        scores = {name: [macro_f1(c, shares) for c in found] for name, found in results.items()}
        show(bench, what, scores, least)


def small_data(bench: Bench) -> None:
    """Default flags on subsets of AG News's headlines and Fashion-MNIST, over three seeds."""
    for path, load in ((AG_NEWS, headlines), (FASHION, clothes)):
        if not path.exists():
            skip(f"{path} is absent")
            continue
        task = load()
        for size in (20, 100, 1000, None):
            compare(bench, task, size)

"""The three benchmarks, and the GENERATED weights and data that stand in for what is too large."""

import ctypes
import itertools
import json
import string
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from gpu_kit.kit import DATA, LIB, Settings

CLASSES = 256  # the most that an IDX file can name
STORED_SIDE = 32  # both sides enlarge these, so that a run's images are quickly made

_making = threading.RLock()


@dataclass(frozen=True)
class Benchmark:
    name: str
    title: str
    model: str
    batch: int
    size: int  # the most tokens of a row, or the pixels of an image's side
    block_steps: int  # a multiple of the steps between Paceline's reports of progress
    warm_up_blocks: int
    lr: float
    target: float  # over the best peer

    def steps(self, rounds: int) -> int:
        return self.block_steps * (self.warm_up_blocks + rounds)


BENCHMARKS = (
    Benchmark("sst2", "bert-base on shuffled SST-2", "bert", 32, 128, 64, 4, 3e-5, 3),
    Benchmark(
        "full", "bert-base on GENERATED rows of 128 tokens", "bert", 32, 128, 32, 1, 3e-5, 1.2
    ),
    Benchmark("resnet", "ResNet-50 on GENERATED images", "resnet50", 256, 224, 16, 1, 0.05, 1),
)


def benchmarks(settings: Settings) -> list[Benchmark]:
    chosen = [each for each in BENCHMARKS if each.name in settings.benchmarks]
    if not (DATA / "sst2.tsv").exists():
        chosen = [
            replace(b, title=b.title.replace("SST-2", "GENERATED short rows")) for b in chosen
        ]
    return [shrunk(each) for each in chosen] if settings.small else chosen


def shrunk(full: Benchmark) -> Benchmark:
    return replace(
        full,
        title=f"A SMALL stand-in for {full.title}",
        model=full.model.replace("50", "18"),
        batch=4,
        size=32,
        lr=min(full.lr, 1e-3),
        block_steps=16,
        warm_up_blocks=1,
    )


def made(path: Path, make: Callable[[Path], object]) -> Path:
    with _making:
        if not path.exists():
            make(path)
    return path


def vocabulary() -> list[str]:
    """bert-base's, or else as many made-up words."""
    if (DATA / "tokenizer.json").exists():
        numbers = json.loads((DATA / "tokenizer.json").read_text("utf-8"))["model"]["vocab"]
        return sorted(numbers, key=numbers.get)
    letters = string.ascii_lowercase + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    words = map("".join, itertools.product(string.ascii_lowercase, repeat=4))
    return [*pieces, *itertools.islice(words, 30522 - len(pieces))]


def bert_weights(words: int, width: int, layers: int) -> dict[str, NDArray[np.float32]]:
    matrices = {"bert.pooler.dense": (width, width), "classifier": (2, width)}
    norms = ["bert.embeddings.LayerNorm"]
    for layer in (f"bert.encoder.layer.{number}" for number in range(layers)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            matrices[f"{layer}.attention.{name}"] = (width, width)
        matrices[f"{layer}.intermediate.dense"] = (4 * width, width)
        matrices[f"{layer}.output.dense"] = (width, 4 * width)
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
    tensors = {f"{name}.bias": np.zeros(shape[0], "f") for name, shape in matrices.items()}
    for name in norms:
        tensors |= {f"{name}.weight": np.ones(width, "f"), f"{name}.bias": np.zeros(width, "f")}
    for name, rows in (("word", words), ("position", 512), ("token_type", 2)):
        matrices[f"bert.embeddings.{name}_embeddings"] = (rows, width)
    draw = np.random.default_rng(0)
    for name, shape in matrices.items():  # with BERT's standard deviation of 0.02
        tensors[f"{name}.weight"] = (draw.random(shape, np.float32) - 0.5) * (0.02 * 12**0.5)
    return tensors


def bert_folder(settings: Settings, small: bool) -> Path:
    def make(folder: Path) -> None:
        width, layers, words = (64, 1, vocabulary()[:4000]) if small else (768, 12, vocabulary())
        config = {
            "model_type": "bert",
            "vocab_size": len(words),
            "hidden_size": width,
            "intermediate_size": 4 * width,
            "num_hidden_layers": layers,
            "num_attention_heads": width // 64,
            "max_position_embeddings": 512,
            "type_vocab_size": 2,
            "id2label": {"0": "0", "1": "1"},
        }
        folder.mkdir()
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}')
        (folder / "vocab.txt").write_text("".join(f"{word}\n" for word in words), "utf-8")
        weights = bert_weights(len(words), width, layers)
        save_file(weights, folder / "model.safetensors", {"format": "pt"})

    return made(settings.scratch / ("small-bert" if small else "bert-base"), make)


def write_rows(path: Path, lengths: Iterable[int], seed: int = 0) -> None:
    """Of words that are one token each. They are many, as in a real set: AdamW's work on the
    embeddings depends on how many have been seen."""
    words = [word for word in vocabulary() if word.isascii() and word.isalpha()]
    draw = np.random.default_rng(seed)
    texts = (" ".join(words[i] for i in draw.integers(len(words), size=n)) for n in lengths)
    rows = (f"{text}\t{number % 2}\n" for number, text in enumerate(texts))
    path.write_text("sentence\tlabel\n" + "".join(rows))


def write_images(folder: Path, count: int, classes: int, seed: int = 0) -> None:
    """A class has a pattern of its own, under noise."""
    shape = (STORED_SIDE, STORED_SIDE, 3)
    labels = (np.arange(count) % classes).astype(np.uint8)
    patterns = np.random.default_rng(classes).integers(128, size=(classes, *shape), dtype=np.uint8)
    noise = np.random.default_rng(seed).integers(128, size=(count, *shape), dtype=np.uint8)
    folder.mkdir()
    for name, values in (("images-idx3", patterns[labels] + noise), ("labels-idx1", labels)):
        write_idx(folder / f"train-{name}-ubyte", values)


def write_idx(path: Path, values: NDArray[np.uint8]) -> None:
    head = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes()
    path.write_bytes(head + values.tobytes())


def read_idx(content: bytes) -> NDArray[np.uint8]:
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def data_of(benchmark: Benchmark, settings: Settings) -> Path:
    """At least as many samples as the run takes, so that it stays within its first epoch."""
    count = benchmark.batch * benchmark.steps(settings.rounds)
    path = settings.scratch / f"{benchmark.name}-{count}"
    if benchmark.model != "bert":
        return made(path, lambda folder: write_images(folder, count, min(CLASSES, count // 8)))
    if benchmark.name == "sst2" and (DATA / "sst2.tsv").exists():
        return DATA / "sst2.tsv"
    lengths = [benchmark.size - 2] * count
    if benchmark.name == "sst2":
        lengths = np.minimum(np.random.default_rng(0).geometric(1 / 11, count), 64).tolist()
    return made(path.with_suffix(".tsv"), lambda file: write_rows(file, lengths))


def arguments(benchmark: Benchmark, settings: Settings) -> Sequence[object]:
    """Of `paceline train`, without the device, the precision and the number of steps."""
    data = data_of(benchmark, settings)
    common = (data, "--batch", benchmark.batch, "--lr", benchmark.lr, "--warm-up", 0, "--no-probe")
    if benchmark.model == "bert":
        val = made(settings.scratch / "val.tsv", lambda file: write_rows(file, [4, 5], 1))
        model = ("--model", bert_folder(settings, settings.small), "--max-length", benchmark.size)
        return ("bert", *common, *model, "--val", val)
    val = made(settings.scratch / "val", lambda folder: write_images(folder, 2, 2, 1))
    images = ("--image-size", benchmark.size, "--crop", 0, "--shift", 0, "--val", val)
    return ("resnet", *common, "--model", benchmark.model, "--weight-decay", 1e-4, *images)


def shuffled(count: int) -> NDArray[np.int64]:
    """The order of Paceline's first epoch."""
    order = np.arange(count, dtype=np.int64)
    library = ctypes.CDLL(str(LIB / "libstopwatch.so"))
    library.stopwatch_shuffle(ctypes.c_void_p(order.ctypes.data), ctypes.c_int64(count))
    return order

"""Short jobs, run as a user would run them. They are timed, and so run alone."""

import gzip
import math
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpu_kit.inputs import Benchmark, arguments, benchmarks, made, read_idx, write_idx, write_images
from gpu_kit.kit import CORES, DATA, Failure, Part
from gpu_kit.rivals import ON_GPU, kill, patience, start_ours

ACCURACY_TOLERANCE = 0.04  # over 2,000 images, after few steps
GPU_COLUMNS = ("chip", "busy", "peak (MiB)", "joules")
BENCH_RUNS = {
    "native": "--device cuda",
    "jobs": "--device cuda --suite test-full --jobs 2",
    "torch": "--device cuda --engine torch --only bert-base,resnet-50",
}
SMALL_BENCH_RUNS = {
    "native": "--device cuda --suite test",
    "torch": "--device cpu --engine torch --suite test --only bert",
}


def fashion(part: Part) -> tuple[Path, str]:
    """A folder of images, and what they are."""
    folder, count = part.settings.scratch / "fashion", 48 if part.settings.small else 10_000

    def unpack(_: Path) -> None:
        folder.mkdir()
        for name in ("images-idx3-ubyte", "labels-idx1-ubyte"):
            values = read_idx(gzip.decompress((DATA / f"t10k-{name}.gz").read_bytes()))
            write_idx(folder / f"train-{name}", values[:count])

    if (DATA / "t10k-images-idx3-ubyte.gz").exists():
        return made(folder, unpack), f"{count:,} images of Fashion-MNIST"
    return made(folder, lambda _: write_images(folder, count, 10)), f"{count:,} GENERATED images"


def figure(value: Any, form: str, scale: float = 1) -> str:
    return "null" if value is None else f"{value * scale:{form}}"


def gpu_figures(record: Any) -> Sequence[str]:
    gpu = (record.get("gpus") or [{}])[0]
    busy, peak = figure(gpu.get("busy"), ".0%"), figure(gpu.get("peak_bytes"), ",.0f", 2**-20)
    return (record["system"]["chip"], busy, peak, figure(record["joules"], ",.0f"))


def learning(part: Part) -> None:
    folder, images = fashion(part)
    part.say(f"ResNet-20 on {images}, a fifth of them held out.")
    length = ("--steps", 2, "--batch", 4) if part.settings.small else ("--epochs", 3)
    job = ("resnet", folder, "--model", "resnet20", "--val-fraction", 0.2, *length)
    records = {}
    for where, precision in (("cpu", "fp32"), ("cuda", "bf16"), ("cuda", "tf32")):
        name = f"{where}-{precision}"
        with part.attempt(name):
            flags = ("--device", where, "--precision", precision)
            records[name] = part.train(name, *job, *flags)
    accuracies = {name: r["quality"]["val"]["accuracy"] for name, r in records.items()}
    rows = (
        (
            name,
            f"{accuracies[name]:.4f}",
            f"{record['history'][-1]['loss']:.4f}",
            f"{record['samples_per_second']:,.0f}",
            f"{record['seconds']['total']:.1f}",
            *gpu_figures(record),
        )
        for name, record in records.items()
    )
    part.table(("", "accuracy", "last loss", "images/s", "start to exit (s)", *GPU_COLUMNS), rows)
    apart = max(accuracies.values(), default=0) - min(accuracies.values(), default=0)
    if apart > ACCURACY_TOLERANCE and not part.settings.small:
        raise Failure(f"the accuracies are {apart:.3f} apart")


def measure(part: Part) -> None:
    (benchmark,) = benchmarks(replace(part.settings, benchmarks=["sst2"]))
    length = ("--steps", 2) if part.settings.small else ("--epochs", 1)
    job = (*arguments(benchmark, part.settings), *ON_GPU, *length, "--out", "train")
    part.run("output", "paceline", "measure", "--out", "measure", "--", "paceline", "train", *job)
    records = {name: part.record(name) for name in ("measure", "train")}
    seconds, speed = records["train"]["seconds"]["train"], records["train"]["samples_per_second"]
    part.say(f"{benchmark.title}, one epoch: {seconds:.1f} s of steps, at {speed:,.0f} rows/s.")
    rows = ((name, f"{r['seconds']['total']:.1f}", *gpu_figures(r)) for name, r in records.items())
    part.table(("the record of", "start to exit (s)", *GPU_COLUMNS), rows)
    for warning in records["measure"].get("warnings") or ():
        part.say(f"Warning: {warning}")
    if any("null" in gpu_figures(r) for r in records.values()) and not part.settings.small:
        raise Failure("a record lacks a figure of the GPU")


def memory(part: Part) -> None:
    (resnet,) = benchmarks(replace(part.settings, benchmarks=["resnet"]))
    huge = replace(resnet, batch=8192, block_steps=1, warm_up_blocks=1)
    job = (*arguments(huge, replace(part.settings, rounds=0)), *ON_GPU, "--steps", 1)
    emulated = {"PACELINE_EMULATOR_MEMORY": 560}
    command = ("paceline", "train", *job, "--out", "huge")
    output = part.finish("huge", part.start("huge", command, emulated), expected=1)
    if not (advice := re.search(r"--batch ([\d,]+) would fit", output)):
        raise part.failure("huge", "it names no batch that would fit")
    part.say(f"`{output.splitlines()[-1]}`")
    part.run("fitting", *command, "--batch", advice[1].replace(",", ""), **emulated)
    part.say("That batch trains.")


def bench(part: Part) -> None:
    runs = SMALL_BENCH_RUNS if part.settings.small else BENCH_RUNS
    for name, flags in runs.items():
        with part.attempt(name):
            command = ("paceline", "bench", *flags.split(), "--runs", 1, "--quiet", "--out", name)
            output = part.run(name, *command)
            part.say("```", output.partition("\nAssumptions")[0].strip(), "```")
            shutil.copytree(part.scratch / name, part.logs / name)
    if not part.settings.small:  # emulated records are not ranked
        part.run("compare", "paceline", "compare", "native", "torch")


def cpu_speed(part: Part, job: Sequence[object] | Benchmark, threads: int) -> float:
    flags = ("--threads", threads, "--precision", "fp32")
    if not isinstance(job, Benchmark):
        return float(part.train(f"{job[0]}-{threads}", *job, *flags)["samples_per_second"])
    rival = start_ours(part, job, flags)  # which spares the saving of a large model
    rival.ask("train", patience(part))
    kill([rival])
    return math.nan if rival.failed else rival.speed()


def cores(part: Part) -> None:
    (bert,) = benchmarks(replace(part.settings, benchmarks=["full"]))
    images = ("resnet", fashion(part)[0], "--model", "resnet20", "--val-fraction", 0.01)
    part.run("events", "paceline", "data", "generate", "events", "events.csv", "--events", "40k")
    jobs: dict[str, Sequence[object] | Benchmark] = {
        "TGN, 200 GENERATED events": ("tgn", "events.csv", "--batch", 200, "--steps", 100),
        "ResNet-20, 64 images": (*images, "--steps", 2 if part.settings.small else 20),
        "bert-base, 8 rows of 128 tokens": replace(bert, batch=8, block_steps=1),
    }
    counts = sorted({min(2**power, CORES) for power in range(CORES.bit_length() + 1)})
    rows = []
    for title, job in jobs.items():
        with part.attempt(title):
            speeds = [cpu_speed(part, job, count) for count in counts]
            rows.append((title, *(f"{s:,.1f} ({s / speeds[0]:.1f}x)" for s in speeds)))
    part.table(("samples/s in fp32, by threads", *map(str, counts)), rows)

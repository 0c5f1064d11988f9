"""ResNets beside torchvision, on one machine and across the test network."""

import os
import statistics
import uuid
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from contest import contest, precisions
from harness import BUILD, THREADS, Bench, peer_command, probe, run_json, skip
from ring import on_network

FASHION = Path("/usr/share/datasets/fashion-mnist")
CLASSES = 1000
# Of ResNet-50's direct convolutions and classifier for one image: thrice the forward pass's, less
# the gradient of the image itself. Winograd's method needs fewer.
OPERATIONS = 2 * (3 * 4_089_184_256 - 118_013_952)


def photos(bench: Bench) -> Path:
    """GENERATED JPEGs of ImageNet's usual size and weight, one for each class."""
    folder = bench.scratch / "photos"
    draw = np.random.default_rng(0)
    for number in range(0 if folder.exists() else CLASSES + 2):
        path = folder / ("train" if number < CLASSES else "val") / str(number % CLASSES) / "0.jpg"
        path.parent.mkdir(parents=True)
        noise = Image.fromarray(draw.integers(256, size=(150, 200, 3), dtype=np.uint8))
        noise.resize((500, 375)).save(path, quality=85)
    return folder


def command(data: Path, out: Path, *flags: object) -> tuple[object, ...]:
    return (
        BUILD / "paceline",
        "train",
        "resnet",
        data,
        *flags,
        "--out",
        out,
        "--overwrite",
        "--json",
    )


def resnet_speed(bench: Bench) -> None:
    """ResNet-50 on batches of 16 GENERATED images of 224 pixels."""
    forms = {"eager": (), "compiled": ("--compile",), "channels first": ("--channels-first",)}
    for precision in precisions():
        print(f"  {precision}")
        flags = (
            "--model",
            "resnet50",
            "--batch",
            16,
            "--steps",
            4,
            "--threads",
            THREADS,
            "--precision",
            precision,
        )
        result = contest(
            bench,
            command(photos(bench), bench.scratch / "resnet", *flags),
            ("torchvision_peer.py", *flags, "--classes", CLASSES),
            forms,
            most_memory=1,
        )
        result.show_against_ceiling(bench, OPERATIONS, 1.4)
    seconds = probe("convolutions")
    gain = seconds["onednn"] / seconds["ours"]
    bench.show("our fp32 convolutions over oneDNN's, in a whole pass", [gain], ".2f")


def resnet_quality(bench: Bench) -> None:
    """Fashion-MNIST with default flags, on two threads."""
    record = run_json(*command(FASHION, bench.scratch / "fashion", "--threads", THREADS))
    bench.show("test accuracy", [record["quality"]["test"]["accuracy"]], ".4f", least=0.92)
    bench.show("validation accuracy", [record["quality"]["val"]["accuracy"]], ".4f")
    bench.show("start to exit (s)", [record["seconds"]["total"]], ".0f", most=300)
    bench.show(
        f"speed in {record['settings']['precision']} (images/s)",
        [record["samples_per_second"]],
        ",.0f",
    )


def forecast_step(run: Path, *flags: object) -> float:
    """The step that `plan` foresees for two such hosts. TCP's headers leave 956 of 1,000 Mbit/s."""
    network = ("--sizes", 2, "--link", "956Mbit/s")
    plan = run_json(BUILD / "paceline", "plan", run, *network, *flags, "--json")
    return float(plan["forecasts"][0]["step_seconds"])


def check_forecast(bench: Bench, runs: Path, records: dict[str, list[Any]]) -> None:
    """The two hosts share a processor, so a host's step is also taken beside a busy neighbour."""
    two, idle = (
        [r["global_batch"] / r["samples_per_second"] for r in records[name]]
        for name in ("two", "idle")
    )
    alone = [forecast_step(runs / f"one-{i}") / step for i, step in enumerate(two)]
    beside = [
        forecast_step(runs / "one-0", "--step", a) / b for a, b in zip(idle, two, strict=True)
    ]
    bench.show("forecast step over measured, from one rank", alone, ".3f", least=0.9, most=1.1)
    bench.show("  from a rank beside a busy neighbour", beside, ".3f", least=0.9, most=1.1)


def scale(bench: Bench, model: str) -> None:
    launch = on_network("flat", "--hosts", "2", "--slots", "1", "--link", "1gbit")
    flags = ("--model", model, "--batch", 32, "--steps", 2, "--threads", 1, "--precision", "fp32")
    runs = bench.scratch / model
    ways = {
        "two": launch,
        "idle": lambda *words: launch("-x", "PACELINE_EXCHANGE=0", *words),
        "one": run_json,
    }
    records: dict[str, list[Any]] = {name: [] for name in ways}
    for number in range(bench.rounds):
        for name in ("two", "idle", "one") if number % 2 else ("one", "idle", "two"):
            records[name].append(
                ways[name](*command(photos(bench), runs / f"{name}-{number}", *flags))
            )
            for weights in runs.glob("*/*.safetensors"):
                weights.unlink()
    two, idle, one = ([r["samples_per_second"] for r in records[name]] for name in ways)
    steps = [record["step_seconds"] for record in records["two"]]
    print(f"  {model}")
    bench.show("two ranks (images/s)", two, ".2f")
    kept = [a / b for a, b in zip(two, idle, strict=True)]
    bench.show("kept, of two that exchange nothing", kept, ".1%", least=0.95)
    bench.show(
        "efficiency against one rank", [a / b / 2 for a, b in zip(two, one, strict=True)], ".1%"
    )
    bench.show(
        "exposed exchange, and waiting for the other",
        [s["exchange"] / sum(s.values()) for s in steps],
        ".1%",
    )
    check_forecast(bench, runs, records)

    script = (*peer_command("torchvision_peer.py"), *flags, "--classes", CLASSES)
    gloo = launch(*script, "--store", bench.scratch / uuid.uuid4().hex)
    bench.show("DDP on Gloo, two ranks (images/s)", [2 * gloo["samples_per_second"]], ".2f")
    bench.show("DDP keeps, of two that exchange nothing", gloo["kept"], ".1%")
    single = run_json(*script)["samples_per_second"]
    bench.show("DDP's efficiency against one rank", [gloo["samples_per_second"] / single], ".1%")
    bench.show(
        "speed-up over DDP, which is eager",
        [statistics.median(two) / 2 / gloo["samples_per_second"]],
        ".2f",
    )
    page = BUILD / f"scaling-{model}.html"
    run_json(
        BUILD / "paceline",
        "compare",
        *runs.glob("one-*"),
        *runs.glob("two-*"),
        "--html",
        page,
        "--json",
    )
    print(f"  the scaling curve is in {page}")


def scaling(bench: Bench) -> None:
    """Two single-thread ranks on two hosts of the test network at 1 Gbit/s, batch 32 each."""
    if os.geteuid() != 0:
        skip("the test network needs root")
        return
    for model in ("resnet50", "resnet101"):
        scale(bench, model)

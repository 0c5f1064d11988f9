"""paceline bench --engine torch on the processor, beside the native engine: check_twins.py PACELINE

No GPU is needed. PyTorch's "meta" device, which has shapes and no values, refuses a step that mixes
the device's tensors with the host's.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import torch

PACKAGE = Path(__file__).resolve().parents[2] / "python"
sys.path.insert(0, str(PACKAGE))
from paceline.twins._engine import Engine, workload_class  # noqa: E402
from paceline.twins._workload import Setup  # noqa: E402

PACELINE = Path(sys.argv[1]).resolve()
TORCH = ["--engine", "torch", "--python", sys.executable]


def paceline(*words, status=0, path=PACKAGE):
    environment = os.environ | {"PYTHONPATH": str(path), "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([PACELINE, *words], capture_output=True, text=True, env=environment)
    assert done.returncode == status, done.stderr
    return done.stderr if status else json.loads(done.stdout)


def check_records(suite):
    flags = ["bench", "--suite", suite, "--runs", "1", "--json", "--out"]
    native = paceline(*flags, f"{suite}/native")
    twins = paceline(*flags, f"{suite}/twins", *TORCH, "--device", "cpu")
    for ours, theirs in zip(native["runs"], twins["runs"], strict=True):
        assert ours.keys() == theirs.keys()
        for field in "status", "workload", "data", "parameters":
            assert ours[field] == theirs[field], (field, ours[field], theirs[field])
        assert theirs["settings"]["engine"] == "torch" and theirs["peak_bytes"] > 1e8
    rows = paceline("compare", suite, "--json")["rows"]
    assert len({row["workload"] for row in rows}) == len(rows) / 2 == len(native["runs"])
    print(f"{suite}: both engines pass {len(native['runs'])} checks, and are ranked together")


def check_messages():
    assert "--device cpu needs none" in paceline("bench", *TORCH, status=2)
    Path("torch.py").write_text("import absent_torch")
    missing = paceline("bench", *TORCH, status=2, path=f"{Path.cwd()}:{PACKAGE}")
    assert "absent_torch" in missing and ".[twins]" in missing, missing
    Path("torch.py").unlink()
    assert not Path("runs").exists()


def check_another_device():
    warnings.filterwarnings("ignore", ".*to a meta parameter")
    for name in "tgn-10", "resnet", "bert", "matrix", "memory":
        words = [PACELINE.parent / "tests/suite/write_inputs", "test", name]
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as inputs:
            request = json.loads(inputs.stdout.readline())["request"]
            setup = Setup.of(request, device=torch.device("meta"))
            workload = workload_class(request["kind"])(setup)
        for step in range(2):
            _, loss = workload.step(step, 1e-3)
            assert loss is None or loss.is_meta
    print("every twin steps on a device that is not the host")


def check_device_peak():
    """With a stand-in for CUDA: a first step borrows 900 bytes, and later ones 50."""
    held = [0]
    cuda = mock.Mock(
        max_memory_allocated=lambda _: max(held), reset_peak_memory_stats=lambda _: held.clear()
    )
    engine = Engine({"device": "cpu", "copy": 0})
    engine.on_gpu = True
    engine.workload = mock.Mock(step=lambda number, _: (1, held.append(50 if number else 900)))
    with mock.patch("torch.cuda", cuda):
        for first in range(2):
            engine.advance({"first": first, "rates": [0.1]})
        assert engine.peaks()["device_bytes"] == 50


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        check_records("test")
        check_records("test-full")
        check_messages()
        check_another_device()
        check_device_peak()

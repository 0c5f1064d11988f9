"""What the worker asks of a workload, and what the two classifiers share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from paceline.twins._draws import Integers, shuffled


@dataclass(frozen=True)
class Setup:
    data: Path
    val: Path
    model: Path  # a folder or file of weights; else an architecture's name, or empty
    size: int
    batch: int
    weight_decay: float
    seed: int
    device: torch.device
    bf16: bool = False  # in products; the weights keep `dtype`
    dtype: torch.dtype = torch.float32

    @staticmethod
    def of(request: Mapping[str, Any], **rest: Any) -> "Setup":
        paths = {key: Path(os.fsdecode(bytes(request[key]))) for key in ("data", "val", "model")}
        numbers = {key: request[key] for key in ("size", "batch", "weight_decay", "seed")}
        fields: dict[str, Any] = {**paths, **numbers, **rest}
        return Setup(**fields)

    def autocast(self) -> Any:
        kind = "cuda" if self.device.type == "cuda" else "cpu"
        return torch.autocast(kind, torch.bfloat16, enabled=self.bf16)

    @property
    def fused(self) -> bool:
        return self.device.type in ("cpu", "cuda")


class Workload(ABC):
    model: nn.Module | None = None
    epoch_steps = 0

    @abstractmethod
    def step(self, number: int, rate: float) -> tuple[int, Tensor | None]:
        """Starts step `number`, from 0, and gives its samples and their summed loss."""

    @abstractmethod
    def validate(self) -> float:
        """A model's score; for a microbenchmark, 1 if its results are exact."""


def set_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = rate


def groups(
    model: nn.Module, weight_decay: float, decays: Callable[[str, Tensor], bool]
) -> list[dict[str, Any]]:
    learnt = list(model.named_parameters())
    return [
        {"params": [p for n, p in learnt if decays(n, p)], "weight_decay": weight_decay},
        {"params": [p for n, p in learnt if not decays(n, p)], "weight_decay": 0},
    ]


class Classifier(Workload):
    """All samples lie on the device, the validation's last, so that no step waits for a copy."""

    model: nn.Module
    optimiser: torch.optim.Optimizer
    order_stream: int  # of Paceline's random numbers
    smoothing = 0.0
    clip: float | None = None

    def __init__(self, setup: Setup, labels: Integers, val_labels: Integers) -> None:
        self.setup, self.count = setup, len(labels)
        self.labels = torch.from_numpy(np.r_[labels, val_labels]).to(setup.device)
        self.epoch_steps = -(-self.count // setup.batch)
        self.epoch = -1

    @abstractmethod
    def logits(self, rows: Integers, placed: Tensor) -> Tensor:
        """Of some samples, whose numbers `placed` holds on the device."""

    def set_training(self, training: bool) -> None:
        """Transformers' own `train` may swap in kernels from the hub, which are other work."""
        nn.Module.train(self.model, training)

    def step(self, number: int, rate: float) -> tuple[int, Tensor]:
        epoch, step = divmod(number, self.epoch_steps)
        if epoch != self.epoch:
            self.epoch = epoch
            self.order = shuffled(self.setup.seed, self.order_stream, epoch, self.count)
            self.placed_order = torch.from_numpy(self.order).to(self.setup.device)
        batch = slice(step * self.setup.batch, (step + 1) * self.setup.batch)
        rows, placed = self.order[batch], self.placed_order[batch]
        with self.setup.autocast():
            loss = nn.functional.cross_entropy(
                self.logits(rows, placed), self.labels[placed], label_smoothing=self.smoothing
            )
        loss.backward()
        if self.clip:
            nn.utils.clip_grad_norm_(self.model.parameters(), self.clip)
        set_rate(self.optimiser, rate)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return len(rows), loss.detach() * len(rows)

    @torch.no_grad()
    def validate(self) -> float:
        self.set_training(False)
        right = self.labels.new_zeros(())
        for first in range(self.count, len(self.labels), self.setup.batch):
            end = min(first + self.setup.batch, len(self.labels))
            placed = torch.arange(first, end, device=self.setup.device)
            with self.setup.autocast():
                logits = self.logits(np.arange(first, end), placed)
            right += (logits.argmax(1) == self.labels[first:end]).sum()
        self.set_training(True)
        return int(right) / (len(self.labels) - self.count)

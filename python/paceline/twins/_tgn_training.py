"""The PyTorch TGN as a workload."""

import json

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

from paceline.twins._workload import Setup, Workload, set_rate
from paceline.twins.tgn import Log, Settings, TorchTGN, average_precision

EVENT = np.dtype([("source", "u4"), ("destination", "u4"), ("time", "i8")])


def read_log(setup: Setup) -> Log:
    """The events as Paceline's reader has numbered, split and scaled them."""
    with safe_open(setup.data, "numpy") as file:
        facts = json.loads(file.metadata()["paceline_twin_events"])
        arrays = {name: file.get_tensor(name).ravel() for name in facts["crc32"]}
    events = arrays["events"].view(EVENT)
    features = arrays.get("features", np.zeros(0, np.uint8)).view(np.float32)
    features = features.reshape(len(events), len(features) // len(events))
    log = Log(
        events["source"].astype(np.int64),
        events["destination"].astype(np.int64),
        (events["time"] - events["time"][0]) * facts["seconds_per_tick"],
        torch.tensor(features).to(setup.device, setup.dtype),
    )
    log.train_end, log.val_end = facts["train_end"], facts["val_end"]
    return log


class Training(Workload):
    model: TorchTGN

    def __init__(self, setup: Setup) -> None:
        self.setup, self.log = setup, read_log(setup)
        self.model = TorchTGN(Settings(batch=setup.batch, seed=setup.seed), self.log)
        if setup.model.name:
            self.model.load_state_dict(load_file(setup.model))
        self.optimiser = torch.optim.Adam(self.model.parameters(), fused=setup.fused)
        self.batches = list(self.model.batches(0, self.log.train_end))
        self.epoch_steps = len(self.batches)

    def step(self, number: int, rate: float) -> tuple[int, Tensor]:
        epoch, step = divmod(number, self.epoch_steps)
        if step == 0:
            self.model.rewind()
        events = self.batches[step]
        with self.setup.autocast():
            loss, _ = self.model.losses(events, epoch, number + 1)
        loss.backward()
        with self.setup.autocast():
            self.model.take_in(int(events[-1]) + 1)
        set_rate(self.optimiser, rate)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return len(events), loss.detach() * len(events)

    def validate(self) -> float:
        with self.setup.autocast():
            return average_precision(self.model.score(self.log.train_end, self.log.val_end))

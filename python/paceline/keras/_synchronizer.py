"""Gives every rank the same weights to start from, and the same metrics to decide by."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np

from paceline._errors import MismatchError
from paceline.keras._optimizer import is_distributed
from paceline.ring import world


def broadcast_weights(
    model: keras.Model, optimizer: keras.optimizers.Optimizer | None = None
) -> None:
    """Copies rank 0's weights to all ranks, with the state of `optimizer` or of the model's own."""
    if not model.weights:
        raise ValueError("the model has no weights yet; give it an Input, or call it on a batch")
    _broadcast(model.weights)
    optimizer = optimizer or getattr(model, "optimizer", None)
    if optimizer is not None:
        # Only a rank that has loaded a checkpoint may have the optimizer's moments so far.
        if world().allreduce(int(optimizer.built), "max") and not optimizer.built:
            optimizer.build(model.trainable_variables)
        _broadcast(optimizer.variables)


def average_metrics(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """The mean over the ranks of each number or array. Every rank counts the same."""
    ring = world()
    values = {name: np.asarray(metrics[name], np.float64) for name in sorted(metrics)}
    digests = ring.allgather(hashlib.sha256(repr(list(values)).encode()).digest())
    if (digests != digests[0]).any():
        raise MismatchError(f"the ranks' metrics differ; rank {ring.rank} has {list(values)}")
    means = {name: ring.allreduce(value, "mean") for name, value in values.items()}
    return {name: means[name] if means[name].ndim else float(means[name]) for name in metrics}


class Synchronizer(keras.callbacks.Callback):
    """Broadcasts the weights as `fit` begins, and averages each epoch's metrics.

    Put it first among the callbacks, so that the others see the averages.
    """

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        optimizer = self.model.optimizer
        inner = getattr(optimizer, "inner_optimizer", None)
        # A model with its own train_step may keep its optimizers elsewhere.
        is_stock = type(self.model).train_step is keras.Model.train_step
        if is_stock and not is_distributed(optimizer) and not is_distributed(inner):
            raise ValueError(
                "each rank would train alone; compile with paceline.keras.distribute(optimizer)"
            )
        broadcast_weights(self.model)

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        if logs is not None:
            logs.update(average_metrics(logs))
        # Batch normalisation's statistics follow each rank's own data.
        _broadcast(self.model.non_trainable_weights)


def _broadcast(variables: Sequence[Any]) -> None:
    for variable in variables:
        variable.assign(world().broadcast(variable.numpy()))

"""Averages an optimizer's gradients over the ranks, in one call a step."""

import hashlib
import inspect
from collections.abc import Sequence
from typing import Any, TypeVar

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from paceline._errors import MismatchError
from paceline.ring import world

_Optimizer = TypeVar("_Optimizer", bound=keras.optimizers.Optimizer)


def distribute(optimizer: _Optimizer, *, bf16_wire: bool = False) -> _Optimizer:
    """Makes `optimizer` average gradients over the ranks before all else, and returns it.

    It keeps its class and its configuration, so a saved model knows nothing of Paceline. With
    `bf16_wire`, float32 gradients travel between hosts, and are rounded, as bfloat16.
    """
    if keras.backend.backend() != "tensorflow":
        raise NotImplementedError(
            f"paceline.keras does not run on {keras.backend.backend()}; "
            "set KERAS_BACKEND=tensorflow"
        )
    if not isinstance(optimizer, keras.optimizers.Optimizer):
        raise TypeError(f"distribute takes a Keras optimizer such as Adam(), not {optimizer!r}")
    if is_distributed(optimizer) or is_distributed(getattr(optimizer, "inner_optimizer", None)):
        raise ValueError("the optimizer, or the one within it, is distributed already")
    optimizer.apply = _AveragingApply(optimizer, bf16_wire)
    return optimizer


def is_distributed(optimizer: object) -> bool:
    return isinstance(getattr(optimizer, "apply", None), _AveragingApply)


class _AveragingApply:
    """Stands in for an optimizer's `apply`, through which `fit` and `apply_gradients` go."""

    def __init__(self, optimizer: keras.optimizers.Optimizer, bf16_wire: bool) -> None:
        self._optimizer, self._apply = optimizer, optimizer.apply
        self._bf16_wire = bf16_wire
        self._ring = world()
        self._began = False

    @tf.autograph.experimental.do_not_convert
    def __call__(self, grads: Sequence[Any], trainable_variables: Any = None) -> None:
        _refuse_setting()
        gradients = list(grads)
        if trainable_variables is not None:
            trainable_variables = list(trainable_variables)
        variables = trainable_variables or self._optimizer._trainable_variables
        if not gradients:
            return
        if len(gradients) != len(variables):
            raise ValueError(
                f"there are {len(gradients)} gradients for {len(variables)} variables; "
                "pass the variables too, one for each gradient"
            )
        averages = self._average(gradients, variables)
        # Weight decay needs no gradient, and must not overtake the check of the starting weights.
        with tf.control_dependencies([average for average in averages if average is not None]):
            self._apply(averages, trainable_variables)

    def _average(self, gradients: list[Any], variables: Sequence[Any]) -> list[Any]:
        """A missing gradient counts as zero, and stays missing if no rank has it."""
        present = np.array([gradient is not None for gradient in gradients])
        sizes = [int(np.prod(variable.shape)) for variable in variables]
        dtype = "float64" if any(v.dtype == "float64" for v in variables) else "float32"
        pieces = [
            tf.zeros(size, dtype) if gradient is None else _flatten(gradient, dtype)
            for gradient, size in zip(gradients, sizes, strict=True)
        ]
        # The buffer ends with which gradients this rank has, and then which it lacks.
        fused = tf.concat([*pieces, np.concatenate([present, ~present]).astype(dtype)], 0)
        if tf.executing_eagerly():
            fused = self._exchange(fused.numpy(), variables)
            present = fused[sum(sizes) :][: len(sizes)] > 0
        else:
            fused = tf.numpy_function(
                lambda array: _check_presence(self._exchange(array, variables), variables),
                [fused],
                fused.dtype,
            )
        pieces = tf.split(fused, [*sizes, 2 * len(sizes)])[:-1]
        return [
            tf.cast(tf.reshape(piece, variable.shape), variable.dtype) if wanted else None
            for piece, variable, wanted in zip(pieces, variables, present, strict=True)
        ]

    def _exchange(self, fused: NDArray[Any], variables: Sequence[Any]) -> NDArray[Any]:
        if not self._began:
            self._check_start(variables)
            self._began = True
        return self._ring.allreduce(fused, "mean", bf16_wire=self._bf16_wire)

    def _check_start(self, variables: Sequence[Any]) -> None:
        """The first gradients are computed by now, so it is too late to synchronise."""
        state = self._optimizer.variables
        digests = self._ring.allgather([_digest(variables), _digest(state)])
        for column, what in enumerate(["weights", "optimizer state"]):
            if (others := np.flatnonzero(digests[:, column] != digests[0, column])).size:
                raise MismatchError(
                    f"ranks 0 and {others[0]} start from different {what}; build the model, and "
                    "give fit a paceline.keras.Synchronizer() or call "
                    "paceline.keras.broadcast_weights(model, optimizer)"
                )


def _flatten(gradient: Any, dtype: str) -> Any:
    """Sparse gradients become dense here."""
    return tf.cast(tf.reshape(tf.convert_to_tensor(gradient), [-1]), dtype)


def _digest(variables: Sequence[Any]) -> bytes:
    digest = hashlib.sha256()
    for variable in variables:
        digest.update(variable.numpy().tobytes())
    return digest.digest()


def _check_presence(fused: NDArray[Any], variables: Sequence[Any]) -> NDArray[Any]:
    """A traced step has settled which variables it updates, so the ranks must agree on them."""
    some_have, some_lack = fused[-2 * len(variables) :].reshape(2, -1) > 0
    if (disputed := np.flatnonzero(some_have & some_lack)).size:
        variable = variables[disputed[0]]
        raise MismatchError(
            f"only some ranks have a gradient for {getattr(variable, 'path', variable.name)}; "
            "give the others zeros, or run the step eagerly"
        )
    return fused


def _refuse_setting() -> None:
    if tf.__internal__.get_enclosing_xla_context() is not None:
        raise ValueError(
            "XLA cannot compile the exchange of gradients; pass jit_compile=False to compile(), or "
            "apply the gradients outside the function that XLA compiles"
        )
    if tf.distribute.get_strategy().num_replicas_in_sync > 1:
        raise ValueError("Paceline does not run under tf.distribute; start a rank for each device")
    if _is_within_loss_scaling():
        raise ValueError(
            "a LossScaleOptimizer, which compile() adds for mixed_float16, would skip steps on "
            "some ranks only; use distribute(keras.optimizers.LossScaleOptimizer(optimizer))"
        )


def _is_within_loss_scaling() -> bool:
    """An optimizer has no link to one that wraps it, so only the callers can tell."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        caller = frame.f_locals.get("self") if frame.f_code.co_name == "apply" else None
        if isinstance(caller, keras.optimizers.LossScaleOptimizer) and not is_distributed(caller):
            return True
    return False

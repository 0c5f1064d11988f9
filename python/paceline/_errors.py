"""The statuses of paceline/status.h as exceptions."""

import ctypes
import warnings
from collections.abc import Callable
from typing import Any


class Error(RuntimeError):
    """Paceline could not do what was asked. The message says why."""

    __module__ = "paceline"


class InputError(Error, ValueError):
    """A file or a table is missing, damaged or ambiguous, or its events are too old."""

    __module__ = "paceline"


class MissedError(Error):
    """Training missed its target, a comparison its gate, or a plan its limits."""

    __module__ = "paceline"

    report: object = None  # what `compare` or `plan` would have returned


class MismatchError(Error):
    """The ranks made different calls. Nothing was written, and the ring can be used again."""

    __module__ = "paceline"


class StallError(Error):
    """Another rank stalled or left, and the ring is dead: end the job."""

    __module__ = "paceline"


class BaselineWarning(UserWarning):
    """A trained model does not beat one of its baselines."""

    __module__ = "paceline"


_MESSAGE_BYTES = 1024
_BY_STATUS: dict[int, type[Exception]] = {
    1: ValueError,
    2: InputError,
    4: MemoryError,
    6: MissedError,
    9: MismatchError,
    10: StallError,
}


def checked(function: Callable[..., int], *arguments: object) -> None:
    """Calls a C function whose last parameter is a pace_error, and raises what it reports."""
    message = ctypes.create_string_buffer(_MESSAGE_BYTES)
    if status := function(*arguments, message):
        raise _BY_STATUS.get(status, Error)(message.value.decode(errors="replace"))


def warn_of_baselines(record: dict[str, Any], stacklevel: int) -> None:
    """Passes on the warning in a training run's record. `stacklevel` counts from the caller."""
    for text in record.get("warnings", ()):
        warnings.warn(text, BaselineWarning, stacklevel=stacklevel + 1)

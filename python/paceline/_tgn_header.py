"""The declarations of paceline/train.h, live.h and frame.h that the TGN uses, and the means to
make any call.

tests/python/test_headers.py checks them against the headers.
"""

import ctypes
import functools
import logging
import os
import threading
from collections.abc import Iterable, Sequence
from ctypes import (
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from typing import Any

from paceline import _library
from paceline._errors import checked

OFF = -1
PRECISIONS = ("auto", "fp32", "bf16", "tf32")
MESSAGES = ("auto", "mean", "last")
NEGATIVES = ("auto", "random", "mixed")
PROTOCOLS = ("paceline", "dyglib")
KINDS = ("any", "source", "destination")

_Note = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
_Progress = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p)
Opener = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)


class Monitor(ctypes.Structure):
    _fields_ = (("note", _Note), ("progress", _Progress), ("context", c_void_p))


class Options(ctypes.Structure):
    """Knows its own size, takes text as `str`, and leaves at its default what is None."""

    def __init__(self, **values: Any) -> None:
        super().__init__(size=ctypes.sizeof(self))
        for name, value in values.items():
            if isinstance(value, ctypes.Structure):
                setattr(self, name, ctypes.pointer(value))
            elif isinstance(value, str):
                setattr(self, name, value.encode(errors="surrogateescape"))
            elif value is not None:
                setattr(self, name, value)


def place(name: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise ValueError(f"{name} can be {', '.join(choices)}; not {value!r}")
    return choices.index(value)


def or_off(value: float | None) -> float | None:
    return OFF if value == 0 else value


def path(value: str | os.PathLike[str] | None) -> str | None:
    return None if value is None else os.fsdecode(value)


def strings(values: Iterable[str | os.PathLike[str]]) -> Any:
    """A list that ends with NULL, or None for an empty one."""
    encoded = [os.fsencode(value) for value in values]
    return (c_char_p * (len(encoded) + 1))(*encoded) if encoded else None


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class EventsOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        *fields(c_char_p, "source destination time time_unit date_order features ignore label"),
        *fields(c_bool, "bipartite shared_ids"),
        *fields(c_double, "val_fraction test_fraction"),
        ("decimal", c_char_p),
        *fields(c_bool, "skip_blank as_written"),
        ("encoding", c_char_p),
    )


class TrainOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        ("out", c_char_p),
        *fields(c_int64, "batch epochs steps patience"),
        *fields(c_double, "target learning_rate"),
        ("seed", c_uint64),
        ("threads", c_int64),
        ("precision", c_int),
        *fields(c_bool, "resume overwrite"),
        ("checkpoint_seconds", c_double),
        ("system", c_char_p),
        ("price", c_double),
        ("monitor", POINTER(Monitor)),
        ("alone", c_bool),
        ("rank", POINTER(c_int)),
        ("device", c_char_p),
        ("eval_steps", c_int64),
    )


class TgnOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        *fields(c_int64, "memory_width time_width embedding_width neighbours heads"),
        ("dropout", c_double),
        ("no_pair_history", c_bool),
        ("events", POINTER(EventsOptions)),
        *fields(c_char_p, "node_features from_"),
        *fields(c_int, "messages protocol"),
        *fields(c_char_p, "cache state_dir"),
        ("no_scores", c_bool),
        ("max_gap", c_char_p),
        ("allow_repeats", c_bool),
        ("negatives", c_int),
        ("label_delay", c_char_p),
    )


class LiveOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        ("state", c_char_p),
        ("fresh", c_bool),
        *fields(c_char_p, "save_to node_features"),
        *fields(c_int64, "batch threads"),
        ("precision", c_int),
        ("state_dir", c_char_p),
        ("monitor", POINTER(Monitor)),
        *fields(c_bool, "will_save overwrite"),
        *fields(c_char_p, "max_gap decimal"),
        *fields(c_bool, "skip_blank as_written"),
        *fields(c_char_p, "encoding max_lateness"),
    )


class List(Options):
    _fields_ = (
        ("size", c_size_t),
        ("data", c_char_p),
        *fields(POINTER(c_char_p), "destinations sources"),
        ("count", c_size_t),
    )


class Request(Options):
    _fields_ = (
        ("size", c_size_t),
        ("data", c_char_p),
        ("events", POINTER(EventsOptions)),
        ("no_update", c_bool),
        ("nodes", POINTER(c_char_p)),
        ("node_count", c_size_t),
        ("at", c_char_p),
        ("top", c_int64),
        ("unmet", c_bool),
        ("kind", c_int),
        *fields(c_bool, "allow_repeats no_rollback"),
        *fields(POINTER(List), "candidates exclude"),
        ("exact", c_bool),
    )


class EvaluateOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        *fields(c_char_p, "data node_features"),
        ("validation", c_bool),
        *fields(c_int64, "ranked threads"),
        ("state_dir", c_char_p),
        ("json", c_bool),
        ("monitor", POINTER(Monitor)),
        *fields(c_char_p, "encoding state max_gap"),
    )


class Table(ctypes.Structure):
    _fields_ = (
        *fields(c_int64, "rows text_columns number_columns whole_columns"),
        *fields(POINTER(c_char_p), "names texts"),
        ("numbers", POINTER(c_float)),
    )


OUT = POINTER(c_void_p)
_ANSWER = (c_int, POINTER(POINTER(Table)), c_void_p, POINTER(Request), c_char_p)
FUNCTIONS: _library.Signatures = {
    "pace_train_tgn": (c_int, OUT, c_char_p, POINTER(TrainOptions), POINTER(TgnOptions), c_char_p),
    "pace_frame_create": (c_int, OUT, c_char_p, Opener, c_void_p, c_char_p),
    "pace_frame_path": (c_char_p, c_void_p),
    "pace_frame_free": (None, c_void_p),
    "pace_run_free": (None, c_void_p),
    "pace_text_free": (None, c_void_p),
    "pace_is_tgn_run": (c_bool, c_char_p),
    "pace_live_open": (c_int, OUT, c_char_p, POINTER(LiveOptions), c_char_p),
    "pace_live_set_max_gap": (c_int, c_void_p, c_char_p, c_char_p),
    "pace_live_free": (None, c_void_p),
    "pace_live_save_run": (c_int, c_void_p, c_char_p, c_bool, c_char_p),
    "pace_live_events": (c_int64, c_void_p),
    "pace_live_predict": _ANSWER,
    "pace_live_label": (c_int, c_void_p, POINTER(Request), c_char_p),
    "pace_live_recommend": _ANSWER,
    "pace_live_embed": _ANSWER,
    "pace_live_table_free": (None, POINTER(Table)),
    "pace_evaluate_tgn": (c_int, OUT, c_char_p, POINTER(EvaluateOptions), c_char_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    return _library.load("paceline", FUNCTIONS)


class Caller:
    """Makes one call at a time, on a thread of its own.

    Python handles Ctrl-C only between the instructions of its main thread. That thread therefore
    only waits, and has the progress callback end the call.
    """

    def __init__(self, declared: ctypes.CDLL | None = None) -> None:
        self._library = declared or library()
        stop = self._stop = threading.Event()
        self._turn = threading.Lock()
        log = logging.getLogger("paceline")
        self.monitor = Monitor(
            _Note(lambda _, line: log.info("%s", line.decode(errors="replace"))),
            _Progress(lambda _, progress: not stop.is_set()),
        )

    def __call__(self, name: str, *arguments: object) -> None:
        function = getattr(self._library, f"pace_{name}")
        failures: list[Exception] = []
        done = threading.Event()

        def work() -> None:
            try:
                checked(function, *arguments)
            except Exception as failure:
                failures.append(failure)
            finally:
                done.set()

        with self._turn:
            self._stop.clear()
            threading.Thread(target=work, name="paceline").start()
            interruption = self._wait(done)
        if interruption or failures:
            raise interruption or failures[0]

    def text(self, name: str, *arguments: object) -> str:
        """Makes a call whose first parameter gets a text, which is empty for NULL."""
        text = c_void_p()
        try:
            self(name, ctypes.byref(text), *arguments)
            return ctypes.string_at(text).decode(errors="surrogateescape") if text else ""
        finally:
            library().pace_text_free(text)

    def _wait(self, done: threading.Event) -> BaseException | None:
        """Outlasts the call whatever happens, since the call uses memory that the caller owns."""
        interruption = None
        while not done.is_set():
            try:
                done.wait(0.1)
            except BaseException as caught:
                interruption = caught
                self._stop.set()
        return interruption

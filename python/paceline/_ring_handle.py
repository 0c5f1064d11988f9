"""The lives of a pace_ring and its requests: waiting, closing, forks and the end of the process."""

import atexit
import ctypes
import os
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from typing import Generic, TypeVar

from paceline._errors import Error, checked
from paceline._ring_header import Call, Options, library

_Result = TypeVar("_Result", covariant=True)
_Output = TypeVar("_Output")

# Seconds of polling without sleep, and the longest sleep after that.
_RESTLESS, _LONGEST_SLEEP = 200e-6, 1e-3

_open_handles: set["Handle"] = set()
_mpi_process: int | None = None


def _refuse_forked() -> None:
    if _mpi_process not in (None, os.getpid()):
        raise Error(
            "a forked process, such as a DataLoader worker, cannot use a ring; "
            "make the call in the rank's own process"
        )


class Request(Generic[_Result]):
    """A started call. Leave its arrays alone until `wait` returns."""

    def __init__(self, handle: "Handle", result: _Result, source: object) -> None:
        self._handle = handle
        self._pointer = ctypes.c_void_p()
        self._result = result
        self._source = source  # the library reads it until the call ends
        self._error: Exception | None = None
        self._lock = threading.Lock()

    def done(self) -> bool:
        """Whether `wait` would return at once."""
        _refuse_forked()
        if not self._lock.acquire(blocking=False):
            return False
        try:
            if self._pointer and library().pace_ring_test(self._pointer):
                self._collect()
            return not self._pointer
        finally:
            self._lock.release()

    def wait(self) -> _Result:
        """The call's result, or its error. Any thread may wait, and more than once."""
        _refuse_forked()
        # Signal handlers run on the main thread, and only between calls into C, so it polls.
        if threading.current_thread() is threading.main_thread():
            began = time.monotonic()
            while not self.done():
                waited = time.monotonic() - began
                if waited < _RESTLESS:
                    os.sched_yield()
                else:
                    time.sleep(min(waited / 16, _LONGEST_SLEEP))
        self._finish()
        if self._error:
            raise self._error
        return self._result

    def _finish(self) -> None:
        with self._lock:
            if self._pointer:
                self._collect()

    def _collect(self) -> None:
        pointer, self._pointer = self._pointer, ctypes.c_void_p()
        try:
            checked(library().pace_ring_wait, pointer)
        except (Error, ValueError, MemoryError) as error:
            self._error = error
        self._handle.pending.discard(self)


class Handle:
    """An open pace_ring."""

    def __init__(self, pointer: ctypes.c_void_p) -> None:
        self.pending: set[Request[object]] = set()
        self.rank: int = library().pace_ring_rank(pointer)
        self.size: int = library().pace_ring_size(pointer)
        self.local_rank: int = library().pace_ring_local_rank(pointer)
        self.local_size: int = library().pace_ring_local_size(pointer)
        self._pointer = pointer
        self._lock = threading.Lock()
        self._closer: threading.Thread | None = None
        self._last_requests: list[Request[object]] = []
        _open_handles.add(self)

    @classmethod
    def open(cls, options: Options) -> "Handle":
        global _mpi_process
        _refuse_forked()
        pointer = ctypes.c_void_p()
        checked(library().pace_ring_open, pointer, options)
        _mpi_process = os.getpid()
        handle = cls(pointer)
        if handle.rank == 0 and (doubt := library().pace_ring_probe_doubt(pointer)):
            warnings.warn(doubt.decode(), RuntimeWarning, stacklevel=3)
        return handle

    def open_subset(self, ranks: Sequence[int]) -> "Handle":
        _refuse_forked()
        pointer, members = ctypes.c_void_p(), (ctypes.c_int * len(ranks))(*ranks)
        with self._lock:
            self._refuse_closed()
            checked(library().pace_ring_open_subset, pointer, self._pointer, members, len(ranks))
        return Handle(pointer)

    def start(self, call: Call, result: _Output, source: object) -> Request[_Output]:
        _refuse_forked()
        request = Request(self, result, source)
        with self._lock:
            self._refuse_closed()
            self.pending.add(request)
            checked(library().pace_ring_start, request._pointer, self._pointer, call)
        return request

    def begin_closing(self) -> None:
        """Closing waits for the other ranks, so it gets a thread that the process can leave."""
        if _mpi_process != os.getpid():
            return
        with self._lock:
            if self._closer:
                return
            # Held here: a thread that frees a tensor as the interpreter ends aborts the process.
            self._last_requests = list(self.pending)
            self._closer = threading.Thread(target=self._close, name="paceline-close", daemon=True)
            try:
                self._closer.start()
            except RuntimeError:  # some releases of Python 3.12 start no thread at exit
                self._close()

    def await_closing(self) -> None:
        if self._closer and self._closer.is_alive():
            self._closer.join()
        self._last_requests = []
        _open_handles.discard(self)

    def _close(self) -> None:
        for request in self._last_requests:
            request._finish()
        library().pace_ring_close(self._pointer)

    def _refuse_closed(self) -> None:
        if self._closer:
            raise ValueError("the ring is closed")


def _is_dying() -> bool:
    """Whether an exception reached the top of a script; consoles and pytest record others too."""
    trace = getattr(sys, "last_traceback", None)
    return trace is not None and trace.tb_frame.f_back is None and not hasattr(sys, "ps1")


@atexit.register
def close_at_exit() -> None:
    """Tells the other ranks that this one has left, or they would wait for its next call for ever.

    A rank that dies of an exception waits for no one, since the launcher then ends the job.
    """
    handles = list(_open_handles)
    if _is_dying():
        # Calls may still be moving, so their arrays must outlive the interpreter.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(handles))
        return
    # All at once, since each other rank may be waiting in any of them.
    for handle in handles:
        handle.begin_closing()
    for handle in handles:
        handle.await_closing()

"""A started call as PyTorch's Work and Future."""

import atexit
import queue
import threading
import time
import weakref
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from paceline._ring_handle import close_at_exit
from paceline.ring import Request

_POLL_SECONDS, _EXIT_SECONDS = 1e-3, 1.0


class Courier:
    """A thread that completes one ring's futures, in the order of their calls."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="paceline-futures", daemon=True)
        self._thread.start()
        _couriers.add(self)

    def submit(self, job: Callable[[], None]) -> None:
        if self._thread.is_alive():
            self._jobs.put(job)
        else:
            job()

    def stop(self) -> None:
        """A thread that is within PyTorch as the interpreter ends aborts the process."""
        self._jobs.put(None)
        self._thread.join(_EXIT_SECONDS)

    def _serve(self) -> None:
        for job in iter(self._jobs.get, None):
            job()
            del job  # it holds the call's tensors


_couriers: weakref.WeakSet[Courier] = weakref.WeakSet()


@atexit.register
def _stop_couriers() -> None:
    close_at_exit()
    for courier in list(_couriers):
        courier.stop()


class Work(dist.Work):
    """Gives `value` once `request` has ended and `store` has put its result in the tensors."""

    def __init__(
        self,
        courier: Courier,
        request: Request[object],
        store: Callable[[], None] | None,
        value: Any,
    ) -> None:
        super().__init__()
        self._courier, self._request, self._store, self._value = courier, request, store, value
        self._lock = threading.Lock()

    def wait(self, timeout: timedelta | None = None) -> bool:
        if timeout:
            limit = time.monotonic() + timeout.total_seconds()
            while not self._request.done():
                if time.monotonic() > limit:
                    raise TimeoutError(f"the call did not end within {timeout}; it goes on")
                time.sleep(_POLL_SECONDS)
        self._request.wait()
        with self._lock:
            if self._store:
                self._store()
            self._store = None
        return True

    def is_completed(self) -> bool:
        return self._request.done() and self.wait()

    def result(self) -> Any:
        self.wait()
        return self._value

    def get_future(self) -> torch.futures.Future[Any]:
        # To DDP's C++ side, set_exception would look like a result; an error in `then` does not.
        turn: torch.futures.Future[None] = torch.futures.Future()
        future = turn.then(lambda _: self.result())
        self._courier.submit(lambda: turn.set_result(None))
        return future

"""Collectives on NumPy arrays, over MPI. All ranks make the same calls in the same order."""

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paceline._ring_handle import Handle, Request
from paceline._ring_header import BFLOAT16, BYTE, OPS, TYPES, Call, Collective, Options

__all__ = ["Op", "Request", "Ring", "world"]

Op = Literal["sum", "mean", "min", "max"]
_Array = NDArray[Any]


class Ring:
    """All ranks of the job, which open it together. It starts MPI if that is not running.

    `topology` is a file that states the network's shape, and `deadline` is the seconds without
    progress after which a stalled rank is named. They default to $PACELINE_TOPOLOGY, else a probe,
    and to $PACELINE_DEADLINE, else none.
    """

    def __init__(
        self, *, topology: str | os.PathLike[str] | None = None, deadline: float | None = None
    ) -> None:
        self._handle = Handle.open(
            Options(
                size=ctypes.sizeof(Options),
                topology=None if topology is None else os.fsencode(topology),
                deadline=deadline or 0,
                spare_cores=True,
            )
        )

    @property
    def rank(self) -> int:
        return self._handle.rank

    @property
    def size(self) -> int:
        return self._handle.size

    @property
    def local_rank(self) -> int:
        """The rank among those of this host, for choosing a device."""
        return self._handle.local_rank

    @property
    def local_size(self) -> int:
        return self._handle.local_size

    def subset(self, ranks: Sequence[int]) -> "Ring":
        """A ring of these ranks, in this order, without another probe. Only they call this."""
        ring = Ring.__new__(Ring)
        ring._handle = self._handle.open_subset(ranks)
        return ring

    def close(self) -> None:
        """Finishes started calls, and waits for the other ranks unless an exception is active."""
        self._handle.begin_closing()
        if sys.exc_info()[0] is None:
            self._handle.await_closing()

    def __enter__(self) -> "Ring":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def allreduce(
        self,
        array: ArrayLike,
        op: Op = "sum",
        *,
        out: _Array | None = None,
        bf16_wire: bool = False,
    ) -> _Array:
        """Reduces over the ranks, element by element. `out=array` works in place.

        With `bf16_wire`, float32 travels between hosts, and is rounded, as bfloat16.
        """
        return self.start_allreduce(array, op, out=out, bf16_wire=bf16_wire).wait()

    def reduce_scatter(
        self, array: ArrayLike, op: Op = "sum", *, out: _Array | None = None
    ) -> _Array:
        """`allreduce(array)[rank]`, of an array with a row for each rank."""
        return self.start_reduce_scatter(array, op, out=out).wait()

    def allgather(self, array: ArrayLike, *, out: _Array | None = None) -> _Array:
        """Every rank's array, stacked along a new first axis."""
        return self.start_allgather(array, out=out).wait()

    def broadcast(self, array: ArrayLike, root: int = 0, *, out: _Array | None = None) -> _Array:
        """The root's array. The other ranks pass one of the same shape and type."""
        return self.start_broadcast(array, root, out=out).wait()

    def barrier(self) -> None:
        self.start_barrier().wait()

    def start_allreduce(
        self,
        array: ArrayLike,
        op: Op = "sum",
        *,
        out: _Array | None = None,
        bf16_wire: bool = False,
    ) -> Request[_Array]:
        source = _readable(array)
        out = _writable(out, source.shape, source.dtype)
        fields = _reduction(source, op)
        return self._start(
            Collective.ALLREDUCE, source, out, count=out.size, bf16_wire=bf16_wire, **fields
        )

    def start_reduce_scatter(
        self, array: ArrayLike, op: Op = "sum", *, out: _Array | None = None
    ) -> Request[_Array]:
        source = _readable(array)
        if source.shape[:1] != (self.size,):
            raise ValueError(
                f"reduce_scatter needs a row for each of {self.size} ranks, "
                f"but the array's shape is {source.shape}"
            )
        out = _writable(out, source.shape[1:], source.dtype)
        fields = _reduction(source, op)
        return self._start(Collective.REDUCE_SCATTER, source, out, count=out.size, **fields)

    def start_allgather(self, array: ArrayLike, *, out: _Array | None = None) -> Request[_Array]:
        source = _readable(array)
        out = _writable(out, (self.size, *source.shape), source.dtype)
        return self._start(Collective.ALLGATHER, source, out, **_cargo(source))

    def start_broadcast(
        self, array: ArrayLike, root: int = 0, *, out: _Array | None = None
    ) -> Request[_Array]:
        source = _readable(array)
        out = _writable(out, source.shape, source.dtype)
        if root == self.rank and out is not source:
            np.copyto(out, source)
        return self._start(Collective.BROADCAST, out, out, root=root, **_cargo(out))

    def start_barrier(self) -> Request[None]:
        return self._handle.start(Call(ctypes.sizeof(Call), Collective.BARRIER), None, None)

    def _start(
        self, collective: Collective, source: _Array, out: _Array, **fields: int
    ) -> Request[_Array]:
        addresses = {"input": source.ctypes.data, "output": out.ctypes.data}
        call = Call(ctypes.sizeof(Call), collective, **addresses, **fields)
        return self._handle.start(call, out, source)


_world: Ring | None = None


def world() -> Ring:
    """The process's shared ring of all ranks, which the first call opens, on all ranks together."""
    global _world
    _world = _world or Ring()
    return _world


def _readable(array: ArrayLike) -> _Array:
    source = np.asarray(array, order="C")
    if source.dtype.hasobject:
        raise TypeError("an array of Python objects cannot be sent; give it a numeric type")
    return source if source.flags.aligned else source.copy()


def _writable(out: _Array | None, shape: tuple[int, ...], dtype: np.dtype[Any]) -> _Array:
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out is a {type(out).__name__}, not a NumPy array")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(f"out is {out.dtype} {out.shape}, but the result is {dtype} {shape}")
    if not out.flags.carray:
        raise ValueError("out must be writable, aligned and C-contiguous")
    return out


def _type_of(array: _Array) -> int:
    if array.dtype == BFLOAT16:
        return TYPES["bfloat16"]
    return TYPES.get(array.dtype.name, BYTE) if array.dtype.isnative else BYTE


def _reduction(array: _Array, op: Op) -> dict[str, int]:
    if op not in OPS:
        raise ValueError(f"the operation is {op!r}; it can be {', '.join(OPS)}")
    if (kind := _type_of(array)) == BYTE:
        raise TypeError(f"{array.dtype} cannot be reduced; convert it to one of {', '.join(TYPES)}")
    return {"type": kind, "op": OPS[op]}


def _cargo(array: _Array) -> dict[str, int]:
    """Any type can move as bytes, but the library checks that ranks agree on those it knows."""
    kind = _type_of(array)
    return {"type": kind, "count": array.nbytes if kind == BYTE else array.size}

"""The declarations of paceline/ring.h that the binding uses.

tests/python/test_headers.py checks them against the header.
"""

import ctypes
import enum
import functools
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p

import numpy as np

from paceline import _library

# NumPy has no bfloat16, so PyTorch's travels under this stand-in.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

TYPES = {"float32": 0, "float64": 1, "bfloat16": 2, "float16": 3, "int32": 4, "int64": 5}
BYTE = 6
OPS = {"sum": 0, "mean": 1, "min": 2, "max": 3}


class Collective(enum.IntEnum):
    ALLREDUCE = 0
    REDUCE_SCATTER = 1
    ALLGATHER = 2
    BROADCAST = 3
    BARRIER = 4


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("communicator", c_void_p),
        ("topology", c_char_p),
        ("host", c_char_p),
        ("deadline", c_double),
        ("expected_ranks", c_int),
        ("measure", c_bool),
        ("spare_cores", c_bool),
        ("no_thread", c_bool),
        ("no_shared_memory", c_bool),
        ("monitor", c_void_p),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("collective", c_int),
        ("type", c_int),
        ("op", c_int),
        ("root", c_int),
        ("input", c_void_p),
        ("output", c_void_p),
        ("count", c_size_t),
        ("bf16_wire", c_bool),
    )


_OUT = POINTER(c_void_p)
FUNCTIONS: _library.Signatures = {
    "pace_ring_open": (c_int, _OUT, POINTER(Options), c_char_p),
    "pace_ring_open_subset": (c_int, _OUT, c_void_p, POINTER(c_int), c_int, c_char_p),
    "pace_ring_close": (None, c_void_p),
    "pace_ring_rank": (c_int, c_void_p),
    "pace_ring_size": (c_int, c_void_p),
    "pace_ring_local_rank": (c_int, c_void_p),
    "pace_ring_local_size": (c_int, c_void_p),
    "pace_ring_probe_doubt": (c_char_p, c_void_p),
    "pace_ring_start": (c_int, _OUT, c_void_p, POINTER(Call), c_char_p),
    "pace_ring_test": (c_bool, c_void_p),
    "pace_ring_wait": (c_int, c_void_p, c_char_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    """libpaceline-ring alone: libpaceline would bring a second OpenMP into the process."""
    return _library.load("paceline-ring", FUNCTIONS)

"""Finds and loads Paceline's shared libraries."""

import ctypes
import os
from pathlib import Path
from typing import Any

import paceline
from paceline._errors import Error

_VARIABLE = "PACELINE_LIBRARY_DIR"

# By function: the type of its result, then those of its parameters.
Signatures = dict[str, tuple[Any, ...]]


def _locate(file: str) -> str:
    if folder := os.environ.get(_VARIABLE):
        return str(Path(folder, file).absolute())
    # An editable install has two folders: the source's, and one with what was built.
    installed = [Path(folder, "lib", file) for folder in paceline.__path__]
    for path in *installed, Path(__file__).resolve().parents[2] / "build/release/src" / file:
        if path.exists():
            return str(path)
    return file


def load(name: str, functions: Signatures) -> ctypes.CDLL:
    """The library `name`, whose functions run without the GIL."""
    try:
        loaded = ctypes.CDLL(_locate(f"lib{name}.so.0"))
    except OSError as error:
        needs = "the MPI" if name.endswith("ring") else "the libraries"
        raise Error(
            f"cannot load lib{name} ({error}); install {needs} that it was built with, or build "
            f"Paceline here with pip, or set {_VARIABLE} to the folder of another build"
        ) from None
    for symbol, (result, *parameters) in functions.items():
        function = getattr(loaded, symbol)
        function.restype, function.argtypes = result, parameters
    return loaded

"""Finds and loads Paceline's shared libraries."""

import ctypes
import os
from pathlib import Path

from paceline._errors import Error

_VARIABLE = "PACELINE_LIBRARY_DIR"


def _locate(file: str) -> str:
    if folder := os.environ.get(_VARIABLE):
        return str(Path(folder, file).absolute())
    package = Path(__file__).resolve().parent
    for path in package / file, package.parent.parent / "build/release/src" / file:
        if path.exists():
            return str(path)
    return file


def load(name: str) -> ctypes.CDLL:
    """The library `name`, whose functions run without the GIL."""
    try:
        return ctypes.CDLL(_locate(f"lib{name}.so.0"))
    except OSError as error:
        needs = "install MPI, " if name.endswith("ring") else ""
        raise Error(
            f"cannot load lib{name} ({error}); {needs}build Paceline, and set {_VARIABLE} "
            "to the folder that holds the library"
        ) from None

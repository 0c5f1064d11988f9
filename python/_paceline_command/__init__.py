"""The `paceline` that pip installs: it becomes the native command inside the package.

It stands apart from the package, whose import would load NumPy before every command.
"""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path


def main() -> str:
    """Returns only with the reason why there is no command."""
    # Python ignores these, and the command and all that it measures would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("PACELINE_PYTHON", sys.executable)  # for bench --engine torch
    package = find_spec("paceline")
    for folder in (package and package.submodule_search_locations) or []:
        command = Path(folder, "bin", "paceline")
        if command.exists():
            os.execv(command, sys.argv)
    return "paceline: this install has only the ring; build it without PACELINE_RING_ONLY"

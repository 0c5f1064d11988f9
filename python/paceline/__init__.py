"""Paceline cuts, measures and prices the time to train a model.

`paceline.TGN` learns from a log of events. `paceline.ring` has collectives on NumPy arrays.
`paceline.torch` and `paceline.keras` bring those to the frameworks, and are imported on request.
"""

from paceline._errors import Error, InputError, MismatchError, MissedError, StallError
from paceline._tgn import TGN, Recommendations

__all__ = [
    "TGN",
    "Error",
    "InputError",
    "MismatchError",
    "MissedError",
    "Recommendations",
    "StallError",
]

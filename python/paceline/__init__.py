"""Paceline cuts, measures and prices the time to train a model.

`paceline.ring` has collectives on NumPy arrays. `paceline.torch` and `paceline.keras` bring them to
those frameworks, and are imported only on request.
"""

from paceline._errors import Error, MismatchError, StallError

__all__ = ["Error", "MismatchError", "StallError"]

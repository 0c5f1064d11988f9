"""Paceline cuts, measures and prices the time to train a model.

`TextClassifier`, `ImageClassifier` and `TGN` are estimators. `compare`, `estimate` and `plan` give
times and costs as rows. `paceline.ring` has collectives on NumPy arrays.
`paceline.torch` and `paceline.keras` bring those to the frameworks, and are imported on request.
"""

from paceline._classifiers import ImageClassifier, TextClassifier
from paceline._errors import (
    BaselineWarning,
    Error,
    InputError,
    MismatchError,
    MissedError,
    StallError,
)
from paceline._reports import Report, compare, estimate, plan
from paceline._tgn import TGN, Recommendations

__all__ = [
    "TGN",
    "BaselineWarning",
    "Error",
    "ImageClassifier",
    "InputError",
    "MismatchError",
    "MissedError",
    "Recommendations",
    "Report",
    "StallError",
    "TextClassifier",
    "compare",
    "estimate",
    "plan",
]
